package seed

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
)

// Submodule is the outcome of initializing one submodule of a new worktree.
type Submodule struct {
	// Path is relative to the worktree root.
	Path string
	// Err is nil if the submodule is checked out. It is ErrNoLocalObjects if that needs a fetch.
	Err error
}

// ErrNoLocalObjects reports a submodule whose commit the primary checkout does not have.
var ErrNoLocalObjects = errors.New("no local copy of the submodule has its commit")

// submoduleCloner initializes a worktree's submodules from those of the primary checkout.
type submoduleCloner struct {
	staging *removal.StagingDir
	// primaryPath is empty if the repository has no primary checkout.
	primaryPath string
	results     []Submodule
}

// initializeSubmodules checks out the submodules of the worktree of result, and adds the outcomes to it.
func initializeSubmodules(ctx context.Context, lock *repolock.Lock, result Result) (Result, error) {
	worktree := result.Plan.Worktree
	if !worktree.Tree.Contains(".gitmodules") {
		return result, nil
	}
	staging, err := lock.NewStagingDir(ctx, worktree.Path)
	if err != nil {
		return Result{}, err
	}
	cloner := &submoduleCloner{staging: staging}
	if primary := worktree.Repo.GetPrimary(); primary != nil {
		cloner.primaryPath = primary.Path
	}
	if err := cloner.cloneAll(ctx, worktree.Git(), ""); err != nil {
		result.Errors = append(result.Errors, err)
	}
	result.Submodules = cloner.results
	closeErr := staging.Close(ctx)
	return result, errors.Join(closeErr, ctx.Err())
}

// cloneAll initializes the submodules of parent, recursively. parentPath is relative to the worktree root.
func (c *submoduleCloner) cloneAll(ctx context.Context, parent git.Client, parentPath string) error {
	if !disk.Exists(filepath.Join(parent.WorkTree, ".gitmodules")) {
		return nil
	}
	names, err := parent.ReadSubmoduleNames(ctx)
	if err != nil {
		return err
	}
	gitlinks, err := parent.ListGitlinks(ctx)
	if err != nil {
		return err
	}
	for _, gitlink := range gitlinks {
		name := names[gitlink.Path]
		// The name comes from the repository's content, and must not lead out of the modules directory.
		isValidName := filepath.IsLocal(name) && filepath.Clean(name) == name && name != "."
		submodule := git.Client{GitDir: filepath.Join(parent.GitDir, "modules", name), WorkTree: filepath.Join(parent.WorkTree, gitlink.Path)}
		// The directory is absent outside the sparse cone.
		if !isValidName || !isDirectory(submodule.WorkTree) || disk.ResolvePath(submodule.WorkTree) != submodule.WorkTree {
			continue
		}
		relativePath := path.Join(parentPath, gitlink.Path)
		var err error
		if disk.IsAbsentOrEmpty(submodule.WorkTree) {
			err = c.cloneSubmodule(ctx, submodule, relativePath, gitlink.ID)
		}
		c.results = append(c.results, Submodule{Path: relativePath, Err: err})
		if err != nil {
			continue
		}
		if err := c.cloneAll(ctx, submodule, relativePath); err != nil {
			return err
		}
	}
	return nil
}

// cloneSubmodule builds the submodule in the staging directory, so that it appears complete or not at all.
func (c *submoduleCloner) cloneSubmodule(ctx context.Context, submodule git.Client, relativePath, commit string) error {
	source, found := c.findSource(relativePath)
	if !found {
		return ErrNoLocalObjects
	}
	if resolved, err := source.ResolveCommit(ctx, commit); resolved == "" {
		return cmp.Or(err, ErrNoLocalObjects)
	}
	// The git directory is staged on its own filesystem, which can differ from the worktree's.
	staged := git.Client{GitDir: submodule.GitDir + stagedGitDirSuffix, WorkTree: c.staging.NewPath()}
	if err := errors.Join(os.MkdirAll(filepath.Dir(staged.GitDir), 0o777), disk.RemoveTree(ctx, staged.GitDir)); err != nil {
		return err
	}
	err := source.CloneLocally(ctx, staged, commit)
	if err == nil {
		err = staged.LinkSubmodulePaths(ctx, submodule)
	}
	// A killed run may have left the git directory in place, with the same commit checked out.
	if err == nil && !disk.Exists(submodule.GitDir) {
		err = disk.Rename(staged.GitDir, submodule.GitDir)
	}
	if err == nil {
		err = disk.Exchange(staged.WorkTree, submodule.WorkTree)
	}
	return errors.Join(err, disk.RemoveTree(context.WithoutCancel(ctx), staged.GitDir))
}

const stagedGitDirSuffix = ".wtjanitor-partial"

// findSource returns the repository of the primary checkout's submodule at relativePath.
func (c *submoduleCloner) findSource(relativePath string) (source git.Client, found bool) {
	if c.primaryPath == "" {
		return git.Client{}, false
	}
	workTree := filepath.Join(c.primaryPath, relativePath)
	gitDir := filepath.Join(workTree, ".git")
	if isDirectory(gitDir) {
		return git.Client{GitDir: gitDir, WorkTree: workTree}, true
	}
	gitDir, err := git.ReadGitFile(gitDir)
	return git.Client{GitDir: gitDir, WorkTree: workTree}, err == nil
}
