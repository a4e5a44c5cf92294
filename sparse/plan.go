package sparse

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// Plan describes the cone changes of one repository. It is immutable.
type Plan struct {
	Changes  []*Change
	Refusals []Refusal
	// PredictedBytes is the net gain in free space.
	PredictedBytes int64
	// EnablesWorktreeConfig reports that git will turn on extensions.worktreeConfig.
	EnablesWorktreeConfig bool
}

// Refusal is a worktree that keeps its cone.
type Refusal struct {
	Path string
	// Reason is a *BlockedError, ErrNotCone, or the error from reading the cone or the layout.
	Reason error
}

// Change is the transition of one worktree from one cone to another.
type Change struct {
	Worktree *scan.WorktreeSnapshot
	From     Cone
	To       Cone
	// Removed counts the tracked files that leave the cone. Its Bytes includes Artifacts.
	Removed Totals
	Added   Totals
	// Artifacts are within the removed directories, and are deleted with them.
	Artifacts []*scan.Artifact
	// Backup says what is stored of Artifacts. Their secrets are blockers, so none is lost.
	Backup *backup.Plan
	// Stored is the cost of Backup.
	Stored backup.Estimate

	// excludedPaths is the minimal set of directories that covers everything outside To.
	excludedPaths []string
	// removedDirs are those of excludedPaths that are on disk.
	removedDirs []*disk.Dir
	// removedParts covers removedDirs and Artifacts.
	removedParts scan.Parts
	addedFiles   []git.TreeFile
}

// NewPlan plans a change for each worktree of request that can take its cone without losing a file.
// snapshot must cover the whole repository, so that references from other worktrees are known.
func NewPlan(ctx context.Context, snapshot *scan.Snapshot, request Request, reporter progress.Reporter) (*Plan, error) {
	plan := &Plan{}
	activity := inuse.Observe(ctx, inuse.Explicit)
	layouts := LayoutCache{}
	maps.Copy(layouts, request.layouts)
	for _, w := range request.Worktrees {
		current, coneErr := ReadCone(ctx, w)
		if coneErr == nil && current.Equal(request.Cone) {
			continue
		}
		layout, layoutErr := layouts.ReadHeadLayout(ctx, w)
		var change *Change
		err := errors.Join(coneErr, layoutErr)
		if err == nil {
			change = newChange(snapshot, snapshot.Get(w), layout, current, request.Cone)
			err = checkChange(ctx, snapshot, activity, change, request.RequiresIdle)
		}
		if err != nil {
			plan.Refusals = append(plan.Refusals, Refusal{Path: w.Path, Reason: err})
			continue
		}
		plan.Changes = append(plan.Changes, change)
	}
	plan.EnablesWorktreeConfig = plan.HasWork() && !snapshot.Repo.HasWorktreeConfig()
	if err := plan.predictFreedBytes(ctx, snapshot, reporter); err != nil {
		return nil, err
	}
	if err := plan.subtractStoredBytes(ctx); err != nil {
		return nil, err
	}
	return plan, nil
}

func (p *Plan) subtractStoredBytes(ctx context.Context) error {
	var backups []*backup.Plan
	for _, change := range p.Changes {
		backups = append(backups, change.Backup)
	}
	estimates, err := backup.EstimateStoredBytes(ctx, backups, store.Thorough)
	for i, estimate := range estimates {
		p.Changes[i].Stored = estimate
		p.PredictedBytes -= estimate.TotalBytes
	}
	return err
}

// HasWork reports whether Apply would change a worktree.
func (p *Plan) HasWork() bool { return len(p.Changes) > 0 }

// newChange accepts a w that is nil or incomplete, which checkChange then refuses.
func newChange(snapshot *scan.Snapshot, w *scan.WorktreeSnapshot, layout *Layout, from, to Cone) *Change {
	addedFiles := layout.listDifference(to, from)
	change := &Change{
		Worktree:   w,
		From:       from,
		To:         to,
		Removed:    Totals{FileCount: len(layout.listDifference(from, to))},
		Added:      sumFiles(addedFiles),
		addedFiles: addedFiles,
	}
	if w == nil || !w.IsComplete {
		return change
	}
	change.collectExcludedDirs(layout, w.NewNameResolver(), ".")
	for _, artifact := range w.Artifacts {
		if change.isRemoved(artifact.Root) {
			change.Artifacts = append(change.Artifacts, artifact)
		}
	}
	change.Backup = backup.NewPlan(w, backup.Options{Artifacts: change.Artifacts, Snapshot: snapshot})
	return change
}

// collectExcludedDirs also collects directories that are outside From but are on
// disk anyway, because git would delete their ignored files too.
func (c *Change) collectExcludedDirs(layout *Layout, names *scan.NameResolver, parent string) {
	for _, relativePath := range layout.subdirs[parent] {
		switch {
		case c.To.containsTree(relativePath):
		case c.To.hasAncestor(relativePath):
			c.collectExcludedDirs(layout, names, relativePath)
		default:
			c.excludedPaths = append(c.excludedPaths, relativePath)
			if dir := c.Worktree.Tree.DirAtPath(names.ResolvePath(c.Worktree.Tree, relativePath)); dir != nil {
				c.removedDirs = append(c.removedDirs, dir)
			}
		}
	}
}

func (c *Change) isRemoved(dir *disk.Dir) bool {
	return slices.ContainsFunc(c.removedDirs, dir.IsWithin)
}

// predictFreedBytes measures the whole repository, because a removed file may share its blocks with any other.
func (p *Plan) predictFreedBytes(ctx context.Context, snapshot *scan.Snapshot, reporter progress.Reporter) error {
	splitPartsByWorktree := map[*scan.WorktreeSnapshot]scan.Parts{}
	for _, change := range p.Changes {
		p.PredictedBytes -= change.Added.Bytes
		if len(change.removedDirs) > 0 {
			split, remaining := change.Worktree.SplitParts(change.removedDirs)
			change.removedParts = slices.Concat(split, scan.ListArtifactParts(change.Artifacts))
			splitPartsByWorktree[change.Worktree] = slices.Concat(remaining, split)
		}
	}
	if len(splitPartsByWorktree) == 0 {
		return nil
	}
	var parts scan.Parts
	for _, w := range snapshot.Worktrees {
		worktreeParts, isSplit := splitPartsByWorktree[w]
		if !isSplit {
			worktreeParts = w.ListParts()
		}
		parts = append(parts, worktreeParts...)
	}
	measured, err := usage.Measure(ctx, append(parts, snapshot.GitPart), usage.BlocksOnly, reporter)
	if err != nil {
		return err
	}
	deletion := measured.NewDeletion()
	for _, change := range p.Changes {
		change.Removed.Bytes = deletion.Add(change.removedParts...)
		p.PredictedBytes += change.Removed.Bytes
	}
	return nil
}

// ListRemovedDirs returns the minimal set of relative paths that covers what the change deletes.
func (c *Change) ListRemovedDirs() []string {
	var paths []string
	for _, dir := range c.removedDirs {
		paths = append(paths, dir.Rel(c.Worktree.Tree))
	}
	return paths
}

// AddsPackages reports whether the change adds a Node package to a worktree whose dependencies are installed.
func (c *Change) AddsPackages() bool {
	isManifest := func(file git.TreeFile) bool { return path.Base(file.Path) == pkgmgr.NodeManifest }
	return pkgmgr.Node.IsInstalledIn(c.Worktree.Tree) && slices.ContainsFunc(c.addedFiles, isManifest)
}
