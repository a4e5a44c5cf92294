package disk

import (
	"encoding/binary"
	"errors"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const noAccessTime = 0

// libSystem holds the calls that x/sys does not wrap.
type libSystem struct {
	fgetattrlist func(fd int32, request *unix.Attrlist, reply *byte, size uintptr, options uint32) int32
	setiopolicy  func(kind, scope, policy int32) int32
	fsyncVolume  func(fd, flags int32) int32
	// getattrlistbulk is an address for purego.SyscallN, which also returns errno.
	getattrlistbulk uintptr
}

var loadLibSystem = sync.OnceValue(func() *libSystem {
	library, err := purego.Dlopen("/usr/lib/libSystem.B.dylib", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		panic(err) // every process on macOS has it loaded already
	}
	var calls libSystem
	purego.RegisterLibFunc(&calls.fgetattrlist, library, "fgetattrlist")
	purego.RegisterLibFunc(&calls.setiopolicy, library, "setiopolicy_np")
	purego.RegisterLibFunc(&calls.fsyncVolume, library, "fsync_volume_np")
	calls.getattrlistbulk, err = purego.Dlsym(library, "getattrlistbulk")
	if err != nil {
		panic(err) // it exists since macOS 10.10
	}
	return &calls
})

// disableDatalessDownloads stops this process and its children from making the
// system download dataless files.
var disableDatalessDownloads = sync.OnceFunc(func() {
	const (
		materializeDatalessFiles = 3
		scopeProcess             = 0
		off                      = 1
	)
	loadLibSystem().setiopolicy(materializeDatalessFiles, scopeProcess, off)
})

func trimNUL(name []byte) string { return unsafe.String(&name[0], len(name)-1) }

func statAt(dir int, name []byte, info *Info) error {
	return fillInfo(info, func(st *unix.Stat_t) error { return unix.Fstatat(dir, trimNUL(name), st, unix.AT_SYMLINK_NOFOLLOW) })
}

func statFD(fd int, info *Info) error {
	return fillInfo(info, func(st *unix.Stat_t) error { return unix.Fstat(fd, st) })
}

func fillInfo(info *Info, call func(*unix.Stat_t) error) error {
	var st unix.Stat_t
	if _, err := retryOnEINTR(func() (int, error) { return 0, call(&st) }); err != nil {
		return err
	}
	*info = Info{
		Dev:   uint64(uint32(st.Dev)),
		Ino:   st.Ino,
		Size:  st.Size,
		Mtime: toNanoseconds(st.Mtim.Sec, st.Mtim.Nsec),
		Ctime: toNanoseconds(st.Ctim.Sec, st.Ctim.Nsec),
		mode:  st.Mode,
	}
	info.setBlockCount(uint64(st.Blocks))
	info.setCommonFields(uint64(st.Nlink), st.Uid, st.Gid)
	if st.Flags&unix.SF_DATALESS != 0 {
		info.Flags |= Dataless
	}
	if st.Flags&unix.UF_COMPRESSED != 0 {
		info.Flags |= Compressed
	}
	return nil
}

func openAt(dir int, name []byte, flags int, perm uint32) (int, error) {
	return retryOnEINTR(func() (int, error) { return unix.Openat(dir, trimNUL(name), flags, perm) })
}

func renameNoReplace(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_EXCL)
}

func renameExchange(fromDir int, from string, toDir int, to string) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, unix.RENAME_SWAP)
}

// cloneAt gives the clone the source's mode, ignoring the requested permissions.
func cloneAt(source Handle, dir int, name string, _ uint32) (Handle, error) {
	if err := unix.Fclonefileat(int(source), dir, name, unix.CLONE_NOOWNERCOPY); err != nil {
		return -1, err
	}
	fd, err := openAt(dir, append([]byte(name), 0), openFileFlags, 0)
	return Handle(fd), err
}

func (h Handle) readAttrlist(request unix.Attrlist, options uint32) ([]byte, error) {
	request.Bitmapcount = unix.ATTR_BIT_MAP_COUNT
	reply := make([]byte, 64)
	if loadLibSystem().fgetattrlist(int32(h), &request, &reply[0], uintptr(len(reply)), options) != 0 {
		return nil, errNoCloneInfo
	}
	return reply, nil
}

// ReadLayout returns the physical layout of the open file.
func (h Handle) ReadLayout(e *Entry) (Layout, error) {
	if e.Has(Compressed) {
		// Its bytes are in an attribute, and its private size reads as zero.
		return Layout{Inline: true, Encoded: true}, nil
	}
	request := unix.Attrlist{Commonattr: unix.ATTR_CMN_RETURNED_ATTRS, Forkattr: attrPrivateSize | attrCloneID | attrExtendedFlags | attrCloneCount}
	reply, err := h.readAttrlist(request, unix.FSOPT_ATTR_CMN_EXTENDED)
	if err != nil {
		// A kernel that predates the clone count rejects the whole request.
		request.Forkattr &^= attrCloneCount
		reply, err = h.readAttrlist(request, unix.FSOPT_ATTR_CMN_EXTENDED)
	}
	if err != nil {
		return Layout{}, err
	}
	return parseCloneAttributes(reply, e.GetAllocatedBytes())
}

// Dedupe is never reached on macOS, where ProbeSharing never returns SharingDedupe.
func Dedupe(_ Handle, dests []Handle, _, _ int64, results []error) {
	for i := range dests {
		results[i] = errors.ErrUnsupported
	}
}

// ProbeSharing asks the volume that holds path whether it can clone.
func ProbeSharing(path string) Sharing {
	var stat unix.Statfs_t
	if unix.Statfs(path, &stat) != nil {
		return SharingUnknown
	}
	volume, err := openPath(unix.ByteSliceToString(stat.Mntonname[:]), openDirFlags)
	if err != nil {
		return SharingUnknown
	}
	defer volume.Close()
	reply, err := volume.readAttrlist(unix.Attrlist{Volattr: unix.ATTR_VOL_INFO | unix.ATTR_VOL_CAPABILITIES}, 0)
	if err != nil {
		return SharingUnknown
	}
	// After the length come four capability words; the second is for interfaces.
	const interfacesOffset = 8
	const cloneCapability = 0x10000
	if binary.LittleEndian.Uint32(reply[interfacesOffset:])&cloneCapability != 0 {
		return SharingClone
	}
	return SharingNone
}

// Prefetch does nothing: macOS reads ahead by itself.
func (h Handle) Prefetch(_, _ int64) {}

func (h Handle) readAllocationGroupSize() AllocationGroupSize { return 0 }

func getFilesystemType(stat *unix.Statfs_t) string { return unix.ByteSliceToString(stat.Fstypename[:]) }

func getPoolID(_ *unix.Statfs_t, dev uint64) uint64 { return dev }

// syncFilesystemFD flushes the whole volume. F_FULLFSYNC on a directory flushes no other file.
func syncFilesystemFD(fd int) {
	const (
		syncVolumeFullSync = 0x1
		syncVolumeWait     = 0x2
	)
	loadLibSystem().fsyncVolume(int32(fd), syncVolumeFullSync|syncVolumeWait)
}

func copyFileFlags(dest, original Handle) error {
	var st unix.Stat_t
	if err := unix.Fstat(int(original), &st); err != nil {
		return err
	}
	return unix.Fchflags(int(dest), int(st.Flags))
}
