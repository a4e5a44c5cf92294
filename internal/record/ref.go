package record

import (
	"context"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// PinPrefix is the namespace of the refs that keep removed worktrees' commits reachable.
const PinPrefix = "refs/wtjanitor/"

// minRefUpdateBytes is the free space below which a failure of git is attributed to a full filesystem.
const minRefUpdateBytes = 1 << 20

func getPinRef(id string) string { return PinPrefix + id }

// ResolveHead returns the commit to restore. That is Head, unless history has
// been rewritten since, perhaps to drop a secret: then it is the rewritten pin.
func (r Record) ResolveHead(ctx context.Context, client git.Client) (string, error) {
	pinned, err := client.ResolveCommit(ctx, getPinRef(r.ID))
	if pinned == "" || pinned == r.Pin {
		return r.Head, err
	}
	return pinned, err
}

// deletedSuffix marks a record directory whose deletion has begun.
const deletedSuffix = ".deleted"

// Delete permanently deletes the record and its ref. Its trees stay in the store
// until CollectGarbage. The caller holds the repository's lock.
func (r Record) Delete(ctx context.Context, client git.Client) error {
	if r.HasWorktree() || r.IsUnreadable {
		if err := deleteDataAndPin(ctx, client, r.ID, r.Dir); err != nil {
			return err
		}
	}
	return r.deleteDir(ctx)
}

// deleteDir renames the directory first, so that a kill leaves no partial record.
func (r Record) deleteDir(ctx context.Context) error {
	deletedDir := r.Dir + deletedSuffix
	if disk.Rename(r.Dir, deletedDir) != nil {
		deletedDir = r.Dir // A rename can fail on a full filesystem.
	}
	return disk.RemoveTree(ctx, deletedDir)
}

// deleteDataAndPin deletes the data files in dir first, which on a full
// filesystem frees the space that git needs to delete a ref.
func deleteDataAndPin(ctx context.Context, client git.Client, id, dir string) error {
	for _, name := range dataFiles {
		if err := disk.RemoveTree(ctx, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if client.DeleteRef(ctx, getPinRef(id)) == nil {
		return nil
	}
	// A format 2 record may have no data file, and its metadata is then the only block to free.
	if filesystem, err := disk.StatFilesystem(dir); err == nil && filesystem.FreeBytes < minRefUpdateBytes {
		if err := disk.RemoveTree(ctx, filepath.Join(dir, metadataFile)); err != nil {
			return err
		}
	}
	disk.SyncFilesystem(dir) // XFS and btrfs free blocks asynchronously.
	return client.DeleteRef(ctx, getPinRef(id))
}
