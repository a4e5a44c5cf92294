package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// TryLockDir is LockDir without waiting, for a directory that a holder of the lock may
// delete or rename. It fails with fs.ErrNotExist unless the locked directory is still at dir.
func TryLockDir(dir string) (unlock func(), err error) {
	handle, err := openPath(dir, openDirFlags)
	if err != nil {
		return nil, err
	}
	unlock = func() {
		// A child between fork and exec shares the descriptor, so closing is not enough.
		_ = unix.Flock(int(handle), unix.LOCK_UN)
		handle.Close()
	}
	err = unix.Flock(int(handle), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = ErrLocked
	}
	if err == nil && !handle.isAtPath(dir) {
		err = unix.ENOENT
	}
	if err != nil {
		unlock()
		return nil, wrapPathError("lock", dir, err)
	}
	return unlock, nil
}

func (h Handle) isAtPath(path string) bool {
	opened, openedErr := h.Stat()
	current, currentErr := Lstat(path)
	return openedErr == nil && currentErr == nil && opened.ID() == current.ID()
}
