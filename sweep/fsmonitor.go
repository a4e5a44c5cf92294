package sweep

import (
	"context"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// stopFsmonitor stops git's fsmonitor daemon of worktree, and returns a new walk of the
// admin directory, from which the daemon has deleted its socket. It fails with a
// *disk.ChangedError if anything else there differs from the snapshot.
func stopFsmonitor(ctx context.Context, worktree *scan.WorktreeSnapshot) (*disk.Dir, error) {
	const namePrefix = "fsmonitor--daemon"
	if err := worktree.Git().StopFsmonitor(ctx); err != nil {
		return nil, err
	}
	admin := disk.Walker{}.Walk(ctx, worktree.AdminDir)[0]
	comparison := disk.Comparison{
		SkipFile: func(file disk.File) bool {
			return strings.HasPrefix(file.Name(), namePrefix) || disk.IsSharedIndex(file.Name())
		},
		SkipDir: func(dir *disk.Dir) bool { return strings.HasPrefix(dir.Name, namePrefix) },
	}
	if difference := comparison.FindFirstDifference(worktree.Admin, admin); difference != "" {
		return nil, &disk.ChangedError{Path: filepath.Join(worktree.AdminDir, difference)}
	}
	return admin, ctx.Err()
}
