package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"wtjanitor/internal/disk"
)

// StagingDir is a temporary directory, ignored by git, in which files are prepared
// on the filesystem of their destination. Recovery deletes what a kill leaves in
// it. NewPath and Replace are safe for concurrent use.
type StagingDir struct {
	journal   *Journal
	op        *operation
	path      string
	pathCount atomic.Int64
	// originalMtimes maps a *disk.Dir to its mtime before the first Replace in it.
	originalMtimes sync.Map
}

// NewStagingDir creates a staging directory from which files can be renamed into nearDir.
func (j *Journal) NewStagingDir(ctx context.Context, nearDir string) (*StagingDir, error) {
	if !j.IsOpen() {
		return nil, ErrNotLocked
	}
	op := j.newOperation(intent{})
	if err := op.begin(ctx, nearDir); err != nil {
		return nil, err
	}
	j.retainOperation(op)
	return &StagingDir{journal: j, op: op, path: op.getQuarantineDir()}, nil
}

// Path returns the staging directory's absolute path.
func (s *StagingDir) Path() string { return s.path }

// NewPath returns an unused path in the staging directory.
func (s *StagingDir) NewPath() string {
	return s.path + "/new-" + strconv.FormatInt(s.pathCount.Add(1), 10)
}

// Close deletes the staging directory, even if ctx is canceled.
func (s *StagingDir) Close(ctx context.Context) error {
	defer s.journal.releaseOperation(s.op)
	return s.op.cleanUp(context.WithoutCancel(ctx))
}

// Replace atomically exchanges original with the file at stagedPath, and deletes
// original if it is unchanged. Otherwise it keeps original and returns
// disk.ErrChanged. The parent directory keeps its mtime.
func (s *StagingDir) Replace(original disk.File, stagedPath string) error {
	if !s.journal.IsOpen() {
		return ErrNotLocked
	}
	path := original.Path()
	if verifyFileUnchanged(original) != nil {
		return disk.ErrChanged
	}
	parentPath := filepath.Dir(path)
	parentMtime, err := s.getOriginalMtime(original.Dir, parentPath)
	if err != nil {
		return err
	}
	AfterStep("staged")
	exchange := disk.Exchange
	if original.IsSymlink() {
		exchange = disk.ExchangeDir
	}
	if err := exchange(stagedPath, path); err != nil {
		return err
	}
	// If this fails, the worktree only looks more recently active, which is safe.
	defer func() { _ = disk.SetMtime(parentPath, parentMtime) }()
	if displaced, err := disk.Lstat(stagedPath); err == nil && original.IsUnchanged(&displaced.Entry) {
		return disk.Unlink(stagedPath)
	}
	return cmp.Or(undoExchange(stagedPath, path), disk.ErrChanged)
}

// ReplaceDir atomically exchanges original with the directory at stagedPath, where
// Close deletes it. If original differs from its walk, it stays, and the error matches
// disk.ErrChanged. The parent directory keeps its mtime.
func (s *StagingDir) ReplaceDir(ctx context.Context, original *disk.Dir, stagedPath string) error {
	if !s.journal.IsOpen() {
		return ErrNotLocked
	}
	path := original.Path()
	if err := (disk.Comparison{}).VerifyUnchanged(ctx, original, path); err != nil {
		return err
	}
	AfterStep("staged")
	return disk.PreserveMtime(filepath.Dir(path), func() error {
		if err := disk.ExchangeDir(stagedPath, path); err != nil {
			return err
		}
		verifyErr := disk.Comparison{}.VerifyUnchanged(context.WithoutCancel(ctx), original, stagedPath)
		if verifyErr == nil {
			return nil
		}
		return cmp.Or(undoExchange(stagedPath, path), verifyErr)
	})
}

// undoExchange moves the original from stagedPath back to path or, failing that, beside it.
func undoExchange(stagedPath, path string) error {
	err := disk.ExchangeDir(stagedPath, path)
	if err == nil {
		return nil
	}
	backupPath := path + ".wtjanitor-original"
	renameErr := disk.Rename(stagedPath, backupPath)
	return fmt.Errorf("the original is at %s: %w", backupPath, errors.Join(err, renameErr))
}

func (s *StagingDir) getOriginalMtime(dir *disk.Dir, path string) (int64, error) {
	mtime, isKnown := s.originalMtimes.Load(dir)
	if !isKnown {
		info, err := disk.Lstat(path)
		if err != nil {
			return 0, err
		}
		mtime, _ = s.originalMtimes.LoadOrStore(dir, info.Mtime)
	}
	return mtime.(int64), nil
}
