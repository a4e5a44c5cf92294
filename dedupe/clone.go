package dedupe

import (
	"context"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
)

// newCloneMatcher returns a matcher that uses newCloneSharer, and that prefers
// as the source a file for which getStagingDir returns nil.
func newCloneMatcher(ctx context.Context, getStagingDir func(*openFile) *removal.StagingDir, recorder *recorder) *matcher {
	m := newMatcher(newCloneSharer(ctx, getStagingDir), recorder)
	m.isReplaceable = func(file *openFile) bool { return canReplaceWithClone(file.File) && getStagingDir(file) != nil }
	return m
}

// canReplaceWithClone rejects a file whose other hard links would keep the old inode, and a compressed file.
func canReplaceWithClone(file disk.File) bool {
	return file.LinkCount <= 1 && !file.Has(disk.Compressed)
}

// newCloneSharer returns the shareFunc for filesystems that can clone a file but cannot deduplicate
// in place (APFS, ZFS). It replaces each destination with a verified clone, unless getStagingDir returns nil for it.
func newCloneSharer(ctx context.Context, getStagingDir func(destination *openFile) *removal.StagingDir) shareFunc {
	return func(requests []*shareRequest) {
		for _, request := range requests {
			request.err = replaceWithClone(ctx, getStagingDir(request.destination), request.source, request.destination)
		}
	}
}

// replaceWithClone compares destination with the clone, because source might change after a comparison.
func replaceWithClone(ctx context.Context, staging *removal.StagingDir, source, destination *openFile) error {
	if ctx.Err() != nil || staging == nil || !canReplaceWithClone(destination.File) || source.Has(disk.Compressed) {
		return errIneligible
	}
	stagedPath := staging.NewPath()
	clone, err := disk.Clone(source.handle, stagedPath)
	if err != nil {
		return err
	}
	defer clone.Close()
	info, err := clone.Stat()
	if err != nil {
		return err
	}
	if info.Size != destination.Size {
		return disk.ErrDiffers
	}
	if err := disk.Compare(clone, destination.handle, destination.Size); err != nil {
		return err
	}
	if err := clone.CopyMetadataFrom(destination.handle); err != nil {
		return err
	}
	if err := disk.SetMtime(stagedPath, destination.Mtime); err != nil {
		return err
	}
	return staging.Replace(destination.File, stagedPath)
}
