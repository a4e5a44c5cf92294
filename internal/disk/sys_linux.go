package disk

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const noAccessTime = unix.O_NOATIME

// statAt and openAt take names that end in NUL. The wrappers in x/sys copy
// each name to the heap, which a walk would pay for once per file.
func statAt(dir int, name []byte, info *Info) error {
	return statx(dir, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, info)
}

func statFD(fd int, info *Info) error { return statx(fd, []byte{0}, unix.AT_EMPTY_PATH, info) }

func statx(dir int, name []byte, flags int, info *Info) error {
	var st unix.Statx_t
	errno := unix.EINTR
	for errno == unix.EINTR {
		_, _, errno = unix.Syscall6(unix.SYS_STATX, uintptr(dir), uintptr(unsafe.Pointer(&name[0])), uintptr(flags),
			unix.STATX_BASIC_STATS|unix.STATX_MNT_ID, uintptr(unsafe.Pointer(&st)), 0)
	}
	if errno != 0 {
		return errno
	}
	*info = Info{
		Dev:     unix.Mkdev(st.Dev_major, st.Dev_minor),
		MountID: st.Mnt_id,
		Ino:     st.Ino,
		Size:    int64(st.Size),
		Mtime:   toNanoseconds(st.Mtime.Sec, int64(st.Mtime.Nsec)),
		Ctime:   toNanoseconds(st.Ctime.Sec, int64(st.Ctime.Nsec)),
		mode:    st.Mode,
	}
	info.setBlockCount(st.Blocks)
	info.setCommonFields(uint64(st.Nlink), st.Uid, st.Gid)
	if st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		info.Flags |= Mount
	} else if st.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		info.Flags |= MountUnknown
	}
	return nil
}

func openAt(dir int, name []byte, flags int, perm uint32) (int, error) {
	for {
		fd, _, errno := unix.Syscall6(unix.SYS_OPENAT, uintptr(dir), uintptr(unsafe.Pointer(&name[0])), uintptr(flags), uintptr(perm), 0, 0)
		if errno == 0 {
			return int(fd), nil
		} else if errno != unix.EINTR {
			return -1, errno
		}
	}
}

func renameNoReplace(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}

func renameExchange(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_EXCHANGE)
}

func cloneAt(source Handle, dir int, name string, perm uint32) (Handle, error) {
	fd, err := openAt(dir, append([]byte(name), 0), createFileFlags, perm)
	if err != nil {
		return -1, err
	}
	if err := unix.IoctlFileClone(fd, int(source)); err != nil {
		closeFD(fd)
		return -1, err
	}
	return Handle(fd), nil
}

// fiemap has the layout of struct fiemap followed by an array of 16 extents.
type fiemap struct {
	start, length                   uint64
	flags, mappedCount, capacity, _ uint32
	extents                         [16]extent
}

const (
	ioctlFiemap = 0xc020660b
	fiemapSync  = 1
)

// ReadLayout returns the physical layout of the open file.
func (h Handle) ReadLayout(e *Entry) (Layout, error) { return h.readExtents(e, 0) }

func (h Handle) readExtents(e *Entry, flags uint32) (Layout, error) {
	builder := layoutBuilder{size: uint64(e.Size)}
	request := fiemap{flags: flags}
	for request.start < builder.size {
		request.length = builder.size - request.start
		request.capacity = uint32(len(request.extents))
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(h), ioctlFiemap, uintptr(unsafe.Pointer(&request))); errno != 0 {
			return Layout{}, errno
		}
		for i := range request.mappedCount {
			// Blocks count as unwritten until writeback completes, so only a sync shows whether they hold data.
			if request.extents[i].flags&extentUnwritten != 0 && flags == 0 {
				return h.readExtents(e, fiemapSync)
			}
			builder.addExtent(&request.extents[i])
		}
		if request.mappedCount < request.capacity {
			break
		}
		last := &request.extents[request.mappedCount-1]
		if last.flags&extentLast != 0 {
			break
		}
		request.start = last.logical + last.length
	}
	return builder.buildLayout(e.GetAllocatedBytes()), nil
}

