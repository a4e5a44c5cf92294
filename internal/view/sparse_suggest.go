package view

import (
	"strings"

	"wtjanitor/internal/term"
	"wtjanitor/sparse"
)

// SparseSuggestionDocument is the output of sparse suggest.
type SparseSuggestionDocument struct {
	Header
	Path              string         `json:"path"`
	Dirs              []SuggestedDir `json:"folders"`
	ExcludedFileCount int            `json:"files_left_out"`
	SavedBytes        int64          `json:"saved_bytes"`
	Command           string         `json:"command"`
}

// SuggestedDir is a directory of a suggested cone.
type SuggestedDir struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// NewSparseSuggestionDocument describes the suggestion for the worktree at worktreePath,
// with a command that applies it from workingDir.
func NewSparseSuggestionDocument(suggestion *sparse.Suggestion, worktreePath, workingDir string) *SparseSuggestionDocument {
	document := &SparseSuggestionDocument{
		Path: worktreePath,
		Dirs: mapSlice(suggestion.Cone.Dirs, func(dir string) SuggestedDir {
			return SuggestedDir{Path: dir, Reason: describeSparseReason(suggestion.Reasons[dir])}
		}),
		ExcludedFileCount: suggestion.Excluded.FileCount,
		SavedBytes:        suggestion.Excluded.Bytes,
	}
	if len(document.Dirs) == 0 {
		return document
	}
	// Directory arguments are relative to the working directory, which may not be the worktree root.
	args := append([]string{"--"}, suggestion.Cone.Dirs...)
	if workingDir != worktreePath {
		args = append([]string{"-C", worktreePath}, args...)
	}
	document.Command = FormatCommand("sparse set", args...)
	return document
}

func describeSparseReason(reason sparse.Reason) string {
	switch {
	case reason.Kind == sparse.ChangedByBranch:
		return "changed by this branch"
	case reason.Kind == sparse.AgentSettings:
		return "Claude Code's settings"
	case reason.DependentDir == ".":
		return "required by the root package"
	}
	return "required by " + reason.DependentDir
}

// ListSparseSuggestionWarnings returns what may stop working with the suggested cone.
func ListSparseSuggestionWarnings(suggestion *sparse.Suggestion) []string {
	var warnings []string
	for _, err := range suggestion.ManifestErrors {
		warnings = append(warnings, "dependencies may be missing: "+DescribeError(err))
	}
	for _, dir := range suggestion.UncommittedDirs {
		warnings = append(warnings, dir+" is not committed yet, so it cannot be listed; commit it first")
	}
	if members := suggestion.ExcludedCargoMembers; len(members) > 0 {
		warnings = append(warnings, "Cargo requires every workspace member that is listed by name; these are excluded: "+strings.Join(members, ", "))
	}
	return warnings
}

// PrintText implements Printable.
func (d *SparseSuggestionDocument) PrintText(out *term.Stream) {
	if len(d.Dirs) == 0 {
		out.PrintLine("This branch has changed no directory yet, so there is nothing to suggest.")
		return
	}
	columns := []term.Column{{Title: "DIRECTORY"}, {Title: "REASON", Fit: term.Wrap, MinWidth: 20}}
	out.PrintTable(columns, mapSlice(d.Dirs, func(dir SuggestedDir) []term.Styled { return newPlainRow(dir.Path, dir.Reason) }))
	out.PrintLine("\nThis excludes %s, and saves %s:\n  %s",
		FormatCount(d.ExcludedFileCount, "tracked file"), formatSize(d.SavedBytes), term.Bold.Apply(d.Command))
}
