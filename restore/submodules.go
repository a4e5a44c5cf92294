package restore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

// ReadSubmodules returns what a record needs to check out the submodules of worktree again,
// parents first. All of them must be readable. Their git directories are saved whole, with the
// admin directory or the ignored files, so a restore depends on no other copy and no remote.
func ReadSubmodules(ctx context.Context, worktree *scan.WorktreeSnapshot) ([]record.Submodule, error) {
	var submodules []record.Submodule
	for _, submodule := range worktree.ListAllSubmodules() {
		if !submodule.IsInitialized() {
			continue
		}
		checkout, err := ReadCheckout(ctx, submodule.GetSnapshot(), submodule.GitDir.DirAtPath("lfs/objects") != nil)
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", submodule.Path, err)
		}
		isInWorktree := submodule.GitDir.IsWithin(worktree.Tree)
		gitDirRoot := worktree.Admin
		if isInWorktree {
			gitDirRoot = worktree.Tree
		}
		submodules = append(submodules, record.Submodule{
			Path:               textfile.RawString(submodule.Path),
			GitDir:             textfile.RawString(submodule.GitDir.Rel(gitDirRoot)),
			IsGitDirInWorktree: isInWorktree,
			Head:               submodule.Head,
			Checkout:           checkout,
		})
	}
	return submodules, nil
}

// isSubmoduleGitFile reports whether relativePath is the .git file of a submodule. The saved
// one is not extracted, since the worktree and its admin directory can have new paths.
func (p *Plan) isSubmoduleGitFile(relativePath string) bool {
	return path.Base(relativePath) == ".git" && slices.ContainsFunc(p.Record.Submodules, func(submodule record.Submodule) bool {
		return path.Dir(relativePath) == string(submodule.Path) && !submodule.IsEmbedded()
	})
}

// checkOutSubmodules requires the admin directory, the saved files and the tracked files to be
// in place. A submodule that fails makes the result incomplete, and does not withhold the rest.
func (r *restoration) checkOutSubmodules(ctx context.Context, worktree git.Client) error {
	for _, submodule := range r.Record.Submodules {
		err := r.checkOutSubmodule(ctx, worktree, submodule)
		if ctx.Err() != nil || disk.IsOutOfSpace(err) {
			return errors.Join(err, ctx.Err())
		}
		if err != nil {
			r.addIncompleteErr(fmt.Errorf("submodule %s: %w", submodule.Path, err))
		}
	}
	return nil
}

func (r *restoration) checkOutSubmodule(ctx context.Context, worktree git.Client, submodule record.Submodule) error {
	if r.result.IsHistoryRewritten {
		if err := verifyGitlinkExists(ctx, worktree, string(submodule.Path)); err != nil {
			return err
		}
	}
	staged := locateSubmodule(submodule, worktree)
	for _, dir := range []string{staged.WorkTree, staged.GitDir} {
		if resolved := disk.ResolvePath(dir); resolved != dir {
			return fmt.Errorf("%s resolves to %s, expected no symlink", dir, resolved)
		}
	}
	if !disk.Exists(filepath.Join(staged.GitDir, "HEAD")) {
		return fmt.Errorf("its git directory %s was not restored", submodule.GitDir)
	}
	// The directory is absent outside the sparse cone.
	if err := os.MkdirAll(staged.WorkTree, 0o777); err != nil {
		return err
	}
	config, err := staged.ReadConfig(ctx)
	if err != nil {
		return err
	}
	// A git directory in the worktree is saved with its index, which describes files that no longer exist.
	if err := disk.RemoveTree(ctx, filepath.Join(staged.GitDir, "index")); err != nil {
		return err
	}
	checkoutErr := checkOutHead(ctx, staged, config.GetObjectFormat(), submodule.Checkout)
	if submodule.IsEmbedded() {
		return checkoutErr
	}
	final := locateSubmodule(submodule, git.Client{GitDir: worktree.GitDir, WorkTree: r.Path})
	return errors.Join(checkoutErr, staged.LinkSubmodulePaths(ctx, final))
}

// locateSubmodule returns the paths that submodule has in worktree.
func locateSubmodule(submodule record.Submodule, worktree git.Client) git.Client {
	gitDirRoot := worktree.GitDir
	if submodule.IsGitDirInWorktree {
		gitDirRoot = worktree.WorkTree
	}
	return git.Client{
		GitDir:   filepath.Join(gitDirRoot, string(submodule.GitDir)),
		WorkTree: filepath.Join(worktree.WorkTree, string(submodule.Path)),
	}
}

// verifyGitlinkExists fails unless HEAD of worktree has a submodule at or above relativePath.
// A checkout elsewhere could overwrite tracked files.
func verifyGitlinkExists(ctx context.Context, worktree git.Client, relativePath string) error {
	gitlinks, err := worktree.ListGitlinks(ctx)
	if err != nil || slices.ContainsFunc(gitlinks, func(gitlink git.TreeFile) bool { return disk.IsWithin(relativePath, gitlink.Path) }) {
		return err
	}
	return errors.New("the rewritten HEAD has no submodule at this path")
}
