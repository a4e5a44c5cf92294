package restore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/store"
	"wtjanitor/internal/units"
)

// EditsResult is the result of EditsPlan.Apply.
type EditsResult struct {
	// WrittenCount is the number of files written, before Err if that is set.
	WrittenCount int
	// FreedBytes is the measured change in free space.
	FreedBytes int64
	Err        error
}

// Apply writes the edits. Each replaces its file by rename, so nothing is written
// through a hard link to another worktree or a package store.
func (p *EditsPlan) Apply(ctx context.Context, lock *repolock.Lock) EditsResult {
	if err := lock.Require(p.Worktree.Repo.Git.GitDir); err != nil {
		return EditsResult{Err: err}
	}
	meter := disk.NewFreeSpaceMeter(p.Worktree.Path)
	staging, err := lock.NewStagingDir(ctx, p.Worktree.Path)
	if err != nil {
		return EditsResult{Err: err}
	}
	writtenCount, err := p.writeEdits(ctx, staging)
	err = errors.Join(err, staging.Close(ctx))
	if writtenCount > 0 {
		detail := units.FormatList(p.ListRelativePaths(), ", ")
		lock.Log(auditlog.Entry{Action: "restore edits", Path: p.Worktree.Path, Detail: detail})
	}
	return EditsResult{WrittenCount: writtenCount, FreedBytes: meter.MeasureGain(), Err: err}
}

// writeEdits continues after a file that cannot be written.
func (p *EditsPlan) writeEdits(ctx context.Context, staging *removal.StagingDir) (int, error) {
	stagedDir := staging.NewPath()
	if err := p.stageTreeEdits(ctx, stagedDir); err != nil {
		return 0, err
	}
	if err := p.stageSavedEdits(stagedDir); err != nil {
		return 0, err
	}
	writtenCount := 0
	var errs []error
	for index, edit := range p.Edits {
		if ctx.Err() != nil {
			return writtenCount, ctx.Err()
		}
		stagedPath := filepath.Join(stagedDir, strconv.Itoa(index))
		if !disk.Exists(stagedPath) {
			errs = append(errs, &DamagedFilesError{RecordID: edit.RecordID, RelativePaths: []string{edit.RelativePath}})
		} else if err := p.moveIntoWorktree(staging, stagedPath, edit.RelativePath); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", edit.RelativePath, err))
		} else {
			writtenCount++
		}
	}
	return writtenCount, errors.Join(errs...)
}

// stageTreeEdits creates stagedDir, and in it the edits from stored trees, each named by
// its index in Edits. A damaged one is absent.
func (p *EditsPlan) stageTreeEdits(ctx context.Context, stagedDir string) error {
	tree := &store.Tree{Entries: []store.Entry{{Path: ".", Kind: store.Directory}}}
	for index, edit := range p.Edits {
		if edit.Entry != nil {
			entry := *edit.Entry
			entry.Path = strconv.Itoa(index)
			entry.HardLinkTo = ""
			entry.Mtime = p.chooseMtime(edit.RelativePath).UnixNano()
			tree.Entries = append(tree.Entries, entry)
		}
	}
	blobs := record.OpenStore(p.Worktree.Repo.Git.GitDir)
	defer blobs.Close()
	err := blobs.Extract(ctx, tree, stagedDir, store.ExtractOptions{KeepRootMetadata: true}, progress.Discard)
	if errors.Is(err, store.ErrDamaged) {
		return nil
	}
	return err
}

// stageSavedEdits is stageTreeEdits for the edits that Records hold.
func (p *EditsPlan) stageSavedEdits(stagedDir string) error {
	root, err := os.OpenRoot(stagedDir)
	if err != nil {
		return err
	}
	defer root.Close()
	indexByEdit := map[PlannedEdit]int{}
	for index, edit := range p.Edits {
		indexByEdit[edit] = index
	}
	for _, source := range p.Records {
		err := source.VisitEdits(func(edit record.Edit) error {
			index, isPlanned := indexByEdit[PlannedEdit{RelativePath: edit.RelativePath, RecordID: source.ID}]
			if !isPlanned {
				return nil
			}
			return edit.Extract(root, strconv.Itoa(index), p.chooseMtime(edit.RelativePath))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// chooseMtime returns a time well after the install, so that the next strip or
// removal detects the file as an edit and saves it again.
func (p *EditsPlan) chooseMtime(relativePath string) time.Time {
	dir, _ := p.Worktree.Tree.FindDeepestDir(relativePath)
	return time.Unix(0, max(time.Now().UnixNano(), dir.Mtime+2*pkgmgr.EditMargin))
}

func (p *EditsPlan) moveIntoWorktree(staging *removal.StagingDir, stagedPath, relativePath string) error {
	if current, exists := p.Worktree.Tree.FileAtPath(relativePath); exists {
		return staging.Replace(current, stagedPath)
	}
	destination := filepath.Join(p.Worktree.Path, relativePath)
	if err := os.MkdirAll(filepath.Dir(destination), 0o777); err != nil {
		return err
	}
	return disk.Rename(stagedPath, destination)
}
