package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/textfile"
)

// CreationSpec describes a new worktree.
type CreationSpec struct {
	// Path is absolute. It must be absent or an empty directory.
	Path   string
	Commit string
	// NewBranch is set if the caller will attach HEAD to that branch and then create it
	// at Commit. A rollback deletes it unless it has moved.
	NewBranch string
}

// creationIntent is what recovery needs of a CreationSpec, apart from its path.
type creationIntent struct {
	Commit    string             `json:"commit"`
	NewBranch textfile.RawString `json:"new_branch,omitempty"`
}

// Creation is a worktree that is built in a private directory beside its destination.
// It appears only when it is complete, so recovery never has to tell its files from the user's.
type Creation struct {
	// Worktree is registered, detached and empty at first. Its WorkTree is the staged
	// directory until Publish.
	Worktree git.Client

	journal     *Journal
	op          *operation
	initialPerm uint32
	isPublished bool
}

// BeginCreation registers a staged worktree. The caller fills it and calls Publish, or else RollBack.
func (j *Journal) BeginCreation(ctx context.Context, spec CreationSpec) (*Creation, error) {
	if !j.HoldsWorktree(spec.Path) {
		return nil, ErrNotLocked
	}
	path := disk.ResolvePath(spec.Path)
	if err := verifyDestination(j.git.GitDir, path); err != nil {
		return nil, err
	}
	op := j.newOperation(intent{
		Worktree: textfile.RawString(path),
		Creation: &creationIntent{Commit: spec.Commit, NewBranch: textfile.RawString(spec.NewBranch)},
	})
	if err := op.begin(ctx, disk.FindExistingAncestor(path)); err != nil {
		return nil, err
	}
	j.retainOperation(op)
	creation := &Creation{journal: j, op: op}
	if err := creation.registerWorktree(ctx); err != nil {
		return nil, errors.Join(err, creation.RollBack(ctx))
	}
	j.stagedPath = disk.ResolvePath(creation.Worktree.WorkTree)
	AfterStep("registered")
	return creation, nil
}

// verifyDestination makes the checks that git worktree add would make of path.
func verifyDestination(gitDir, path string) error {
	if !disk.IsAbsentOrEmpty(path) {
		return &fs.PathError{Op: "create worktree", Path: path, Err: fs.ErrExist}
	}
	for _, adminDir := range listAdminDirs(gitDir) {
		if readWorktreePath(adminDir) == path {
			return fmt.Errorf("create worktree %s: it is missing but already registered in %s", path, adminDir)
		}
	}
	return nil
}

func (c *Creation) registerWorktree(ctx context.Context) error {
	stagedPath := c.op.getStagedPath()
	// The flock moves with the directory, and is then the worktree's lock.
	if err := os.Mkdir(stagedPath, 0o777); err != nil {
		return err
	}
	unlock, err := disk.TryLockDir(stagedPath)
	if err != nil {
		return err
	}
	c.op.unlocks = append(c.op.unlocks, unlock)
	info, err := disk.Lstat(stagedPath)
	if err != nil {
		return err
	}
	c.initialPerm = info.Perm()
	// git worktree add fails if it reads the admin directory of another that is half written.
	return WithSharedFiles(ctx, c.op.git.GitDir, func() (err error) {
		c.Worktree, err = c.op.git.AddWorktree(ctx, stagedPath, c.op.Creation.Commit)
		return err
	})
}

// Publish moves the worktree to its path, creating the parent directories. It replaces
// nothing. The worktree stays locked until the journal is closed.
func (c *Creation) Publish(ctx context.Context) error {
	if !c.journal.IsOpen() {
		return ErrNotLocked
	}
	path := string(c.op.Worktree)
	stagedPath := c.op.getStagedPath()
	adminDir := c.Worktree.GitDir
	// Until the admin directory names the new path, only a git lock prevents its pruning.
	if err := os.WriteFile(filepath.Join(adminDir, worktreeLockFile), []byte(c.op.getCreationToken()), 0o666); err != nil {
		return err
	}
	if err := rewriteGitLink(filepath.Join(stagedPath, ".git"), path, adminDir); err != nil {
		return err
	}
	AfterStep("prepared")
	// This is the commit point.
	if err := c.moveToDestination(stagedPath, path); err != nil {
		return err
	}
	c.isPublished = true
	c.Worktree.WorkTree = path
	AfterStep("moved")
	return c.op.finishCreation(context.WithoutCancel(ctx), adminDir)
}

// moveToDestination keeps an existing destination, which may be a mount point or a
// working directory. It then moves only .git, and finishCreation moves the rest.
func (c *Creation) moveToDestination(stagedPath, path string) error {
	if filepath.Dir(c.op.getQuarantineDir()) != path {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return disk.Rename(stagedPath, path)
	}
	if entries, _ := os.ReadDir(path); len(entries) != 1 {
		return &fs.PathError{Op: "create worktree", Path: path, Err: fs.ErrExist}
	}
	if info, err := disk.Lstat(stagedPath); err == nil && info.Perm() != c.initialPerm {
		if err := disk.SetPerm(path, info.Perm()); err != nil {
			return err
		}
	}
	return disk.Rename(filepath.Join(stagedPath, ".git"), filepath.Join(path, ".git"))
}

// RollBack deletes the worktree and its new branch, even after Publish or if ctx is
// canceled. It is for the process that is still creating the worktree: nothing in it is the user's yet.
func (c *Creation) RollBack(ctx context.Context) error {
	if !c.journal.IsOpen() {
		return ErrNotLocked
	}
	defer c.journal.releaseOperation(c.op)
	ctx = context.WithoutCancel(ctx)
	if c.isPublished {
		if err := disk.RemoveTree(ctx, c.Worktree.WorkTree); err != nil {
			return err
		}
	}
	return c.op.rollBackCreation(ctx, cmp.Or(c.Worktree.GitDir, c.op.findAdminDir()))
}
