package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// DirHandle is an open directory. A call on a name inside it resolves one path
// component, however deep the directory is.
type DirHandle struct {
	handle Handle
	path   string
}

// OpenDir opens the directory at path, without following a final symlink.
func OpenDir(path string) (DirHandle, error) {
	handle, err := openPath(path, openDirFlags)
	return DirHandle{handle: handle, path: path}, err
}

// Close releases the directory.
func (d DirHandle) Close() { d.handle.Close() }

// Handle returns the directory's descriptor, which Close releases.
func (d DirHandle) Handle() Handle { return d.handle }

func (d DirHandle) wrapError(operation, name string, err error) error {
	if err == nil {
		return nil
	}
	return wrapPathError(operation, d.path+"/"+name, err)
}

func (d DirHandle) open(name string, flags int, perm uint32) (Handle, error) {
	var buffer [256]byte
	terminatedName := append(append(buffer[:0], name...), 0)
	fd, err := openAt(int(d.handle), terminatedName, flags, perm)
	return Handle(fd), d.wrapError("open", name, err)
}

// OpenFile opens the entry with the name of a walked file for reading, without
// updating its access time where that is permitted.
func (d DirHandle) OpenFile(file File) (Handle, error) {
	if file.Has(OtherOwner) {
		return d.open(file.Name(), openFileFlags, 0)
	}
	return d.open(file.Name(), openFileFlags|noAccessTime, 0)
}

// CreateFile creates a file that must not exist. The umask applies to perm.
func (d DirHandle) CreateFile(name string, perm uint32) (Handle, error) {
	return d.open(name, createFileFlags, perm)
}

// OpenForWriting opens an existing file, without following a symlink.
func (d DirHandle) OpenForWriting(name string) (Handle, error) {
	return d.open(name, createFileFlags&^(unix.O_CREAT|unix.O_EXCL), 0)
}

// CreateSymlink creates a symlink that must not exist.
func (d DirHandle) CreateSymlink(name, target string) error {
	return d.wrapError("create symlink", name, unix.Symlinkat(target, int(d.handle), name))
}

// SetMtime sets the modification time of name, without following a symlink.
func (d DirHandle) SetMtime(name string, mtime int64) error {
	return d.wrapError("set mtime of", name, setMtimeAt(int(d.handle), name, mtime))
}

// CreateDir creates one directory. Unlike os.Mkdir it accepts paths beyond PATH_MAX.
func CreateDir(path string, perm uint32) error {
	err := withPathAt(path, func(dir int, name string) error { return unix.Mkdirat(dir, name, perm) })
	return wrapPathError("create directory", path, err)
}

// WriteAt implements io.WriterAt.
func (h Handle) WriteAt(data []byte, offset int64) (int, error) {
	writtenBytes := 0
	for writtenBytes < len(data) {
		count, err := retryOnEINTR(func() (int, error) {
			return unix.Pwrite(int(h), data[writtenBytes:], offset+int64(writtenBytes))
		})
		if err != nil {
			return writtenBytes, err
		}
		writtenBytes += count
	}
	return writtenBytes, nil
}

// Truncate sets the size of the open file. Added bytes are a hole.
func (h Handle) Truncate(size int64) error { return unix.Ftruncate(int(h), size) }

// SetPerm sets the permission bits of the open file, as Entry.Perm returns them.
func (h Handle) SetPerm(perm uint32) error { return unix.Fchmod(int(h), perm) }

// FindDataRange returns the first range at or after offset that is not a hole,
// in a file of the given size. Both results equal size if only a hole follows.
func (h Handle) FindDataRange(offset, size int64) (start, end int64, err error) {
	start, err = unix.Seek(int(h), offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, size, nil
	}
	if err != nil {
		// The filesystem does not report holes. Reading them as data is always correct.
		return offset, size, nil //nolint:nilerr // see above
	}
	end, err = unix.Seek(int(h), start, unix.SEEK_HOLE)
	return min(start, size), min(end, size), err
}
