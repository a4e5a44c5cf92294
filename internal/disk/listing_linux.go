package disk

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	direntLengthOffset = int(unsafe.Offsetof(unix.Dirent{}.Reclen))
	direntTypeOffset   = int(unsafe.Offsetof(unix.Dirent{}.Type))
	direntNameOffset   = int(unsafe.Offsetof(unix.Dirent{}.Name))
)

// readEntries lists the open directory fd, without "." and "..".
func (l *listing) readEntries(fd int) error {
	l.reset()
	for {
		start := len(l.raw)
		if cap(l.raw)-start < listingChunkSize {
			l.raw = slices.Grow(l.raw, start+2*listingChunkSize) // append would grow it in small steps
		}
		n, err := retryOnEINTR(func() (int, error) { return unix.ReadDirent(fd, l.raw[start:start+listingChunkSize]) })
		if err != nil || n == 0 {
			return err
		}
		l.raw = l.raw[:start+n]
		for offset := start; offset < len(l.raw); offset += int(binary.NativeEndian.Uint16(l.raw[offset+direntLengthOffset:])) {
			nameOffset := offset + direntNameOffset
			l.addEntry(nameOffset, bytes.IndexByte(l.raw[nameOffset:], 0), l.raw[offset+direntTypeOffset])
		}
	}
}

// readEntriesWithMetadata is readEntries, since Linux returns no metadata with a listing.
func (l *listing) readEntriesWithMetadata(fd int) error { return l.readEntries(fd) }
