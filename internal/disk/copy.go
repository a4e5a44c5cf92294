package disk

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Copier copies walked files, keeping modes and modification times. It uses
// reflinks until the filesystem rejects one as unsupported. The zero value copies everything.
type Copier struct {
	// SkipDir and SkipFile, if set, exclude entries.
	SkipDir  func(*Dir) bool
	SkipFile func(File) bool
	// ShouldLink, if set, selects files to hard link instead of copying.
	ShouldLink func(File) bool
	// Retarget, if set, returns the target for the copy of a symlink.
	Retarget func(File) string
	// AdjustMtime, if set, maps a source's mtime to the mtime of its copy.
	AdjustMtime func(mtime int64) int64

	isCloneDisabled atomic.Bool
	writtenBytes    atomic.Int64
}

// WrittenBytes returns the bytes allocated for files that were not reflinked.
func (c *Copier) WrittenBytes() int64 { return c.writtenBytes.Load() }

func (c *Copier) getCopyMtime(e *Entry) int64 {
	if c.AdjustMtime == nil {
		return e.Mtime
	}
	return c.AdjustMtime(e.Mtime)
}

type copyNode struct {
	dir      *Dir
	parent   *copyNode
	sourceFD int
	destFD   int
}

// CopyTree copies source to dest, which must not exist. After an error, part of
// the copy is left for the caller to delete.
func (c *Copier) CopyTree(ctx context.Context, source *Dir, dest string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	abortCopy := func(path string, err error) { cancel(wrapPathError("copy", path, err)) }
	locateNode := func(n *copyNode) (sourceDir int, sourceName string, destDir int, destName string) {
		if n.parent == nil {
			return unix.AT_FDCWD, n.dir.Path(), unix.AT_FDCWD, dest
		}
		return n.parent.sourceFD, n.dir.Name, n.parent.destFD, n.dir.Name
	}
	enterDir := func(n *copyNode) (children []*copyNode) {
		if err := n.openDirs(locateNode(n)); err != nil {
			abortCopy(n.dir.Path(), err)
			return nil
		}
		for file := range n.dir.Files() {
			if c.SkipFile != nil && c.SkipFile(file) {
				continue
			}
			if err := c.copyAt(file, n.sourceFD, file.Name(), n.destFD, file.Name()); err != nil {
				abortCopy(file.Path(), err)
				return nil
			}
		}
		for _, child := range n.dir.Dirs {
			if c.SkipDir == nil || !c.SkipDir(child) {
				children = append(children, &copyNode{dir: child, parent: n})
			}
		}
		return children
	}
	leaveDir := func(n *copyNode) {
		defer closeFD(n.sourceFD)
		defer closeFD(n.destFD)
		_, _, destDir, destName := locateNode(n)
		chmodErr := unix.Fchmod(n.destFD, n.dir.Perm())
		mtimeErr := setMtimeAt(destDir, destName, c.getCopyMtime(&n.dir.Entry))
		if err := errors.Join(chmodErr, mtimeErr); err != nil {
			abortCopy(n.dir.Path(), err)
		}
	}
	traverse(ctx, WriterCount(), []*copyNode{{dir: source}}, enterDir, leaveDir)
	return context.Cause(ctx)
}

// openDirs opens the source directory, then creates and opens the destination.
func (n *copyNode) openDirs(sourceDir int, sourceName string, destDir int, destName string) (err error) {
	n.sourceFD = -1
	n.destFD = -1
	if n.dir.Err != nil {
		return n.dir.Err
	}
	if !n.dir.WasEntered() {
		return errors.New("source directory is a mount point, another worktree or a cloud placeholder")
	}
	n.sourceFD, err = openAt(sourceDir, append([]byte(sourceName), 0), openDirFlags, 0)
	if err != nil {
		return err
	}
	if err := unix.Mkdirat(destDir, destName, 0o700); err != nil {
		return err
	}
	n.destFD, err = openAt(destDir, append([]byte(destName), 0), openDirFlags, 0)
	return err
}

// CopyFile copies one file or symlink to dest, which must not exist.
func (c *Copier) CopyFile(file File, dest string) error {
	err := withPathsAt(file.Path(), dest, func(fromDir int, from string, toDir int, to string) error {
		return c.copyAt(file, fromDir, from, toDir, to)
	})
	return wrapPathError("copy", file.Path(), err)
}

// copyAt skips sockets, FIFOs and devices, which hold no data.
func (c *Copier) copyAt(file File, fromDir int, from string, toDir int, to string) (err error) {
	switch {
	case file.IsSymlink() && c.Retarget != nil:
		err = unix.Symlinkat(c.Retarget(file), toDir, to)
	case file.IsSymlink():
		err = unix.Symlinkat(file.Target(), toDir, to)
	case file.IsReadable() && c.ShouldLink != nil && c.ShouldLink(file):
		return unix.Linkat(fromDir, from, toDir, to, 0)
	case file.IsReadable():
		err = c.copyContent(file, fromDir, from, toDir, to)
	case file.IsRegular():
		return errors.New("source file is a mount point or a cloud placeholder")
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return setMtimeAt(toDir, to, c.getCopyMtime(file.Entry))
}

func (c *Copier) copyContent(file File, fromDir int, from string, toDir int, to string) error {
	fd, err := openAt(fromDir, append([]byte(from), 0), openFileFlags, 0)
	if err != nil {
		return err
	}
	source := Handle(fd)
	defer source.Close()
	createPerm := file.Perm() & 0o777
	dest, err := c.cloneOrWrite(source, file, toDir, to, createPerm)
	if err != nil {
		return err
	}
	defer dest.Close()
	if createPerm&^Umask != file.Perm() {
		return unix.Fchmod(int(dest), file.Perm())
	}
	return nil
}

func (c *Copier) cloneOrWrite(source Handle, file File, dir int, name string, perm uint32) (Handle, error) {
	if !c.isCloneDisabled.Load() && file.Size > 0 {
		dest, err := cloneAt(source, dir, name, perm)
		if !isCloneUnsupported(err) {
			return dest, err
		}
		c.isCloneDisabled.Store(true)
		if err := unix.Unlinkat(dir, name, 0); err != nil && !isNotExist(err) {
			return -1, err
		}
	}
	fd, err := openAt(dir, append([]byte(name), 0), createFileFlags, perm)
	if err != nil {
		return -1, err
	}
	if err := source.CopyTo(Handle(fd), file.Size); err != nil {
		closeFD(fd)
		return -1, err
	}
	c.writtenBytes.Add(file.GetAllocatedBytes())
	return Handle(fd), nil
}

// Umask is read once, before any goroutine can create a file.
var Umask = func() uint32 {
	mask := unix.Umask(0)
	unix.Umask(mask)
	return uint32(mask)
}()
