package dedupe

import (
	"context"
	"errors"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
)

// maxUnsyncedPairs is the number of pairs above which one flush of the filesystem is
// faster than letting the kernel write out each file before it compares it.
const maxUnsyncedPairs = 200

// FilePair is two regular files of the same size that are probably identical.
type FilePair struct {
	Source      disk.File
	Destination disk.File
}

// ShareFiles makes the files of each identical pair share their blocks. Every Destination must be in w,
// on a filesystem whose capability is sharing. A file that cannot be shared stays private, without an error.
func ShareFiles(ctx context.Context, lock *repolock.Lock, w *scan.WorktreeSnapshot, sharing disk.Sharing, pairs []FilePair) error {
	if err := lock.RequireWorktree(w.Repo.Git.GitDir, w.Path); err != nil {
		return err
	}
	if len(pairs) == 0 {
		return nil
	}
	groups := make([]*candidateGroup, len(pairs))
	for i, pair := range pairs {
		groups[i] = &candidateGroup{inodes: []usage.Inode{{File: pair.Source}, {File: pair.Destination}}}
	}
	recorder := newRecorder(progress.Discard)
	if sharing != disk.SharingClone {
		if len(pairs) > maxUnsyncedPairs {
			disk.SyncFilesystem(w.Path)
		}
		newMatcher(newKernelSharer(ctx, w.Path), recorder).shareGroups(ctx, groups)
		return ctx.Err()
	}
	staging, err := lock.NewStagingDir(ctx, w.Path)
	if err != nil {
		return err
	}
	getStagingDir := func(destination *openFile) *removal.StagingDir {
		// Only the files of w may be replaced.
		if !destination.Dir.IsWithin(w.Tree) {
			return nil
		}
		return staging
	}
	newCloneMatcher(ctx, getStagingDir, recorder).shareGroups(ctx, groups)
	closeErr := staging.Close(ctx)
	refreshErr := w.Git().RefreshIndex(ctx)
	return errors.Join(closeErr, refreshErr)
}
