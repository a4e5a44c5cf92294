package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// isImplicitBareError reports whether safe.bareRepository made git refuse a git directory.
func isImplicitBareError(err error) bool {
	gitErr, isGitErr := errors.AsType[*Error](err)
	return isGitErr && strings.Contains(gitErr.Stderr, "cannot use bare repository")
}

// findBareCommonDir discovers the git directory that contains dir despite
// safe.bareRepository=explicit. That setting guards against a bare repository that arrives
// as tracked files of a clone, so it returns false for one inside another repository's
// checkout, unless a worktree is linked to it. Git still applies safe.directory.
func findBareCommonDir(ctx context.Context, dir string) (string, bool) {
	allowBare := []string{"-c", "safe.bareRepository=all"}
	gitDir, err := queryPath(ctx, dir, allowBare, "--git-common-dir")
	if err != nil {
		return "", false
	}
	enclosingGitDir, err := queryPath(ctx, filepath.Dir(gitDir), nil, "--git-common-dir")
	return gitDir, errors.Is(err, ErrNotRepository) || enclosingGitDir == gitDir || hasLinkedWorktree(gitDir)
}

// hasLinkedWorktree reports whether a .git file names an admin directory of gitDir. Git
// never checks out a file called .git, so a clone cannot forge that.
func hasLinkedWorktree(gitDir string) bool {
	entries, _ := os.ReadDir(filepath.Join(gitDir, "worktrees")) // absent without linked worktrees
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		adminDir := filepath.Join(gitDir, "worktrees", entry.Name())
		gitFile, err := ReadGitFile(filepath.Join(adminDir, "gitdir"))
		if err != nil || filepath.Base(gitFile) != ".git" {
			return false
		}
		target, err := ReadGitFile(gitFile)
		return err == nil && target == adminDir
	})
}
