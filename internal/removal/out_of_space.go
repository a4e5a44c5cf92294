package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"wtjanitor/internal/disk"
)

// MakeRoom frees space for a job that failed on a full filesystem, where unlink
// works but nothing can be written. It repeats the job's checks without moving
// anything, then unlinks rebuildableFiles, which are inside the job's directories.
// A file that the job stores must have a substitute, which is then stored in its place.
// The walked trees are not modified: later jobs of this journal expect those
// files to be absent.
func (j *Journal) MakeRoom(ctx context.Context, job Job, rebuildableFiles []disk.File) error {
	if !j.HoldsRepository() {
		return ErrNotLocked
	}
	if err := j.verifyInPlace(ctx, job); err != nil {
		return err
	}
	if err := verifySubstitutes(job, rebuildableFiles); err != nil {
		return err
	}
	modifiedDirs := map[*disk.Dir]bool{}
	for _, file := range rebuildableFiles {
		if err := disk.Unlink(file.Path()); err == nil {
			j.deletedFiles[file] = true
			modifiedDirs[file.Dir] = true
		}
	}
	for dir := range modifiedDirs {
		if err := disk.SetMtime(dir.Path(), dir.Mtime); err != nil {
			return err
		}
	}
	return nil
}

// WasDeleted reports whether MakeRoom has unlinked file.
func (j *Journal) WasDeleted(file disk.File) bool { return j != nil && j.deletedFiles[file] }

func (j *Journal) verifyInPlace(ctx context.Context, job Job) error {
	if err := cmp.Or(verifyUnlocked(job.getWorktreePath()), job.runCheck(nil)); err != nil {
		return err
	}
	paths := make([]string, len(job.Items))
	for i, item := range job.Items {
		paths[i] = item.getPath()
	}
	if err := j.verifyItems(ctx, job, paths); err != nil {
		return err
	}
	return verifyAdmin(ctx, job.Admin, func(file disk.File) bool { return disk.IsSharedIndex(file.Name()) })
}

// verifyStillDeleted fails if a file that MakeRoom unlinked from the job's
// directories exists again. The comparison skips those names, so it would not
// notice a new file under one of them.
func (j *Journal) verifyStillDeleted(job Job, currentPaths []string) error {
	for file := range j.deletedFiles {
		index := job.findItem(file)
		if index < 0 || job.Items[index].Dir == nil {
			continue
		}
		path := filepath.Join(currentPaths[index], file.Rel(job.Items[index].Dir))
		if _, err := disk.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return &disk.ChangedError{Path: file.Path()}
		}
	}
	return nil
}

// verifySubstitutes fails unless the job can write its record without files.
func verifySubstitutes(job Job, files []disk.File) error {
	if job.Save == nil {
		return nil
	}
	for _, source := range job.Save.ListSources() {
		for _, file := range files {
			if !source.Includes(file) {
				continue
			}
			substitute, exists := source.Substitutes[file]
			if !exists || job.findItem(substitute) >= 0 || verifyFileUnchanged(substitute) != nil {
				return fmt.Errorf("%s: %w", file.Path(), ErrNoSubstitute)
			}
		}
	}
	return nil
}
