package seed

import (
	"context"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// gitCryptDir, in a git directory, has the keys of an unlocked git-crypt repository.
const gitCryptDir = "git-crypt"

// copyGitCryptKeys unlocks a new worktree if the primary checkout is unlocked. git-crypt
// looks for the keys in each worktree's own admin directory. They are copied, because
// git-crypt lock in the worktree would delete the originals through a symlink.
func copyGitCryptKeys(ctx context.Context, repo *scan.Repository, adminDir string) error {
	sourceDir := repo.Git.GitDir
	if primary := repo.GetPrimary(); primary != nil {
		sourceDir = primary.AdminDir
	}
	sourcePath := filepath.Join(sourceDir, gitCryptDir)
	if !disk.Exists(sourcePath) {
		return nil
	}
	keys, err := disk.WalkTree(ctx, disk.ResolvePath(sourcePath))
	if err != nil {
		return err
	}
	return new(disk.Copier).CopyTree(ctx, keys, filepath.Join(adminDir, gitCryptDir))
}
