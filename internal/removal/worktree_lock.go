package removal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
)

// A worktree's lock is a flock on its root directory, which needs no free space. While
// that does not exist, it is a flock on a directory in the state directory that is named
// by the path. A discard holds neither: it publishes its intent and then probes the
// lock, and OpenWorktreeJournal takes the lock and then reads the intents, so at least
// one of the two notices the other.

const (
	pathLocksDir      = "locks"
	lockRetryInterval = 25 * time.Millisecond
	// sharedFilesTimeout is far longer than any holder needs.
	sharedFilesTimeout = 2 * time.Minute
)

// OpenWorktreeJournal acquires the lock of the worktree at path, and recovers the
// repository's interrupted operations. It fails with disk.ErrLocked if another process is
// still changing that worktree after timeout.
func OpenWorktreeJournal(ctx context.Context, gitDir, path string, timeout time.Duration) (*Journal, []Recovery, error) {
	journal := newJournal(gitDir)
	journal.worktreePath = disk.ResolvePath(path)
	deadline := time.Now().Add(timeout)
	var recovered []Recovery
	for {
		// Recovery comes first, because it can create or delete the directory to lock.
		var failed []Recovery
		for _, recovery := range journal.recoverOperations(ctx) {
			if recovery.Err == nil {
				recovered = append(recovered, recovery)
			} else {
				failed = append(failed, recovery)
			}
		}
		err := journal.tryLockWorktree(len(failed) > 0)
		switch {
		case err == nil:
			return journal, slices.Concat(recovered, failed), nil
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case !isHeldOrGone(err) || time.Now().After(deadline):
			return nil, nil, err
		}
		time.Sleep(lockRetryInterval)
	}
}

// tryLockWorktree sets j.unlock, or fails at once.
func (j *Journal) tryLockWorktree(hasFailedRecovery bool) error {
	busyErr := &fs.PathError{Op: "lock", Path: j.worktreePath, Err: disk.ErrLocked}
	// Taking the lock even briefly would make a discard that is under way keep the worktree.
	if j.hasPendingOperation(hasFailedRecovery) {
		return busyErr
	}
	existed := disk.Exists(j.worktreePath)
	lock := j.lockAbsentPath
	if existed {
		lock = disk.TryLockDir
	}
	unlock, err := lock(j.worktreePath)
	if err != nil {
		return err
	}
	if j.hasPendingOperation(hasFailedRecovery) || disk.Exists(j.worktreePath) != existed {
		unlock()
		return busyErr
	}
	j.unlock = unlock
	return nil
}

// hasPendingOperation reports whether an operation on the worktree is running, or has
// been interrupted since the recovery. If that failed, only a running one counts.
func (j *Journal) hasPendingOperation(hasFailedRecovery bool) bool {
	return slices.ContainsFunc(listPendingDirs(j.git.GitDir), func(dir string) bool {
		op := &operation{dir: dir}
		if op.readIntent() != nil || string(op.Worktree) != j.worktreePath || disk.Exists(op.getPath(undeletableMarker)) {
			return false
		}
		return !hasFailedRecovery || errors.Is(probeLock(dir), disk.ErrLocked)
	})
}

func (j *Journal) lockAbsentPath(path string) (unlock func(), err error) {
	name := fmt.Sprintf("%.16x", sha256.Sum256([]byte(path)))
	dir := filepath.Join(record.GetStateDir(j.git.GitDir), pathLocksDir, name)
	unlockDir, err := createLockedDir(dir)
	if err != nil {
		return nil, err
	}
	return func() {
		removePathLock(dir)
		unlockDir()
		removeEmptyStateDirs(j.git.GitDir)
	}, nil
}

// removePathLock deletes dir, whose flock the caller holds, and its parent if that is then empty.
func removePathLock(dir string) {
	_ = os.Remove(dir)
	_ = os.Remove(filepath.Dir(dir))
}

// removeStalePathLocks deletes the lock directories that killed processes have left.
func removeStalePathLocks(gitDir string) {
	for _, dir := range listSubdirs(filepath.Join(record.GetStateDir(gitDir), pathLocksDir)) {
		if unlock, err := disk.TryLockDir(dir); err == nil {
			removePathLock(dir)
			unlock()
		}
	}
}

// verifyUnlocked fails with a *PreconditionError if the lock of the worktree at path is held.
func verifyUnlocked(path string) error {
	if path != "" && errors.Is(probeLock(path), disk.ErrLocked) {
		return &PreconditionError{Err: ErrWorktreeLocked}
	}
	return nil
}

func createLockedDir(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return disk.TryLockDir(dir)
}

func probeLock(dir string) error {
	unlock, err := disk.TryLockDir(dir)
	if err == nil {
		unlock()
	}
	return err
}

func isHeldOrGone(err error) bool {
	return errors.Is(err, disk.ErrLocked) || errors.Is(err, fs.ErrNotExist)
}

// WithSharedFiles runs change while it holds the flock that guards brief edits of the
// files that all worktrees share. Every repository has an objects directory to lock.
func WithSharedFiles(ctx context.Context, gitDir string, change func() error) error {
	unlock, err := disk.LockDir(ctx, disk.ResolvePath(filepath.Join(gitDir, "objects")), sharedFilesTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	return change()
}
