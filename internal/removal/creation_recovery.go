package removal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// getStagedPath ends in the worktree's own name, after which git names the admin directory.
func (op *operation) getStagedPath() string {
	return filepath.Join(op.getQuarantineDir(), filepath.Base(string(op.Worktree)))
}

// getCreationToken is getLockToken for a creation.
func (op *operation) getCreationToken() string {
	return "wtjanitor is creating it (" + op.getID() + ")\n"
}

func (op *operation) holdsCreationLock(adminDir string) bool {
	content, _ := os.ReadFile(filepath.Join(adminDir, worktreeLockFile)) // Most worktrees have no lock.
	return string(content) == op.getCreationToken()
}

// findAdminDir returns the admin directory of the unfinished worktree, or "".
func (op *operation) findAdminDir() string {
	for _, adminDir := range listAdminDirs(op.git.GitDir) {
		if readWorktreePath(adminDir) == op.getStagedPath() || op.holdsCreationLock(adminDir) {
			return adminDir
		}
	}
	return ""
}

func listAdminDirs(gitDir string) []string { return listSubdirs(filepath.Join(gitDir, "worktrees")) }

func readWorktreePath(adminDir string) string {
	gitFile, _ := git.ReadGitFile(filepath.Join(adminDir, "gitdir")) // An unreadable link matches no path.
	return filepath.Dir(gitFile)
}

// recoverCreation finishes the worktree if it has reached its path, and otherwise rolls it back.
func (op *operation) recoverCreation(ctx context.Context) (isCommitted bool, err error) {
	adminDir := op.findAdminDir()
	linkedDir, err := git.ReadGitFile(filepath.Join(string(op.Worktree), ".git"))
	switch {
	case adminDir == "":
		return err == nil, op.cleanUp(ctx)
	case linkedDir == disk.ResolvePath(adminDir):
		return true, op.finishCreation(ctx, adminDir)
	case op.holdsCreationLock(adminDir) && !disk.Exists(filepath.Join(op.getStagedPath(), ".git")):
		// The worktree reached its path, and the user has since moved or deleted it.
		return true, errors.Join(os.Remove(filepath.Join(adminDir, worktreeLockFile)), op.cleanUp(ctx))
	default:
		return false, op.rollBackCreation(ctx, adminDir)
	}
}

// finishCreation moves what is still staged, and points the admin directory at the worktree.
func (op *operation) finishCreation(ctx context.Context, adminDir string) error {
	path := string(op.Worktree)
	entries, err := os.ReadDir(op.getStagedPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		err := moveEntry(filepath.Join(op.getStagedPath(), entry.Name()), filepath.Join(path, entry.Name()))
		// A file that the user has put there since takes precedence.
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if err := rewriteGitLink(filepath.Join(adminDir, "gitdir"), adminDir, filepath.Join(path, ".git")); err != nil {
		return err
	}
	AfterStep("linked")
	if op.holdsCreationLock(adminDir) {
		if err := os.Remove(filepath.Join(adminDir, worktreeLockFile)); err != nil {
			return err
		}
	}
	return op.cleanUp(ctx)
}

// moveEntry is disk.Rename that also moves a read-only directory to another parent.
func moveEntry(from, to string) error {
	info, err := disk.Lstat(from)
	if err != nil || !info.IsDir() || info.Perm()&0o200 != 0 {
		return disk.Rename(from, to)
	}
	if err := errors.Join(disk.SetPerm(from, info.Perm()|0o200), disk.Rename(from, to)); err != nil {
		return err
	}
	return disk.SetPerm(to, info.Perm())
}

// rewriteGitLink atomically points the link file at path to target. A relative link, as
// worktree.useRelativePaths writes it, stays relative, to baseDir.
func rewriteGitLink(path, baseDir, target string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	previousTarget := strings.TrimPrefix(string(content), "gitdir: ")
	prefix := strings.TrimSuffix(string(content), previousTarget)
	if !filepath.IsAbs(previousTarget) {
		target, err = filepath.Rel(baseDir, target)
		if err != nil {
			return err
		}
	}
	text := prefix + target + "\n"
	if text == string(content) {
		return nil
	}
	temporaryPath := path + ".partial"
	if err := os.WriteFile(temporaryPath, []byte(text), 0o666); err != nil {
		return err
	}
	return os.Rename(temporaryPath, path)
}

// rollBackCreation deletes the new branch, then adminDir, which may be empty, then the staged files.
func (op *operation) rollBackCreation(ctx context.Context, adminDir string) error {
	if adminDir == "" {
		return op.cleanUp(ctx)
	}
	// The files go first, which on a full filesystem frees the space that git needs to delete a ref.
	// The .git file stays, because without it recovery would take the worktree for published.
	entries, _ := os.ReadDir(op.getStagedPath()) // It is absent after Publish.
	for _, entry := range entries {
		if entry.Name() != ".git" {
			_ = disk.RemoveTree(ctx, filepath.Join(op.getStagedPath(), entry.Name())) // cleanUp reports a failure.
		}
	}
	if err := op.deleteNewBranch(ctx, adminDir); err != nil {
		return err
	}
	// Renaming the admin directory unregisters the worktree atomically.
	if disk.Rename(adminDir, op.getPath("admin")) != nil {
		if err := disk.RemoveTree(ctx, adminDir); err != nil {
			return err
		}
	}
	return op.cleanUp(ctx)
}

// deleteNewBranch requires that the unfinished worktree is on the branch, which shows
// that this operation created it and has kept git from checking it out elsewhere.
func (op *operation) deleteNewBranch(ctx context.Context, adminDir string) error {
	branch := string(op.Creation.NewBranch)
	if branch == "" || (git.Client{GitDir: adminDir}).ReadHeadBranch(ctx) != branch {
		return nil
	}
	tip, err := op.git.ResolveCommit(ctx, "refs/heads/"+branch)
	if err != nil || tip != op.Creation.Commit {
		return err
	}
	return op.git.DeleteRef(ctx, "refs/heads/"+branch)
}
