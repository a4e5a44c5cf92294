// Package repolock opens a repository for change: it acquires the lock, recovers
// interrupted operations and writes the audit log. Every Apply requires a Lock, and
// every removal starts from one.
package repolock

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
)

// Lock is the exclusive right to change one repository or, from AcquireWorktree, to
// add files to one worktree. A nil, zero or released Lock refuses every change with
// removal.ErrNotLocked.
type Lock struct {
	// Recoveries holds the results of the recovery that Acquire ran.
	Recoveries []removal.Recovery

	gitDir  string
	journal *removal.Journal

	logMutex sync.Mutex
	logErr   error
}

// Acquire locks the repository at gitDir and recovers its interrupted operations.
// It fails with disk.ErrLocked if another process still holds the lock after
// timeout. A failed recovery is reported in Recoveries, not as an error.
func Acquire(ctx context.Context, gitDir string, timeout time.Duration) (*Lock, error) {
	journal, err := removal.OpenJournal(ctx, gitDir, timeout)
	if err != nil {
		return nil, err
	}
	lock := &Lock{gitDir: gitDir, journal: journal}
	lock.Recoveries = journal.Recover(ctx)
	lock.logRecoveries()
	return lock, nil
}

// AcquireWorktree locks the worktree at path, which need not exist yet, and recovers
// the repository's interrupted operations. The lock permits staging directories and
// the worktree's creation, but no discard and no write to the store. It waits only for
// processes that are changing that worktree, and fails with disk.ErrLocked after timeout.
func AcquireWorktree(ctx context.Context, gitDir, path string, timeout time.Duration) (*Lock, error) {
	journal, recoveries, err := removal.OpenWorktreeJournal(ctx, gitDir, path, timeout)
	if err != nil {
		return nil, err
	}
	lock := &Lock{Recoveries: recoveries, gitDir: gitDir, journal: journal}
	lock.logRecoveries()
	return lock, nil
}

// WithSharedFiles runs change, a brief edit of a file that all worktrees share, such as
// info/exclude, while no other process runs one. It needs no Lock, and is not reentrant.
func WithSharedFiles(ctx context.Context, gitDir string, change func() error) error {
	return removal.WithSharedFiles(ctx, gitDir, change)
}

// Release releases the lock. It does nothing on a nil or released Lock.
func (l *Lock) Release() { l.getJournal().Close() }

// Require returns an error that matches removal.ErrNotLocked unless l is held and
// is the lock of the repository at gitDir. An Apply calls it before any change.
func (l *Lock) Require(gitDir string) error {
	if !l.getJournal().HoldsRepository() || l.gitDir != gitDir {
		return newNotLockedError(gitDir)
	}
	return nil
}

// RequireWorktree is Require, but also accepts the lock of the worktree at path.
func (l *Lock) RequireWorktree(gitDir, path string) error {
	if !l.getJournal().HoldsWorktree(path) || l.gitDir != gitDir {
		return newNotLockedError(gitDir)
	}
	return nil
}

func newNotLockedError(gitDir string) error {
	return fmt.Errorf("change %s: %w", gitDir, removal.ErrNotLocked)
}

func (l *Lock) getJournal() *removal.Journal {
	if l == nil {
		return nil
	}
	return l.journal
}

// Discard runs job as a journaled transaction. See [removal.Journal.Discard].
func (l *Lock) Discard(ctx context.Context, job removal.Job) (removal.Outcome, error) {
	return l.getJournal().Discard(ctx, job)
}

// DiscardAll runs jobs in batches. See [removal.Journal.DiscardAll].
func (l *Lock) DiscardAll(ctx context.Context, jobs []removal.Job, options removal.Options) []removal.Result {
	return l.getJournal().DiscardAll(ctx, jobs, options)
}

// BeginCreation starts to create a worktree. See [removal.Journal.BeginCreation].
func (l *Lock) BeginCreation(ctx context.Context, spec removal.CreationSpec) (*removal.Creation, error) {
	return l.getJournal().BeginCreation(ctx, spec)
}

// CleanUpPacks retires the pack records that are no longer needed and, if there were
// any, collects the store's garbage. See [record.CleanUpPacks].
func (l *Lock) CleanUpPacks(ctx context.Context) error {
	if !l.getJournal().HoldsRepository() {
		return removal.ErrNotLocked
	}
	deletedCount, err := record.CleanUpPacks(ctx, l.gitDir)
	if deletedCount == 0 {
		return err
	}
	return errors.Join(err, record.CollectGarbage(ctx, l.gitDir))
}

// CollectGarbage is CleanUpPacks, but always collects. See [record.CollectGarbage].
func (l *Lock) CollectGarbage(ctx context.Context) error {
	if !l.getJournal().HoldsRepository() {
		return removal.ErrNotLocked
	}
	_, err := record.CleanUpPacks(ctx, l.gitDir)
	return errors.Join(err, record.CollectGarbage(ctx, l.gitDir))
}

// MakeRoom unlinks rebuildableFiles so that job can be retried on a full
// filesystem. See [removal.Journal.MakeRoom].
func (l *Lock) MakeRoom(ctx context.Context, job removal.Job, rebuildableFiles []disk.File) error {
	return l.getJournal().MakeRoom(ctx, job, rebuildableFiles)
}

// WasDeleted reports whether MakeRoom has unlinked file.
func (l *Lock) WasDeleted(file disk.File) bool { return l.getJournal().WasDeleted(file) }

// NewStagingDir creates a staging directory from which files can be renamed into nearDir.
func (l *Lock) NewStagingDir(ctx context.Context, nearDir string) (*removal.StagingDir, error) {
	return l.getJournal().NewStagingDir(ctx, nearDir)
}

// RecordLastActivity stores lastActive as the mtime of HEAD in adminDir, which
// needs no free space. It must run before the files that hold a worktree's last
// activity are deleted or hard linked, since their mtimes then stop counting.
func (l *Lock) RecordLastActivity(adminDir string, lastActive time.Time) error {
	if !l.getJournal().IsOpen() {
		return removal.ErrNotLocked
	}
	return disk.SetMtime(filepath.Join(adminDir, "HEAD"), lastActive.UnixNano())
}

// CountPending returns the number of interrupted operations in the repository at
// gitDir. It needs no lock.
func CountPending(gitDir string) int { return removal.CountPending(gitDir) }

// ListUndeletable returns the directories with files that a removal was not permitted to delete.
func ListUndeletable(gitDir string) []string { return removal.ListUndeletable(gitDir) }
