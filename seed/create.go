package seed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
)

// creation records what one CreatePlan.Apply call has created, for rollback.
type creation struct {
	*removal.Creation
	plan *CreatePlan
	lock *repolock.Lock
	// parentDirs are the ancestors of the worktree that did not exist, deepest first.
	parentDirs     []string
	hasMovedBranch bool
}

// Apply creates, checks out and seeds the worktree, or seeds the existing one. If it
// returns an error, it has removed any worktree and branch that it created. After a
// kill, the next Apply finds either no worktree or one that it finishes.
func (p *CreatePlan) Apply(ctx context.Context, lock *repolock.Lock, reporter progress.Reporter) (Result, error) {
	if err := lock.RequireWorktree(p.Repo.Git.GitDir, p.Path); err != nil {
		return Result{}, err
	}
	if p.Existing != nil {
		return p.populate(ctx, lock, p.Existing, reporter)
	}
	c := &creation{plan: p, lock: lock}
	for dir := filepath.Dir(p.Path); !disk.Exists(dir); dir = filepath.Dir(dir) {
		c.parentDirs = append(c.parentDirs, dir)
	}
	spec := removal.CreationSpec{Path: p.Path, Commit: p.Commit}
	if p.IsNewBranch {
		spec.NewBranch = p.Branch
	}
	var err error
	c.Creation, err = lock.BeginCreation(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	result, err := c.createAndPopulate(ctx, reporter)
	if err != nil {
		if rollbackErr := c.rollBack(context.WithoutCancel(ctx)); rollbackErr != nil {
			err = errors.Join(err, &RollbackError{Path: p.Path, Err: rollbackErr})
		}
		return Result{}, err
	}
	lock.Log(auditlog.Entry{Action: "new", Path: p.Path, Detail: p.Branch})
	return result, nil
}

func (c *creation) createAndPopulate(ctx context.Context, reporter progress.Reporter) (Result, error) {
	p := c.plan
	var staged *scan.Worktree
	err := repolock.WithSharedFiles(ctx, p.Repo.Git.GitDir, func() (err error) {
		staged, err = c.configureWorktree(ctx)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if err := c.prepareDirectories(ctx); err != nil {
		return Result{}, err
	}
	if err := checkOutCone(ctx, c.lock, staged, p.Cone, reporter); err != nil {
		return Result{}, err
	}
	if err := c.Publish(ctx); err != nil {
		return Result{}, err
	}
	repo, err := OpenRepository(ctx, p.getLocation())
	if err != nil {
		return Result{}, err
	}
	return p.populate(ctx, c.lock, repo.FindWorktreeContaining(p.Path), reporter)
}

// configureWorktree puts the staged worktree on its branch, and makes the other changes
// that git cannot make in two processes at once. The caller is in WithSharedFiles.
func (c *creation) configureWorktree(ctx context.Context) (*scan.Worktree, error) {
	p := c.plan
	// The plan's listing predates this worktree, and any other that has taken the branch since.
	repo, err := scan.Open(ctx, p.getLocation())
	if err != nil {
		return nil, err
	}
	if user := repo.FindBranchUser(p.Branch); user != nil {
		return nil, &RequestError{Reason: RequestBranchInUse, Value: p.Branch, Path: user.Path}
	}
	if p.StaleCommit != "" {
		if err := p.Repo.Git.MoveBranch(ctx, p.Branch, p.Commit, p.StaleCommit); err != nil {
			return nil, err
		}
		c.hasMovedBranch = true
	}
	if err := c.Worktree.AttachHead(ctx, p.Branch); err != nil {
		return nil, err
	}
	if p.IsNewBranch {
		if err := p.Repo.Git.CreateRef(ctx, "refs/heads/"+p.Branch, p.Commit); err != nil {
			return nil, err
		}
	}
	staged := repo.FindWorktreeContaining(c.Worktree.WorkTree)
	if err := writeCone(ctx, staged, p.Cone); err != nil {
		return nil, err
	}
	if p.Upstream != "" {
		if err := p.Repo.Git.SetUpstream(ctx, p.Branch, p.Upstream); err != nil {
			return nil, err
		}
	}
	return staged, excludeWorktreePath(ctx, p.Repo, p.Path)
}

// prepareDirectories makes the staged worktree as private as the primary checkout, and
// adds to its admin directory what the checkout and a retry need.
func (c *creation) prepareDirectories(ctx context.Context) error {
	p := c.plan
	sourceDirs := []string{p.Repo.Path}
	if primary := p.Repo.GetPrimary(); primary != nil {
		sourceDirs = append(sourceDirs, primary.Path)
	}
	for _, sourceDir := range sourceDirs {
		if err := restrictAccess(c.Worktree.WorkTree, sourceDir, filepath.Dir(p.Path)); err != nil {
			return err
		}
	}
	if err := copyGitCryptKeys(ctx, p.Repo, c.Worktree.GitDir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Worktree.GitDir, setupMarker), nil, 0o666)
}

// populate seeds worktree and, unless an earlier run has finished it, initializes its submodules.
func (p *CreatePlan) populate(ctx context.Context, lock *repolock.Lock, worktree *scan.Worktree, reporter progress.Reporter) (Result, error) {
	seedPlan, err := NewPlan(ctx, worktree, p.Options, reporter)
	if err != nil {
		return Result{}, err
	}
	result, err := seedPlan.Apply(ctx, lock, reporter)
	if err != nil || !isSetupPending(worktree) {
		return result, err
	}
	return initializeSubmodules(ctx, lock, result)
}

func (c *creation) rollBack(ctx context.Context) error {
	p := c.plan
	rollbackErr := c.RollBack(ctx)
	sharedErr := repolock.WithSharedFiles(ctx, p.Repo.Git.GitDir, func() error {
		var errs []error
		// The rule applies in every checkout, where it would hide new files at that path.
		if enclosing, relativePath := p.Repo.FindEnclosingCheckout(p.Path); enclosing != nil {
			errs = append(errs, p.Repo.Git.RemoveExcludeRule(relativePath))
		}
		if c.hasMovedBranch {
			errs = append(errs, p.Repo.Git.MoveBranch(ctx, p.Branch, p.StaleCommit, p.Commit))
		}
		if p.Upstream != "" {
			_ = p.Repo.Git.RemoveBranchConfig(ctx, p.Branch) // The failure may precede SetUpstream.
		}
		return errors.Join(errs...)
	})
	for _, dir := range c.parentDirs {
		_ = os.Remove(dir) // A directory that is not empty is kept.
	}
	return errors.Join(rollbackErr, sharedErr)
}

// OpenRepository is scan.Open for a repository to which other processes may be adding
// worktrees. Git fails to list them while it reads an admin directory that is half written.
func OpenRepository(ctx context.Context, location scan.Location) (repo *scan.Repository, err error) {
	err = repolock.WithSharedFiles(ctx, location.GitDir, func() (err error) {
		repo, err = scan.Open(ctx, location)
		return err
	})
	return repo, err
}

// excludeWorktreePath adds an exclude rule so that the checkout that encloses path
// ignores it, unless it already does. One rule covers all of .claude/worktrees.
func excludeWorktreePath(ctx context.Context, repo *scan.Repository, path string) error {
	enclosing, relativePath := repo.FindEnclosingCheckout(path)
	if enclosing == nil {
		return nil
	}
	isIgnored, err := enclosing.Git().IsIgnored(ctx, relativePath)
	if err != nil || isIgnored {
		return err
	}
	if worktreesDir := repo.GetClaudeWorktreePath(""); disk.IsWithin(path, worktreesDir) {
		relativePath = strings.TrimPrefix(worktreesDir, enclosing.Path+"/")
	}
	return repo.Git.AddExcludeRule(relativePath)
}
