package disk

import (
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// readEntries lists the open directory fd, without "." and "..".
func (l *listing) readEntries(fd int) error { return l.readAttributes(fd, nameAttributes, 0) }

// readEntriesWithMetadata also reads the metadata of the regular files, in the same pass.
func (l *listing) readEntriesWithMetadata(fd int) error {
	return l.readAttributes(fd, commonAttributes, fileAttributes)
}

func (l *listing) readAttributes(fd int, commonMask, fileMask uint32) error {
	request := &unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: commonMask | attrError, Fileattr: fileMask}
	return l.readBulkEntries(func(buffer []byte) (int, error) {
		result, _, errno := purego.SyscallN(loadLibSystem().getattrlistbulk,
			uintptr(fd), uintptr(unsafe.Pointer(request)), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0)
		if int32(result) < 0 {
			return 0, unix.Errno(errno)
		}
		return int(int32(result)), nil
	})
}
