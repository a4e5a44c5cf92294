package view

import (
	"fmt"

	"wtjanitor/internal/term"
)

// Refusal is a path that a plan excludes, with the reason.
type Refusal struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func newRefusal(path string, reason error) Refusal {
	return Refusal{Path: path, Reason: DescribeError(reason)}
}

// ToError words the refusal of a target that the user named.
func (r Refusal) ToError() error {
	return &TargetError{Path: r.Path, Err: fmt.Errorf("%s is left alone: %s", r.Path, r.Reason)}
}

// TargetError attributes an error to a worktree or an artifact, so that the interactive
// screen can show it in that row. It adds no text.
type TargetError struct {
	Path string
	Err  error
}

func (e *TargetError) Error() string { return e.Err.Error() }

func (e *TargetError) Unwrap() error { return e.Err }

// printRefusals prints each reason once, followed by the paths that it applies to.
func printRefusals(out *term.Stream, refusals []Refusal) {
	var pathsByReason orderedGroups[string]
	for _, refusal := range refusals {
		pathsByReason.add(refusal.Reason, refusal.Path)
	}
	for _, reason := range pathsByReason.keys {
		out.PrintParagraph(0, "Left alone (%s):", reason)
		for _, path := range pathsByReason.values[reason] {
			out.PrintLine("  %s", formatPath(path))
		}
	}
}