// Dedupe has the kernel compare a range of each destination with source, under
// lock, and share it if equal. It sets one result for each destination.
func Dedupe(source Handle, dests []Handle, offset, length int64, results []error) {
	request := unix.FileDedupeRange{
		Src_offset: uint64(offset),
		Src_length: uint64(length),
		Info:       make([]unix.FileDedupeRangeInfo, len(dests)),
	}
	for i, dest := range dests {
		request.Info[i] = unix.FileDedupeRangeInfo{Dest_fd: int64(dest), Dest_offset: uint64(offset)}
	}
	err := unix.IoctlFileDedupeRange(int(source), &request)
	for i, info := range request.Info {
		switch {
		case err != nil:
			results[i] = err
		case info.Status == unix.FILE_DEDUPE_RANGE_DIFFERS:
			results[i] = ErrDiffers
		case info.Status < 0:
			results[i] = unix.Errno(-info.Status)
		default:
			results[i] = nil
		}
	}
}

// ProbeSharing detects sharing support, without writing, using a non-empty file that
// the user owns. It asks to dedupe the file onto itself: only a filesystem
// that implements the call rejects the overlapping ranges with EINVAL.
func ProbeSharing(path string) Sharing {
	h, err := Open(path)
	if err != nil {
		return SharingUnknown
	}
	defer h.Close()
	info, err := h.Stat()
	if err != nil || info.Size == 0 {
		return SharingUnknown
	}
	request := unix.FileDedupeRange{Src_length: uint64(min(info.Size, 1<<20)), Info: []unix.FileDedupeRangeInfo{{Dest_fd: int64(h)}}}
	err = unix.IoctlFileDedupeRange(int(h), &request)
	switch {
	case errors.Is(err, unix.EOPNOTSUPP), errors.Is(err, unix.ENOTTY):
		return SharingNone
	case err == nil && request.Info[0].Status == -int32(unix.EINVAL):
		if SimulatesMacOS {
			return SharingClone
		}
		return SharingDedupe
	case err == nil && request.Info[0].Status == -int32(unix.EOPNOTSUPP):
		// Filesystems that clone but cannot dedupe (ZFS, NFS) have no extent map either.
		if _, err := h.ReadLayout(&info.Entry); err == nil {
			return SharingNone
		}
	}
	return SharingUnknown
}

// readAllocationGroupSize reads struct xfs_fsop_geom_v1, which starts with the size of a block, that of
// a realtime extent, and the blocks in an allocation group.
func (h Handle) readAllocationGroupSize() AllocationGroupSize {
	const ioctlXFSGeometry = 0x80705864
	var stat unix.Statfs_t
	var geometry [28]uint32
	if unix.Fstatfs(int(h), &stat) == nil && uint32(stat.Type) == unix.XFS_SUPER_MAGIC {
		// On failure geometry stays zero, which means no allocation groups.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(h), ioctlXFSGeometry, uintptr(unsafe.Pointer(&geometry)))
	}
	return AllocationGroupSize(geometry[0]) * AllocationGroupSize(geometry[2])
}

// Prefetch starts reading a range in the background. The kernel's own compare
// does no read-ahead.
func (h Handle) Prefetch(offset, length int64) {
	_ = unix.Fadvise(int(h), offset, length, unix.FADV_WILLNEED) // advisory, so failure is harmless
}

func getFilesystemType(stat *unix.Statfs_t) string {
	names := map[uint32]string{
		unix.EXT4_SUPER_MAGIC: "ext4", unix.XFS_SUPER_MAGIC: "xfs", unix.BTRFS_SUPER_MAGIC: "btrfs",
		unix.TMPFS_MAGIC: "tmpfs", unix.OVERLAYFS_SUPER_MAGIC: "overlay", unix.NFS_SUPER_MAGIC: "nfs",
		unix.F2FS_SUPER_MAGIC: "f2fs", unix.FUSE_SUPER_MAGIC: "fuse", unix.V9FS_MAGIC: "9p",
		unix.BCACHEFS_SUPER_MAGIC: "bcachefs", 0x2fc12fc1: "zfs",
	}
	if name, known := names[uint32(stat.Type)]; known {
		return name
	}
	return fmt.Sprintf("%#x", stat.Type)
}

// getPoolID ignores the device number on btrfs, where each subvolume has its own.
// The first word of the filesystem's id is the same for all of them.
func getPoolID(stat *unix.Statfs_t, dev uint64) uint64 {
	if uint32(stat.Type) == unix.BTRFS_SUPER_MAGIC {
		return 1<<63 | uint64(uint32(stat.Fsid.Val[0]))
	}
	return dev
}

func syncFilesystemFD(fd int) { _ = unix.Syncfs(fd) }

func copyFileFlags(_, _ Handle) error { return nil }

func disableDatalessDownloads() {}
