package seed

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/units"
)

// Result describes what seeding did.
type Result struct {
	Plan *Plan
	// CopiedPaths lists the included files and the hooks directory, relative to the worktree root.
	CopiedPaths []string
	// Installs are copies of the plan's. One that failed has a Refusal, and no Trees or Scripts.
	Installs []Install
	// Skipped lists what .worktreeinclude matches and the worktree still lacks, by design.
	Skipped []SkippedPath
	// Submodules is set only for a new worktree.
	Submodules []Submodule
	// WrittenBytes is the size of the copies that are not reflinks.
	WrittenBytes int64
	// Errors report each included file that was not copied, starting with the plan's, and each failed install.
	Errors []error
}

// applier holds the state of one Apply call.
type applier struct {
	plan     *Plan
	lock     *repolock.Lock
	staging  *removal.StagingDir
	reporter progress.Reporter
	result   Result
}

// Apply copies what the plan lists. Each item is built in a staging directory and
// then renamed, so it appears complete or not at all, and replaces nothing. The
// failure of one item is part of the Result, not an error.
func (p *Plan) Apply(ctx context.Context, lock *repolock.Lock, reporter progress.Reporter) (Result, error) {
	if err := lock.RequireWorktree(p.Worktree.Repo.Git.GitDir, p.Worktree.Path); err != nil {
		return Result{}, err
	}
	if len(p.Links) > 0 && !p.Options.AllowLinks {
		return Result{}, &LinksNotAllowedError{Links: p.Links}
	}
	staging, err := lock.NewStagingDir(ctx, p.Worktree.Path)
	if err != nil {
		return Result{}, err
	}
	a := &applier{plan: p, lock: lock, staging: staging, reporter: reporter}
	a.result = Result{Plan: p, Errors: slices.Clone(p.Included.Errors)}
	for _, install := range p.Installs {
		a.result.Installs = append(a.result.Installs, a.applyInstall(ctx, install))
	}
	a.copyIncluded(ctx)
	for _, skipped := range p.Included.Skipped {
		if !disk.Exists(filepath.Join(p.Worktree.Path, skipped.Path)) {
			a.result.Skipped = append(a.result.Skipped, skipped)
		}
	}
	a.logResult()
	closeErr := staging.Close(ctx)
	return a.result, errors.Join(closeErr, ctx.Err())
}

func (a *applier) logResult() {
	paths := slices.Clone(a.result.CopiedPaths)
	for _, install := range a.result.Installs {
		paths = append(paths, listTreePaths(install.Trees)...)
		if install.Extracted != nil {
			paths = append(paths, install.Extracted.TreePaths...)
		}
	}
	if len(paths) > 0 {
		a.lock.Log(auditlog.Entry{Action: "seed", Path: a.plan.Worktree.Path, Detail: units.FormatList(paths, ", ")})
	}
}

// renameIntoWorktree moves a staged copy of an entry of sourceDir to its destination.
func (a *applier) renameIntoWorktree(stagedPath, sourceDir, relativePath string) error {
	path := filepath.Join(a.plan.Worktree.Path, relativePath)
	if err := restrictAccess(stagedPath, sourceDir, filepath.Dir(path)); err != nil {
		return err
	}
	return disk.PreserveMtime(filepath.Dir(path), func() error { return disk.Rename(stagedPath, path) })
}
