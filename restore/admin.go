package restore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
)

// restoreAdminDir replaces what git put in the new adminDir with what was saved, which
// restores the reflog, the sparse paths and other tools' marker files. If the saved
// directory is damaged, it returns a *store.DamageError and leaves adminDir usable.
func (p *Plan) restoreAdminDir(ctx context.Context, adminDir string, isHistoryRewritten bool) error {
	savedDir := filepath.Join(adminDir, "wtjanitor-saved")
	if err := os.Mkdir(savedDir, 0o700); err != nil {
		return err
	}
	extractErr := p.Record.ExtractAdmin(savedDir, record.ExtractOptions{
		Skip: func(name string) bool {
			return disk.IsSharedIndex(name) || keepsNewAdminEntry(name, isHistoryRewritten)
		},
	})
	damage, isDamaged := errors.AsType[*store.DamageError](extractErr)
	if extractErr != nil && !isDamaged {
		return extractErr
	}
	// A subdirectory that has lost a file, such as a reftable, would be invalid as a whole.
	lostNames := map[string]bool{}
	if isDamaged {
		for i, damagedPath := range damage.Paths {
			topLevelName, _, _ := strings.Cut(damagedPath, "/")
			lostNames[topLevelName] = true
			damage.Paths[i] = ".git/" + strings.TrimPrefix(damagedPath, "./")
		}
	}
	// The saved entries decide which paths are sparse, not those that git copied from the current worktree.
	if err := disk.RemoveTree(ctx, filepath.Join(adminDir, "info"), filepath.Join(adminDir, "config.worktree")); err != nil {
		return err
	}
	entries, err := os.ReadDir(savedDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if lostNames[entry.Name()] {
			continue
		}
		destination := filepath.Join(adminDir, entry.Name())
		if err := disk.RemoveTree(ctx, destination); err != nil {
			return err
		}
		if err := disk.Rename(filepath.Join(savedDir, entry.Name()), destination); err != nil {
			return err
		}
	}
	if err := disk.RemoveTree(ctx, savedDir); err != nil {
		return err
	}
	return extractErr
}

// keepsNewAdminEntry reports whether the entry that git created takes precedence over
// the saved one. That holds for the lock, the links to the worktree and the repository and,
// after a rewrite of history, for everything that names the old commits.
func keepsNewAdminEntry(relativePath string, isHistoryRewritten bool) bool {
	topLevelName, _, _ := strings.Cut(relativePath, "/")
	switch topLevelName {
	case "gitdir", "commondir", "locked":
		return true
	case "logs", "reftable", "refs":
		return isHistoryRewritten
	default:
		return isHistoryRewritten && strings.HasSuffix(topLevelName, "HEAD")
	}
}
