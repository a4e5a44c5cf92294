package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/term"
	"wtjanitor/report"
)

// ListDocument is the output of list.
type ListDocument struct {
	Header
	Worktrees []listEntry `json:"worktrees"`
}

type listEntry struct {
	Path           string       `json:"path"`
	RepositoryPath string       `json:"repository"`
	Name           string       `json:"name"`
	Branch         string       `json:"branch"`
	Head           string       `json:"head"`
	IsMain         bool         `json:"main"`
	Origin         agent.Origin `json:"origin"`
	IsMissing      bool         `json:"missing"`
	Subject        string       `json:"subject"`
	CommitTime     *time.Time   `json:"committed_at"`
	AheadCount     int          `json:"ahead"`
	BehindCount    int          `json:"behind"`
	UnpushedCount  int          `json:"unpushed"`
	IsMerged       bool         `json:"merged"`
	// IsDirty is nil for a worktree that is missing or could not be read.
	IsDirty  *bool `json:"dirty"`
	IsPacked bool  `json:"packed"`
}

// NewListDocument takes the worktrees of each repository together.
func NewListDocument(worktrees []report.ListedWorktree) *ListDocument {
	return &ListDocument{Worktrees: mapSlice(worktrees, newListEntry)}
}

func newListEntry(worktree report.ListedWorktree) listEntry {
	entry := listEntry{
		Path:           worktree.Path,
		RepositoryPath: worktree.Repo.Path,
		Name:           worktree.GetLabel(),
		Branch:         worktree.Branch,
		Head:           worktree.Head,
		IsMain:         worktree.IsMain,
		Origin:         worktree.Origin,
		IsMissing:      worktree.IsMissing(),
		Subject:        worktree.Commit.Subject,
		CommitTime:     toTimestamp(worktree.Commit.Time),
		AheadCount:     worktree.Divergence.AheadCount,
		BehindCount:    worktree.Divergence.BehindCount,
		UnpushedCount:  worktree.History.UnpushedCount,
		IsMerged:       worktree.History.IsMerged,
		IsPacked:       worktree.IsPacked,
	}
	if !entry.IsMissing && worktree.Status.Err == nil {
		entry.IsDirty = new(worktree.Status.IsDirty)
	}
	return entry
}

// PrintText prints a table for each repository.
func (d *ListDocument) PrintText(out *term.Stream) {
	if len(d.Worktrees) == 0 {
		out.PrintLine("No repository was found.")
	}
	for start := 0; start < len(d.Worktrees); {
		repositoryPath := d.Worktrees[start].RepositoryPath
		end := start
		for end < len(d.Worktrees) && d.Worktrees[end].RepositoryPath == repositoryPath {
			end++
		}
		if start > 0 {
			out.PrintLine("")
		}
		if end-start < len(d.Worktrees) {
			out.PrintLine("%s", term.Bold.Apply(formatPath(repositoryPath)))
		}
		out.PrintTable([]term.Column{
			{Title: "WORKTREE", Fit: term.TruncateMiddle, MinWidth: 16, IsKey: true},
			{Title: "BRANCH", Fit: term.TruncateStart, MinWidth: 10},
			{Title: "AGENT", Fit: term.TruncateMiddle, MinWidth: 6},
			{Title: "+/-", AlignRight: true},
			{Title: "STATE", Fit: term.WrapList, MinWidth: 14},
			{Title: "AGE", AlignRight: true},
			{Title: "LAST COMMIT", Fit: term.TruncateEnd, MinWidth: 12},
		}, mapSlice(d.Worktrees[start:end], listEntry.formatRow))
		start = end
	}
}

func (e listEntry) formatRow() []term.Styled {
	age := "-"
	if e.CommitTime != nil {
		age = formatAge(*e.CommitTime)
	}
	divergence := fmt.Sprintf("+%d -%d", e.AheadCount, e.BehindCount)
	cells := newPlainRow(e.Name, formatBranch(e.Branch), cmp.Or(string(e.Origin), "-"), divergence)
	return append(cells, e.formatState(), term.Plain.Apply(age), term.Plain.Apply(e.Subject))
}

// formatBranch drops Claude Code's prefix, since the agent has a column of its own.
func formatBranch(branch string) string {
	return cmp.Or(strings.TrimPrefix(branch, "worktree-"), "(detached)")
}

func (e listEntry) formatState() term.Styled {
	var states []string
	switch {
	case e.IsMissing:
		states = append(states, "missing")
	case e.IsDirty == nil:
		states = append(states, "unreadable")
	case *e.IsDirty:
		states = append(states, "dirty")
	}
	if e.UnpushedCount > 0 {
		states = append(states, "unpushed")
	}
	style := term.Plain
	if len(states) > 0 {
		style = term.Yellow
	}
	if e.IsMerged && !e.IsMain {
		states = append(states, "merged")
	}
	if e.IsPacked {
		states = append(states, "packed")
	}
	return style.Apply(cmp.Or(strings.Join(states, ", "), "clean"))
}
