package restore

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/store"
	"wtjanitor/pack"
)

// Result describes a restored worktree.
type Result struct {
	// Err is set if no worktree was created. The other fields are then zero.
	Err  error
	Path string
	// Branch is empty if the worktree is detached.
	Branch string
	// DetachReason is set if the worktree was on a branch that it cannot use again.
	DetachReason *DetachReason
	// Head is the recorded commit, unless IsHistoryRewritten.
	Head               string
	IsHistoryRewritten bool
	// Extractions is parallel to Plan.Artifacts, or empty with Plan.SkipArtifacts.
	Extractions []pack.Extraction
	// Rebuilds adds to Plan.Rebuilds the artifacts that did not come back usable.
	Rebuilds []record.Rebuild
	// DamagedPaths lists what the store could not reproduce, relative to the worktree.
	DamagedPaths []string
	// Omissions lists the stored files that newer ones took precedence over.
	Omissions []Omission
	// IncompleteErr describes content that is missing from an otherwise restored worktree.
	IncompleteErr error
}

// Apply creates the worktree. It overwrites nothing. The worktree appears only when it
// is complete, so neither a failure nor a kill leaves a partial one.
func (p *Plan) Apply(ctx context.Context, lock *repolock.Lock, reporter progress.Reporter) Result {
	run := &restoration{Plan: p, lock: lock, reporter: reporter, result: Result{Path: p.Path, Rebuilds: p.Rebuilds}}
	if err := run.createWorktree(ctx); err != nil {
		return Result{Err: err}
	}
	run.addIncompleteErr(p.packArtifacts())
	if len(run.result.DamagedPaths) > 0 {
		run.addIncompleteErr(&DamagedFilesError{RecordID: p.Record.ID, RelativePaths: run.result.DamagedPaths})
	}
	if p.Recovered == nil {
		run.result.Omissions = p.listOmissions(run.result.Extractions)
		if run.isComplete() {
			run.addIncompleteErr(run.releaseRecord())
		}
	}
	lock.Log(auditlog.Entry{Action: "restore", Path: p.Path, Detail: p.Record.ID})
	return run.result
}

// restoration is the state of one call of Apply.
type restoration struct {
	*Plan
	lock     *repolock.Lock
	reporter progress.Reporter
	result   Result
	// releaseRecord lets the record expire again.
	releaseRecord func() error
}

// isComplete reports whether the worktree, or its own records, have all that Record and its strips hold.
func (r *restoration) isComplete() bool {
	isUnextracted := func(extraction pack.Extraction) bool { return extraction.Status != pack.Extracted }
	return r.result.IncompleteErr == nil && len(r.result.Omissions) == 0 && r.EditCount == 0 &&
		!r.result.IsHistoryRewritten && !slices.ContainsFunc(r.result.Extractions, isUnextracted)
}

func (r *restoration) addIncompleteErr(err error) {
	r.result.IncompleteErr = errors.Join(r.result.IncompleteErr, err)
}

// collectDamage adds the paths of a *store.DamageError to the result, and returns any other error.
func (r *restoration) collectDamage(err error) error {
	damage, isDamaged := errors.AsType[*store.DamageError](err)
	if !isDamaged {
		return err
	}
	r.result.DamagedPaths = append(r.result.DamagedPaths, damage.Paths...)
	return nil
}

func (r *restoration) createWorktree(ctx context.Context) error {
	if err := r.lock.Require(r.Repo.Git.GitDir); err != nil {
		return err
	}
	if r.Recovered != nil {
		r.result.Head = r.Recovered.Head
		r.result.Branch = r.Recovered.Branch
		return nil
	}
	if err := r.verifyDestination(); err != nil {
		return err
	}
	head, err := r.restoreCommits(ctx)
	if err != nil {
		return err
	}
	r.result.Head = head
	r.result.IsHistoryRewritten = head != r.Record.Head
	if err := r.restoreLFSObjects(); err != nil {
		return err
	}
	tip, err := r.resolveBranchTip(ctx)
	if err != nil {
		return err
	}
	spec := removal.CreationSpec{Path: r.Path, Commit: head}
	if tip == "" {
		spec.NewBranch = string(r.Record.Branch)
	}
	creation, err := r.lock.BeginCreation(ctx, spec)
	if err != nil {
		return err
	}
	// This precedes Publish, so that a kill leaves the record retained.
	r.releaseRecord, err = r.Record.RetainFor(creation.Worktree.GitDir)
	if err == nil {
		err = r.populateWorktree(ctx, creation.Worktree, tip)
	}
	if err == nil {
		err = creation.Publish(ctx)
	}
	if err != nil {
		return errors.Join(err, creation.RollBack(ctx))
	}
	return nil
}

func (r *restoration) populateWorktree(ctx context.Context, worktree git.Client, branchTip string) error {
	if r.Record.Mode != 0 {
		if err := disk.SetPerm(worktree.WorkTree, r.Record.Mode|0o700); err != nil {
			return err
		}
	}
	if err := r.collectDamage(r.restoreAdminDir(ctx, worktree.GitDir, r.result.IsHistoryRewritten)); err != nil {
		return err
	}
	var err error
	r.result.DetachReason, err = r.restoreBranch(ctx, worktree, branchTip, r.result.Head)
	if err != nil {
		return err
	}
	if r.result.DetachReason == nil {
		r.result.Branch = string(r.Record.Branch)
	}
	if branchTip == "" && r.result.Branch != "" {
		r.addIncompleteErr(r.restoreBranchConfig(ctx))
	}
	if err := r.repairReflog(ctx, worktree); err != nil {
		return err
	}
	removal.AfterStep("restore-branch")
	// The saved files come before the checkout, since a smudge filter may need one of them.
	afterFiles := func() error { return r.addTrackedFilesAndArtifacts(ctx, worktree) }
	r.reporter.AddTotalBytes(r.Record.FileBytes)
	options := record.ExtractOptions{Skip: r.isSubmoduleGitFile, AfterFiles: afterFiles, Reporter: r.reporter}
	return r.collectDamage(r.Record.ExtractFiles(worktree.WorkTree, options))
}

// repairReflog is needed after a shallow fetch, which may have cut off the ancestors of a saved reflog commit.
func (r *restoration) repairReflog(ctx context.Context, worktree git.Client) error {
	boundaries, err := r.Repo.Git.ReadShallowCommits()
	if err != nil || len(boundaries) == 0 || r.result.IsHistoryRewritten {
		return err
	}
	return worktree.DropBrokenReflogEntries(ctx)
}

func (r *restoration) addTrackedFilesAndArtifacts(ctx context.Context, worktree git.Client) error {
	if err := checkOutHead(ctx, worktree, r.Repo.Config.GetObjectFormat(), r.Record.Checkout); errors.Is(err, git.ErrLFSObjectsMissing) {
		r.addIncompleteErr(err)
	} else if err != nil {
		return err
	}
	if err := r.checkOutSubmodules(ctx, worktree); err != nil {
		return err
	}
	removal.AfterStep("restore-checkout")
	extractions, err := r.extractArtifacts(ctx, r.lock, worktree.WorkTree, r.reporter)
	if len(extractions) == 0 {
		return err
	}
	r.result.Extractions = extractions
	for _, extraction := range extractions {
		r.result.DamagedPaths = append(r.result.DamagedPaths, extraction.DamagedPaths...)
	}
	r.result.Rebuilds = r.listRebuilds(func(index int) bool {
		return extractions[index].Status == pack.Extracted && !extractions[index].IsLockfileChanged
	})
	return err
}
