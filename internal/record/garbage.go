package record

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/store"
)

// listRoots returns the trees of every draft, pack record and record, except those of
// excluded. It fails if one cannot be read. A tree only ever passes from a draft to a
// pack record or a record, or from a pack record to a record, so reading them in that
// order misses none while the holder of a worktree lock changes them.
func listRoots(gitDir string, excluded []Record) ([]store.ID, error) {
	drafts, err := listDrafts(gitDir)
	packs, packErrs := ListPacks(gitDir)
	records, recordErrs := List(gitDir)
	readErrs := slices.DeleteFunc(slices.Concat(packErrs, recordErrs), func(readErr error) bool {
		unreadable, ok := errors.AsType[*ReadError](readErr)
		return ok && slices.ContainsFunc(excluded, func(source Record) bool { return source.ID == unreadable.ID })
	})
	if err := errors.Join(append(readErrs, err)...); err != nil {
		return nil, err
	}
	excludedDirs := map[string]bool{}
	for _, source := range excluded {
		excludedDirs[source.Dir] = true
	}
	var roots []store.ID
	for _, source := range slices.Concat(drafts, packs.all, records) {
		if !excludedDirs[source.Dir] {
			roots = append(roots, source.ListTreeIDs()...)
		}
	}
	return roots, nil
}

func listDrafts(gitDir string) ([]Record, error) {
	entries, err := os.ReadDir(GetPendingDir(gitDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var drafts []Record
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		draft, err := readRecord(filepath.Join(GetPendingDir(gitDir), entry.Name(), draftDir))
		if err == nil {
			drafts = append(drafts, draft)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, &ReadError{ID: entry.Name(), Err: err}
		}
	}
	return drafts, nil
}

// EstimateGarbageBytes returns about how much CollectGarbage would free in the store
// after the deletion of the forgotten records. It changes nothing.
func EstimateGarbageBytes(ctx context.Context, gitDir string, forgotten []Record) (int64, error) {
	packs, _ := ListPacks(gitDir) // listRoots reports the unreadable ones.
	roots, err := listRoots(gitDir, slices.Concat(forgotten, packs.listFinished()))
	if err != nil {
		return 0, err
	}
	blobs := OpenStore(gitDir)
	defer blobs.Close()
	return blobs.EstimateGarbageBytes(ctx, roots)
}

// CollectGarbage deletes the content that no record, pack record or draft refers to.
// If one of those cannot be read, it collects nothing. The caller holds the repository's lock.
func CollectGarbage(ctx context.Context, gitDir string) error {
	for _, name := range []string{recordsDir, packedDir} {
		if err := finishDeletions(ctx, filepath.Join(GetStateDir(gitDir), name)); err != nil {
			return err
		}
	}
	roots, err := listRoots(gitDir, nil)
	if err != nil {
		return err
	}
	blobs := OpenStore(gitDir)
	defer blobs.Close()
	return blobs.CollectGarbage(ctx, roots)
}

// finishDeletions deletes what killed runs left of the records in dir. It syncs dir, so
// that a power failure cannot bring back a record whose trees have been collected.
func finishDeletions(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), deletedSuffix) {
			err = errors.Join(err, disk.RemoveTree(ctx, filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, disk.Sync(dir))
}
