package disk

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked reports that another process held the lock until the timeout expired.
var ErrLocked = errors.New("another wtjanitor run holds the lock")

const lockRetryInterval = 25 * time.Millisecond

// LockDir acquires an exclusive flock on dir, retrying until timeout expires. It creates
// no file, so it works on a full filesystem, and the lock is released when the process exits.
func LockDir(ctx context.Context, dir string, timeout time.Duration) (unlock func(), err error) {
	h, err := openPath(dir, openDirFlags)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(timeout)
	for {
		err := unix.Flock(int(h), unix.LOCK_EX|unix.LOCK_NB)
		switch {
		case err == nil:
			return func() {
				// A child between fork and exec shares the descriptor, so closing is not enough.
				_ = unix.Flock(int(h), unix.LOCK_UN)
				h.Close()
			}, nil
		case ctx.Err() != nil:
			err = ctx.Err()
		case !errors.Is(err, unix.EWOULDBLOCK):
		case time.Now().Before(deadline):
			time.Sleep(lockRetryInterval)
			continue
		default:
			err = ErrLocked
		}
		h.Close()
		return nil, wrapPathError("lock", dir, err)
	}
}
