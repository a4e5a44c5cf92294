package disk

import (
	"context"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

var (
	errMountPoint   = errors.New("another filesystem is mounted here")
	errMountUnknown = errors.New("this kernel cannot distinguish mount points from directories; Linux 5.8 or later is required")
)

type removeNode struct {
	parent *removeNode
	name   string // the absolute path, for a root
	fd     int
	dev    uint64
}

func (n *removeNode) getParentFD() int {
	if n.parent == nil {
		return unix.AT_FDCWD
	}
	return n.parent.fd
}

func (n *removeNode) getPath() string {
	if n.parent == nil {
		return n.name
	}
	return filepath.Join(n.parent.getPath(), n.name)
}

// RemoveTree deletes each path and everything below it. Unlike os.RemoveAll
// it crosses no mount. It follows no symlink, makes only directories writable,
// and continues after errors, returning the first. A missing path is not an error.
func RemoveTree(ctx context.Context, paths ...string) error {
	var firstErr firstError
	recordError := func(n *removeNode, name string, err error) {
		if err != nil && !isNotExist(err) {
			firstErr.record(wrapPathError("delete", filepath.Join(n.getPath(), name), err))
		}
	}
	roots := make([]*removeNode, len(paths))
	for i, path := range paths {
		roots[i] = &removeNode{name: path}
	}
	enterDir := func(n *removeNode) (children []*removeNode) {
		recordError(n, "", n.openOrUnlink())
		if n.fd < 0 {
			return nil
		}
		l := listingPool.Get().(*listing)
		defer listingPool.Put(l)
		recordError(n, "", l.readEntries(n.fd))
		for _, e := range l.entries {
			name := string(l.getName(e))
			if e.fileType == unix.DT_DIR || e.fileType == unix.DT_UNKNOWN {
				children = append(children, &removeNode{parent: n, name: name})
			} else if ctx.Err() == nil {
				recordError(n, name, unix.Unlinkat(n.fd, name, 0))
			}
		}
		return children
	}
	leaveDir := func(n *removeNode) {
		if n.fd >= 0 {
			closeFD(n.fd)
			recordError(n, "", unix.Unlinkat(n.getParentFD(), n.name, unix.AT_REMOVEDIR))
		}
	}
	traverse(ctx, WriterCount(), roots, enterDir, leaveDir)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return firstErr.err
}

// openOrUnlink opens the node if it is a directory that may be emptied, and
// unlinks it if it is not a directory. Otherwise fd stays negative.
func (n *removeNode) openOrUnlink() error {
	n.fd = -1
	name := append([]byte(n.name), 0)
	var info Info
	if err := statAt(n.getParentFD(), name, &info); err != nil {
		return err
	}
	if !info.IsDir() {
		return unix.Unlinkat(n.getParentFD(), n.name, 0)
	}
	if err := n.checkNotMount(&info); err != nil {
		return err
	}
	// Deleting an empty directory requires no permission on it, so this works where chmod would fail.
	if info.Has(OtherOwner) && unix.Unlinkat(n.getParentFD(), n.name, unix.AT_REMOVEDIR) == nil {
		return nil
	}
	if info.Perm()&0o700 != 0o700 {
		if err := unix.Fchmodat(n.getParentFD(), n.name, info.Perm()|0o700, 0); err != nil {
			return err
		}
	}
	fd, err := openAt(n.getParentFD(), name, openDirFlags, 0)
	if err != nil {
		return err
	}
	// Check the open descriptor too: a filesystem may have been mounted since the stat.
	err = statFD(fd, &info)
	if err == nil {
		err = n.checkNotMount(&info)
	}
	if err != nil {
		closeFD(fd)
		return err
	}
	n.fd = fd
	n.dev = info.Dev
	return nil
}

func (n *removeNode) checkNotMount(info *Info) error {
	switch {
	case info.Has(Mount), n.parent != nil && info.Dev != n.parent.dev:
		return errMountPoint
	case info.Has(MountUnknown):
		return errMountUnknown
	}
	return nil
}
