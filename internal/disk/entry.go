// Package disk holds every filesystem call that needs more than package os:
// walking, reading extents, sharing, cloning and deleting. The files with a
// platform suffix only wrap system calls; the algorithms are portable.
package disk

import (
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// ID identifies an inode on this machine.
type ID struct{ Dev, Ino uint64 }

// Entry is the metadata that a walk keeps for one file. It holds no pointer, so millions of
// them cost the garbage collector nothing.
type Entry struct {
	Ino   uint64
	Size  int64
	Mtime int64 // nanoseconds since the epoch
	Ctime int64
	// The count of 512-byte blocks has 40 bits, which keeps an Entry at 48 bytes.
	blockCountLow  uint32
	nameOffset     uint32
	nameLength     uint16
	mode           uint16
	LinkCount      uint16 // saturates at 65535
	blockCountHigh uint8
	Flags          Flags
}

const statBlockBytes = 512

// GetAllocatedBytes returns the size of the entry's blocks. It saturates at 512 TiB.
func (e *Entry) GetAllocatedBytes() int64 {
	return (int64(e.blockCountHigh)<<32 | int64(e.blockCountLow)) * statBlockBytes
}

func (e *Entry) setBlockCount(blockCount uint64) {
	blockCount = min(blockCount, 1<<40-1)
	e.blockCountLow = uint32(blockCount)
	e.blockCountHigh = uint8(blockCount >> 32)
}

// Flags is a bit set of an entry's special properties.
type Flags uint8

const (
	// Mount marks the root of another mount, bind mounts included.
	Mount Flags = 1 << iota
	// OtherOwner marks an entry that another user owns.
	OtherOwner
	// Dataless marks a cloud placeholder, which reading would download.
	Dataless
	// Compressed marks a file that macOS keeps in compressed form.
	Compressed
	// Pruned marks a directory that is listed in Walker.Prune.
	Pruned
	// MountUnknown reports that the kernel cannot distinguish a bind mount from a directory.
	MountUnknown
	// Marked is never set by a walk. It is reserved for the caller that owns the tree.
	Marked
	// hasUnusualFile marks a directory with a file for which isUnusual is true.
	hasUnusualFile
)

// Has reports whether any of the given flags is set.
func (e *Entry) Has(f Flags) bool { return e.Flags&f != 0 }

// IsRegular reports whether the entry is a regular file.
func (e *Entry) IsRegular() bool { return e.mode&unix.S_IFMT == unix.S_IFREG }

// IsDir reports whether the entry is a directory.
func (e *Entry) IsDir() bool { return e.mode&unix.S_IFMT == unix.S_IFDIR }

// IsSymlink reports whether the entry is a symbolic link.
func (e *Entry) IsSymlink() bool { return e.mode&unix.S_IFMT == unix.S_IFLNK }

// IsFIFO reports whether the entry is a named pipe.
func (e *Entry) IsFIFO() bool { return e.mode&unix.S_IFMT == unix.S_IFIFO }

// Perm returns the permission bits, with setuid, setgid and sticky.
func (e *Entry) Perm() uint32 { return uint32(e.mode) & 0o7777 }

// IsReadable reports whether the entry is a file whose content can be read
// without leaving its filesystem or starting a download.
func (e *Entry) IsReadable() bool { return e.IsRegular() && !e.Has(Mount|Dataless) }

// isUnusual is false for a symlink or a readable local regular file, if the user owns it.
func (e *Entry) isUnusual() bool {
	return e.Has(Mount|OtherOwner|Dataless) || !e.IsSymlink() && (!e.IsRegular() || e.mode&unix.S_IRUSR == 0)
}

// IsUnchanged reports whether other is the same file with the same content, as
// far as metadata shows. It ignores ctime, which linking and renaming update.
func (e *Entry) IsUnchanged(other *Entry) bool {
	return e.Ino == other.Ino && e.Mtime == other.Mtime && e.mode == other.mode &&
		(e.IsDir() || e.Size == other.Size)
}

// Info is an Entry together with the fields that a walk does not keep for each file.
type Info struct {
	Entry
	Dev      uint64
	MountID  uint64 // zero where the system has none
	UID, GID uint32
}

// ID returns the inode's identity.
func (i *Info) ID() ID { return ID{Dev: i.Dev, Ino: i.Ino} }

// IsOnSameMount reports whether a rename or hard link between the two can work.
func (i *Info) IsOnSameMount(other *Info) bool {
	return i.Dev == other.Dev && i.MountID == other.MountID
}

var effectiveUID = uint32(os.Geteuid())

// setCommonFields sets the fields that are converted identically on every platform.
func (i *Info) setCommonFields(linkCount uint64, uid, gid uint32) {
	i.LinkCount = uint16(min(linkCount, math.MaxUint16))
	i.UID = uid
	i.GID = gid
	if uid != effectiveUID {
		i.Flags |= OtherOwner
	}
}

// Lstat returns the metadata of path without following a final symlink.
func Lstat(path string) (Info, error) {
	var info Info
	err := withPathAt(path, func(dir int, name string) error {
		var buffer [256]byte
		return statAt(dir, append(append(buffer[:0], name...), 0), &info)
	})
	return info, wrapPathError("stat", path, err)
}

// Exists reports whether anything, even a dangling symlink, is at path.
func Exists(path string) bool {
	_, err := Lstat(path)
	return err == nil
}

func wrapPathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// toNanoseconds converts a file timestamp. It saturates, so that a time after the
// year 2262 stays in the future instead of overflowing into the past.
func toNanoseconds(seconds, fraction int64) int64 {
	const limit = math.MaxInt64/int64(1e9) - 1
	return min(max(seconds, -limit), limit)*1e9 + fraction
}
