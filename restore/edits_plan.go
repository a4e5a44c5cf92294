package restore

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

// EditsPlan lists the saved dependency edits that can be applied to an install.
type EditsPlan struct {
	Worktree *scan.WorktreeSnapshot
	// Records lists those that hold edits apart from their trees.
	Records []record.Record
	// Edits lists the files to write. It omits those that already match their edit.
	Edits    []PlannedEdit
	Refusals []Refusal
	// Errors lists the stored directories that are too damaged to be compared.
	Errors []error
}

// PlannedEdit is one file to write.
type PlannedEdit struct {
	// RelativePath is relative to the worktree's root.
	RelativePath string
	RecordID     string
	// Entry is the file in a stored tree, or nil if one of EditsPlan.Records holds it.
	Entry *store.Entry
}

// ListRelativePaths returns the path of each of Edits.
func (p *EditsPlan) ListRelativePaths() []string {
	paths := make([]string, len(p.Edits))
	for i, edit := range p.Edits {
		paths[i] = edit.RelativePath
	}
	return paths
}

// Refusal is a saved edit that is not applied. Reason is ErrNotInstalled,
// ErrPathConflict, ErrEditedAgain or ErrVersionMismatch.
type Refusal struct {
	Path   string
	Reason error
}

// HasWork reports whether Apply would write a file.
func (p *EditsPlan) HasWork() bool { return len(p.Edits) > 0 }

// NewEditsPlan inspects the destination worktree, and compares it with the dependency
// trees and edits of the records that request names and of the strips that preceded them.
func NewEditsPlan(
	ctx context.Context, repo *scan.Repository, request Request, reporter progress.Reporter,
) (*EditsPlan, error) {
	selected, err := selectRecordsAndPacks(repo, request.Name)
	if err != nil {
		return nil, err
	}
	oldest := selected.matches[len(selected.matches)-1]
	records := filterRecords(slices.Concat(selected.matches, oldest.ListPriorStrips(selected.all)), func(r record.Record) bool {
		return r.HasEdits() || len(listDependencyTrees(r)) > 0
	})
	if len(records) == 0 {
		return nil, &NoEditsError{WorktreePath: string(oldest.Path)}
	}
	path := disk.ResolvePath(cmp.Or(request.Destination, string(oldest.Path)))
	worktree, err := inspectDestination(ctx, repo, path, reporter)
	if err != nil {
		return nil, err
	}
	planner := &editPlanner{
		plan:           &EditsPlan{Worktree: worktree},
		blobs:          record.OpenStore(repo.Git.GitDir),
		checker:        newEditChecker(worktree),
		reporter:       reporter,
		decidedPaths:   map[string]bool{},
		matchedEntries: map[string]*store.Entry{},
	}
	defer planner.blobs.Close()
	if err := planner.addRecords(ctx, records); err != nil {
		return nil, err
	}
	return planner.plan, nil
}

// editPlanner builds an EditsPlan from records, newest first.
type editPlanner struct {
	plan     *EditsPlan
	blobs    *store.Store
	checker  editChecker
	reporter progress.Reporter
	// decidedPaths holds the paths for which a newer record has an edit.
	decidedPaths map[string]bool
	// matchedEntries holds an entry that equals the installed file, so that each file is read once.
	matchedEntries map[string]*store.Entry
	// hasInstall is true once a stored tree has been compared with an install.
	hasInstall bool
}

func (p *editPlanner) addRecords(ctx context.Context, records []record.Record) error {
	var treePaths []string
	for _, source := range records {
		for _, stored := range listDependencyTrees(source) {
			treePaths = append(treePaths, string(stored.Path))
			if err := p.addTree(ctx, source, stored); err != nil {
				return err
			}
		}
		if err := p.addSavedEdits(source); err != nil {
			return err
		}
	}
	// Without an install, edits that kept their mtimes cannot be found.
	if len(treePaths) > 0 && !p.hasInstall && len(p.plan.Refusals) == 0 {
		p.addRefusal(treePaths[0], ErrNotInstalled)
	}
	return nil
}

// addSavedEdits plans the files that source holds apart from their trees.
func (p *editPlanner) addSavedEdits(source record.Record) error {
	if !source.HasEdits() {
		return nil
	}
	p.plan.Records = append(p.plan.Records, source)
	return source.VisitEdits(func(edit record.Edit) error {
		if p.decidedPaths[edit.RelativePath] {
			return nil
		}
		p.decidedPaths[edit.RelativePath] = true
		checksum, err := record.ComputeChecksum(edit.CopyTo)
		if err != nil || p.checker.hasChecksum(edit.RelativePath, checksum) {
			return err
		}
		reason := p.checker.findBlocker(edit.RelativePath)
		if reason == nil && !p.checker.hasSameVersion(edit.Manifest) {
			reason = ErrVersionMismatch
		}
		if reason != nil {
			p.addRefusal(edit.RelativePath, reason)
		} else {
			p.plan.Edits = append(p.plan.Edits, PlannedEdit{RelativePath: edit.RelativePath, RecordID: source.ID})
		}
		return nil
	})
}

func (p *editPlanner) addRefusal(relativePath string, reason error) {
	p.plan.Refusals = append(p.plan.Refusals, Refusal{Path: filepath.Join(p.plan.Worktree.Path, relativePath), Reason: reason})
}

func inspectDestination(
	ctx context.Context, repo *scan.Repository, path string, reporter progress.Reporter,
) (*scan.WorktreeSnapshot, error) {
	worktree := repo.FindWorktreeContaining(path)
	if worktree == nil || worktree.Path != path || worktree.IsMissing() {
		return nil, &NotWorktreeError{Path: path}
	}
	empty := &scan.Snapshot{Repo: repo}
	snapshot, err := empty.Extend(ctx, reporter, worktree)
	if err != nil {
		return nil, err
	}
	inspected := snapshot.Get(worktree)
	if inspected.Tree == nil {
		return nil, cmp.Or(errors.Join(inspected.Errors...), scan.ErrIncomplete)
	}
	return inspected, nil
}
