package view

import (
	"wtjanitor/internal/term"
	"wtjanitor/restore"
)

// EditsDocument describes the restoration of dependency edits, before or after it is applied.
type EditsDocument struct {
	Outcome
	Path          string    `json:"path"`
	RelativePaths []string  `json:"files"`
	Refusals      []Refusal `json:"refused"`
	WrittenCount  int       `json:"files_changed"`
}

// NewEditsDocument describes plan before it is applied.
func NewEditsDocument(plan *restore.EditsPlan) *EditsDocument {
	return &EditsDocument{
		Path:          plan.Worktree.Path,
		RelativePaths: plan.ListRelativePaths(),
		Refusals: mapSlice(plan.Refusals, func(refusal restore.Refusal) Refusal {
			return newRefusal(refusal.Path, refusal.Reason)
		}),
	}
}

// WithResult returns a copy that describes result.
func (d *EditsDocument) WithResult(result restore.EditsResult) *EditsDocument {
	applied := *d
	applied.Outcome = d.WithFreedBytes(result.FreedBytes)
	applied.WrittenCount = result.WrittenCount
	return &applied
}

// HasWork implements PlanDocument.
func (d *EditsDocument) HasWork() bool { return len(d.RelativePaths) > 0 }

// PrintPlan implements PlanDocument.
func (d *EditsDocument) PrintPlan(out *term.Stream) {
	if d.HasWork() {
		out.PrintLine("Apply saved edits to these files in %s:", formatPath(d.Path))
	} else if len(d.Refusals) == 0 {
		out.PrintLine("The saved edits are already applied.")
	}
	for _, relativePath := range d.RelativePaths {
		out.PrintLine("  %s", relativePath)
	}
}

// PrintResult implements ResultDocument.
func (d *EditsDocument) PrintResult(out *term.Stream, _ bool) {
	if d.WrittenCount > 0 {
		out.PrintLine("Restored %s.", FormatCount(d.WrittenCount, "edited file"))
	}
}
