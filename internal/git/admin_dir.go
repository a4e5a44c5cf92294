package git

import (
	"path/filepath"

	"wtjanitor/internal/disk"
)

// RebaseAdminDir returns the admin directory that git worktree repair infers from adminDir,
// the target of a .git file. If adminDir is absent, as after a move of the repository,
// that is the one with the same name in gitDir.
func RebaseAdminDir(adminDir, gitDir string) string {
	if filepath.Base(filepath.Dir(adminDir)) != "worktrees" || disk.Exists(adminDir) {
		return adminDir
	}
	return filepath.Join(disk.ResolvePath(gitDir), "worktrees", filepath.Base(adminDir))
}
