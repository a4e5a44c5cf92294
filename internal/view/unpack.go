package view

import (
	"fmt"
	"path/filepath"
	"slices"

	"wtjanitor/internal/term"
	"wtjanitor/pack"
)

// UnpackDocument is the result of unpack.
type UnpackDocument struct {
	// Its sizes are negative, and FreedBytes is an estimate too: measuring it would take a sync.
	Outcome
	Worktrees []unpackedEntry `json:"worktrees"`
}

type unpackedEntry struct {
	Path      string          `json:"path"`
	Artifacts []ExtractionRow `json:"artifacts"`

	hasErrors bool
}

// ExtractionRow is one stored artifact that a command tried to extract. Its paths are relative to the worktree.
type ExtractionRow struct {
	Path              string   `json:"path"`
	Status            string   `json:"status"`
	AllocatedBytes    int64    `json:"allocated_bytes"`
	IsLockfileChanged bool     `json:"lockfile_changed"`
	DamagedPaths      []string `json:"damaged"`
	OverriddenPaths   []string `json:"overridden"`
	DisplacedPaths    []string `json:"displaced"`

	status       pack.Status
	lockfilePath string
}

// NewExtractionRows converts extractions for output.
func NewExtractionRows(extractions []pack.Extraction) []ExtractionRow {
	return mapSlice(extractions, func(extraction pack.Extraction) ExtractionRow {
		return ExtractionRow{
			Path:              string(extraction.Artifact.Path),
			Status:            extraction.Status.String(),
			AllocatedBytes:    extraction.AllocatedBytes,
			IsLockfileChanged: extraction.IsLockfileChanged,
			DamagedPaths:      cloneNonNil(extraction.DamagedPaths),
			OverriddenPaths:   cloneNonNil(extraction.OverriddenPaths),
			DisplacedPaths:    cloneNonNil(extraction.DisplacedPaths),
			status:            extraction.Status,
			lockfilePath:      string(extraction.Artifact.LockfilePath),
		}
	})
}

// ListExtractionErrors returns an error for each failed or damaged artifact of the worktree at root.
func ListExtractionErrors(root string, extractions []pack.Extraction) []error {
	var errs []error
	for _, extraction := range extractions {
		path := filepath.Join(root, string(extraction.Artifact.Path))
		switch {
		case extraction.Err == nil:
		case extraction.Status == pack.Failed:
			errs = append(errs, &TargetError{Path: path, Err: fmt.Errorf("%s is not extracted: %w", path, extraction.Err)})
		case extraction.Status == pack.Damaged:
			errs = append(errs, fmt.Errorf("%s is incomplete, and its record is kept: %w", path, extraction.Err))
		default:
			errs = append(errs, fmt.Errorf("%s: %w", path, extraction.Err))
		}
	}
	return errs
}

// NewUnpackDocument converts results for output.
func NewUnpackDocument(results ...*pack.UnpackResult) *UnpackDocument {
	var allocatedBytes int64
	worktrees := mapSlice(results, func(result *pack.UnpackResult) unpackedEntry {
		for _, extraction := range result.Artifacts {
			allocatedBytes += extraction.AllocatedBytes
		}
		return unpackedEntry{Path: result.Worktree.Path, Artifacts: NewExtractionRows(result.Artifacts), hasErrors: len(result.Errors) > 0}
	})
	outcome := Outcome{IsEstimated: true, PredictedBytes: -allocatedBytes}
	return &UnpackDocument{Outcome: outcome.WithFreedBytes(-allocatedBytes), Worktrees: worktrees}
}

// PrintText implements Printable.
func (d *UnpackDocument) PrintText(out *term.Stream) {
	for _, worktree := range d.Worktrees {
		if len(worktree.Artifacts) == 0 && !worktree.hasErrors {
			out.PrintLine("Nothing is packed in %s.", formatPath(worktree.Path))
			continue
		}
		var extractedPaths []string
		var allocatedBytes int64
		for _, row := range worktree.Artifacts {
			if row.status == pack.Extracted || row.status == pack.Damaged {
				extractedPaths = append(extractedPaths, row.Path)
				allocatedBytes += row.AllocatedBytes
			}
		}
		if len(extractedPaths) > 0 {
			out.PrintLine("Unpacked %s", formatPath(worktree.Path))
			out.PrintParagraph(2, "%s (%s)", FormatList(extractedPaths), formatSize(allocatedBytes))
		}
		for _, row := range worktree.Artifacts {
			if row.status == pack.Superseded {
				out.PrintParagraph(0, "%s is newer than the stored one, and is left as it is. The stored one stays in a restore record; "+
					"to get it back, move that directory away and unpack again.", formatPath(filepath.Join(worktree.Path, row.Path)))
			}
		}
	}
}

// PrintWarnings prints what the user must act on or look for.
func (d *UnpackDocument) PrintWarnings(out *term.Stream) {
	for _, worktree := range d.Worktrees {
		PrintExtractionWarnings(out, worktree.Path, worktree.Artifacts)
	}
}

// PrintExtractionWarnings prints the warnings for the artifacts of the worktree at root.
func PrintExtractionWarnings(out *term.Stream, root string, rows []ExtractionRow) {
	var changedLockfiles []string
	for _, row := range rows {
		path := formatPath(filepath.Join(root, row.Path))
		if row.IsLockfileChanged && !slices.Contains(changedLockfiles, row.lockfilePath) {
			changedLockfiles = append(changedLockfiles, row.lockfilePath)
			PrintWarning(out, fmt.Sprintf("the lockfile %s has changed since %s was stored; run your package manager's install", row.lockfilePath, path))
		}
		if row.status == pack.NeedsInstall {
			PrintWarning(out, fmt.Sprintf("%s is not extracted, because pnpm's store no longer has its files; run pnpm install, and then: %s",
				path, FormatCommand("restore --edits", root)))
		}
		if len(row.OverriddenPaths) > 0 {
			PrintWarning(out, fmt.Sprintf("%s already existed and stayed as it was; the stored version is in a restore record", FormatList(row.OverriddenPaths)))
		}
		if len(row.DisplacedPaths) > 0 {
			PrintWarning(out, fmt.Sprintf("files that conflicted with %s were moved to %s", path, FormatList(row.DisplacedPaths)))
		}
	}
}
