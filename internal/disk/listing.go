package disk

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const listingChunkSize = 32 << 10

// listing is the reusable memory for reading one directory.
type listing struct {
	raw     []byte
	entries []dirent
	names   []byte
	target  [unix.PathMax]byte
	// batch and metadata are used only by readBulkEntries. metadata is keyed by dirent.offset.
	batch    []byte
	metadata map[uint32]Entry
}

// dirent locates one name in listing.raw, where a NUL byte follows it.
type dirent struct {
	prefix   uint64 // the first bytes of the name, which decide most comparisons
	offset   uint32
	length   uint16
	fileType uint8
}

var listingPool = sync.Pool{New: func() any { return new(listing) }}

func (l *listing) reset() {
	l.raw = l.raw[:0]
	l.entries = l.entries[:0]
	clear(l.metadata)
}

// addEntry adds the name at offset in l.raw, unless it is "." or "..".
func (l *listing) addEntry(offset, length int, fileType uint8) {
	name := l.raw[offset : offset+length]
	if string(name) == "." || string(name) == ".." {
		return
	}
	var prefix [8]byte
	copy(prefix[:], name)
	l.entries = append(l.entries, dirent{
		prefix:   binary.BigEndian.Uint64(prefix[:]),
		offset:   uint32(offset),
		length:   uint16(length),
		fileType: fileType,
	})
}

func (l *listing) getName(e dirent) []byte { return l.raw[e.offset : e.offset+uint32(e.length)] }

// getCName returns the name with its NUL, ready for a system call.
func (l *listing) getCName(e dirent) []byte { return l.raw[e.offset : e.offset+uint32(e.length)+1] }

// measureEntries returns the number of directories, and the total length of the other entries' names.
func (l *listing) measureEntries() (dirCount, nameBytes int) {
	for _, e := range l.entries {
		if e.fileType == unix.DT_DIR {
			dirCount++
		} else {
			nameBytes += int(e.length)
		}
	}
	return dirCount, nameBytes
}

func (l *listing) sortEntries() {
	slices.SortFunc(l.entries, func(a, b dirent) int {
		switch {
		case a.prefix < b.prefix:
			return -1
		case a.prefix > b.prefix:
			return 1
		}
		return bytes.Compare(l.getName(a), l.getName(b))
	})
}
