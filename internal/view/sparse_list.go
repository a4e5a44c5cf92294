package view

import (
	"strings"

	"wtjanitor/internal/term"
	"wtjanitor/sparse"
)

type sparseMode string

const (
	sparseModeFull sparseMode = "full"
	sparseModeCone sparseMode = "cone"
	// sparseModePatterns is a sparse checkout that is not in cone mode.
	sparseModePatterns sparseMode = "patterns"
)

// SparseCone is what a worktree checks out.
type SparseCone struct {
	Mode  sparseMode `json:"mode"`
	Paths []string   `json:"paths"`
}

func newSparseCone(cone sparse.Cone) SparseCone {
	if cone.IsFull {
		return SparseCone{Mode: sparseModeFull, Paths: []string{}}
	}
	return SparseCone{Mode: sparseModeCone, Paths: cloneNonNil(cone.Dirs)}
}

func (c SparseCone) describe() string {
	switch {
	case c.Mode == sparseModeFull:
		return "everything"
	case c.Mode == sparseModePatterns:
		return "not in cone mode: " + strings.Join(c.Paths, " ")
	case len(c.Paths) == 0:
		return "only the root's files"
	}
	return strings.Join(c.Paths, ", ")
}

// SparseListDocument is the output of sparse list.
type SparseListDocument struct {
	Header
	Worktrees []SparseStatus `json:"worktrees"`
}

// SparseStatus is the sparse checkout of one worktree.
type SparseStatus struct {
	Path string `json:"path"`
	Name string `json:"name"`
	SparseCone
	ExcludedFileCount int   `json:"files_left_out"`
	SavedBytes        int64 `json:"saved_bytes"`
}

// NewSparseListDocument describes statuses.
func NewSparseListDocument(statuses []sparse.Status) *SparseListDocument {
	return &SparseListDocument{Worktrees: mapSlice(statuses, newSparseStatus)}
}

func newSparseStatus(status sparse.Status) SparseStatus {
	cone := newSparseCone(status.Cone)
	if status.UsesPatterns {
		cone.Mode = sparseModePatterns
	}
	return SparseStatus{
		Path:              status.Worktree.Path,
		Name:              status.Worktree.GetLabel(),
		SparseCone:        cone,
		ExcludedFileCount: status.Excluded.FileCount,
		SavedBytes:        status.Excluded.Bytes,
	}
}

// PrintText implements Printable.
func (d *SparseListDocument) PrintText(out *term.Stream) {
	columns := []term.Column{
		{Title: "WORKTREE", Fit: term.TruncateMiddle, MinWidth: 20},
		{Title: "SAVES", AlignRight: true},
		{Title: "CHECKED OUT", Fit: term.Wrap, MinWidth: 30},
	}
	out.PrintTable(columns, mapSlice(d.Worktrees, func(status SparseStatus) []term.Styled {
		saved := "-"
		if status.Mode == sparseModeCone {
			saved = formatSize(status.SavedBytes)
		}
		return newPlainRow(status.Name, saved, status.describe())
	}))
}
