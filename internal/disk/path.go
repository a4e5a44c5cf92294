package disk

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Rename renames from to to, which must not exist. It never replaces anything.
func Rename(from, to string) error {
	return wrapLinkError("rename", from, to, withPathsAt(from, to, renameNoReplace))
}

// Exchange swaps two names atomically.
func Exchange(a, b string) error {
	return wrapLinkError("exchange", a, b, withPathsAt(a, b, renameExchange))
}

// ExchangeDir is Exchange where either name may be a directory, whose mtime it
// restores because XFS updates it during the exchange.
func ExchangeDir(a, b string) error {
	first, firstErr := Lstat(a)
	second, secondErr := Lstat(b)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return err
	}
	if err := Exchange(a, b); err != nil {
		return err
	}
	// On failure a directory looks recently active, which is safe.
	if first.IsDir() {
		_ = SetMtime(b, first.Mtime)
	}
	if second.IsDir() {
		_ = SetMtime(a, second.Mtime)
	}
	return nil
}

// Link creates to as a hard link to from.
func Link(from, to string) error {
	return wrapLinkError("link", from, to, withPathsAt(from, to, func(fromDir int, from string, toDir int, to string) error {
		return unix.Linkat(fromDir, from, toDir, to, 0)
	}))
}

func wrapLinkError(op, from, to string, err error) error {
	if err == nil {
		return nil
	}
	return &os.LinkError{Op: op, Old: from, New: to, Err: err}
}

// Unlink removes one name of a file.
func Unlink(path string) error {
	return wrapPathError("unlink", path, withPathAt(path, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) }))
}

// SetMtime sets the modification time of path, not following a final symlink.
func SetMtime(path string, mtime int64) error {
	return wrapPathError("set mtime of", path, withPathAt(path, func(dir int, name string) error { return setMtimeAt(dir, name, mtime) }))
}

func setMtimeAt(dir int, name string, mtime int64) error {
	times := [2]unix.Timespec{unix.NsecToTimespec(time.Now().UnixNano()), unix.NsecToTimespec(mtime)}
	return unix.UtimesNanoAt(dir, name, times[:], unix.AT_SYMLINK_NOFOLLOW)
}

// PreserveMtime runs change and then restores the mtime of dir, so that
// the change does not count as user activity.
func PreserveMtime(dir string, change func() error) error {
	before, err := Lstat(dir)
	if err != nil {
		return err
	}
	// In another user's directory this fails. It then looks recently active, which is safe.
	defer func() { _ = SetMtime(dir, before.Mtime) }()
	return change()
}

// Sync makes a file's content, or a directory's list of names, durable.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// WriteDurably creates path, mode 0600, and returns once it would survive a
// power failure. The file appears atomically.
func WriteDurably(path string, data []byte) error {
	temporaryPath := path + ".partial"
	if err := os.WriteFile(temporaryPath, data, 0o600); err != nil {
		return err
	}
	if err := Sync(temporaryPath); err != nil {
		return err
	}
	if err := os.Rename(temporaryPath, path); err != nil {
		return err
	}
	return Sync(filepath.Dir(path))
}

// IsAbsentOrEmpty reports whether nothing, or only an empty directory, is at path.
func IsAbsentOrEmpty(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0 || !Exists(path)
}

// IsWithin reports whether the clean path is dir or lies below it.
func IsWithin(path, dir string) bool {
	return len(path) >= len(dir) && path[:len(dir)] == dir && (len(path) == len(dir) || path[len(dir)] == '/' || dir == "/")
}

// ResolvePath returns the absolute path with every symlink resolved as far as the
// path exists.
func ResolvePath(path string) string {
	if !filepath.IsAbs(path) {
		cwd, _ := os.Getwd() // without one, the path stays relative and is then not found
		path = cwd + "/" + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	return filepath.Join(ResolvePath(filepath.Dir(path)), filepath.Base(path))
}

// PathResolver is ResolvePath for many absolute paths with common ancestors, each of
// which it examines once. It is not safe for concurrent use.
type PathResolver map[string]string

// ResolvePath returns what the function ResolvePath returns for path.
func (r PathResolver) ResolvePath(path string) string {
	parent, name := filepath.Split(path)
	if info, err := Lstat(path); err != nil || info.IsSymlink() || len(parent) <= len("/") {
		return ResolvePath(path)
	}
	if r[parent] == "" {
		r[parent] = r.ResolvePath(strings.TrimSuffix(parent, "/"))
	}
	return filepath.Join(r[parent], name)
}

// MakeFIFO creates a named pipe.
func MakeFIFO(path string) error { return wrapPathError("create", path, unix.Mkfifo(path, 0o600)) }

// SetPerm sets permission bits as Entry.Perm returns them.
func SetPerm(path string, perm uint32) error {
	return wrapPathError("chmod", path, unix.Chmod(path, perm))
}
