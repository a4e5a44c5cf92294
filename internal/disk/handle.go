package disk

import (
	"errors"
	"io"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	openDirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	// O_NONBLOCK keeps a file that became a FIFO since the walk from blocking the open.
	openFileFlags   = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC
	createFileFlags = unix.O_RDWR | unix.O_CREAT | unix.O_EXCL | unix.O_NOFOLLOW | unix.O_CLOEXEC
	// maxPathLength is below PATH_MAX on every platform.
	maxPathLength = 1000
)

// Handle is an open file. Unlike os.File it costs one system call to open
// and one to close, which matters at a quarter of a million files.
type Handle int

// Open opens path for reading, without following a final symlink.
func Open(path string) (Handle, error) { return openPath(path, openFileFlags) }

// Open opens the file for reading, without updating its atime if the user owns it.
func (f File) Open() (Handle, error) {
	flags := openFileFlags
	if !f.Has(OtherOwner) {
		flags |= noAccessTime
	}
	var buffer [256]byte
	path := append(f.Dir.appendPrefix(buffer[:0], nil), f.Name()...)
	if len(path) > maxPathLength {
		return openPath(string(path), flags)
	}
	fd, err := openAt(unix.AT_FDCWD, append(path, 0), flags, 0)
	if err != nil {
		return -1, wrapPathError("open", string(path), err)
	}
	return Handle(fd), nil
}

func openPath(path string, flags int) (Handle, error) {
	fd := -1
	err := withPathAt(path, func(dir int, name string) (err error) {
		fd, err = openAt(dir, append([]byte(name), 0), flags, 0o600)
		return err
	})
	return Handle(fd), wrapPathError("open", path, err)
}

// Close releases the handle.
func (h Handle) Close() { closeFD(int(h)) }

// Stat returns the metadata of the open file.
func (h Handle) Stat() (Info, error) {
	var info Info
	err := statFD(int(h), &info)
	return info, err
}

// Read implements io.Reader.
func (h Handle) Read(buffer []byte) (int, error) {
	n, err := retryOnEINTR(func() (int, error) { return unix.Read(int(h), buffer) })
	if n == 0 && err == nil && len(buffer) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// ReadAt implements io.ReaderAt.
func (h Handle) ReadAt(buffer []byte, offset int64) (int, error) {
	byteCount := 0
	for byteCount < len(buffer) {
		n, err := retryOnEINTR(func() (int, error) { return unix.Pread(int(h), buffer[byteCount:], offset+int64(byteCount)) })
		if err != nil {
			return byteCount, err
		}
		if n == 0 {
			return byteCount, io.EOF
		}
		byteCount += n
	}
	return byteCount, nil
}

// Write implements io.Writer.
func (h Handle) Write(data []byte) (int, error) {
	byteCount := 0
	for byteCount < len(data) {
		n, err := retryOnEINTR(func() (int, error) { return unix.Write(int(h), data[byteCount:]) })
		if err != nil {
			return byteCount, err
		}
		byteCount += n
	}
	return byteCount, nil
}

// OpenFileLimit returns how many files this process may have open.
var OpenFileLimit = sync.OnceValue(func() int {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // 256 is the lowest system default
	return int(min(limit.Cur, 1<<20))
})

// withPathAt calls operation with a directory descriptor and a name that resolve to path,
// so that paths longer than PATH_MAX work.
func withPathAt(path string, operation func(dir int, name string) error) error {
	dir := unix.AT_FDCWD
	defer func() { closeFD(dir) }()
	for len(path) > maxPathLength {
		separatorIndex := strings.LastIndexByte(path[:maxPathLength], '/')
		if separatorIndex <= 0 {
			return unix.ENAMETOOLONG
		}
		next, err := openAt(dir, append([]byte(path[:separatorIndex]), 0), openDirFlags&^unix.O_NOFOLLOW, 0)
		if err != nil {
			return err
		}
		closeFD(dir)
		dir = next
		path = path[separatorIndex+1:]
	}
	return operation(dir, path)
}

// withPathsAt is withPathAt for calls that take two paths.
func withPathsAt(from, to string, operation func(fromDir int, from string, toDir int, to string) error) error {
	return withPathAt(from, func(fromDir int, fromName string) error {
		return withPathAt(to, func(toDir int, toName string) error { return operation(fromDir, fromName, toDir, toName) })
	})
}

func closeFD(fd int) {
	if fd >= 0 {
		_ = unix.Close(fd) // written files are checked by fsync or by comparing
	}
}

func retryOnEINTR(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// isNotExist reports whether err is ENOENT, as for an entry deleted concurrently.
func isNotExist(err error) bool { return errors.Is(err, unix.ENOENT) }

// IsOutOfSpace reports whether err reports that the disk or the user's quota is full.
func IsOutOfSpace(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }
