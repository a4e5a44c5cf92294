package disk

import (
	"crypto/rand"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrDiffers reports that files expected to be equal are not.
var ErrDiffers = errors.New("content differs")

// MaxDestinations is the maximum number of destinations in one Dedupe call.
const MaxDestinations = 127

// Sharing is a filesystem's level of support for sharing blocks between files.
type Sharing uint8

const (
	// SharingUnknown means that support cannot be determined without writing a file.
	SharingUnknown Sharing = iota
	// SharingNone means no reflinks.
	SharingNone
	// SharingClone means that a new file can be made from another's blocks.
	SharingClone
	// SharingDedupe means that the kernel also compares and shares in place.
	SharingDedupe
)

// SupportsReflinks reports whether files are known to be able to share blocks.
func (s Sharing) SupportsReflinks() bool { return s >= SharingClone }

// ProbeByCloning resolves SharingUnknown by cloning a temporary file in dir.
func ProbeByCloning(dir string) (Sharing, error) {
	path := filepath.Join(dir, ".wtjanitor-probe-"+rand.Text())
	source, err := openPath(path, createFileFlags)
	if err != nil {
		return SharingUnknown, err
	}
	defer source.Close()
	defer func() {
		_ = Unlink(path)
		_ = Unlink(path + "-clone")
	}()
	// ZFS clones only blocks that have reached the disk.
	if _, err := source.Write([]byte(rand.Text())); err != nil {
		return SharingUnknown, err
	}
	if err := unix.Fsync(int(source)); err != nil {
		return SharingUnknown, err
	}
	clone, err := Clone(source, path+"-clone")
	if isCloneUnsupported(err) {
		return SharingNone, nil
	}
	if err != nil {
		return SharingUnknown, err
	}
	clone.Close()
	return SharingClone, nil
}

// Clone makes a new file at path from the blocks of source, and opens it.
// After an error an empty file may be left.
func Clone(source Handle, path string) (Handle, error) {
	var clone Handle
	err := withPathAt(path, func(dir int, name string) (err error) {
		clone, err = cloneAt(source, dir, name, 0o600)
		return err
	})
	return clone, wrapPathError("clone", path, err)
}

func isCloneUnsupported(err error) bool {
	for _, errno := range []error{unix.ENOTSUP, unix.EOPNOTSUPP, unix.EXDEV, unix.EINVAL, unix.ENOTTY, unix.ENOSYS} {
		if errors.Is(err, errno) {
			return true
		}
	}
	return false
}
