package disk

// Layout describes the physical location of a file's data.
type Layout struct {
	// Key is equal for files that occupy exactly the same blocks, and zero for a
	// file that shares none.
	Key uint64
	// StartOffset is the offset on the device of its first block.
	StartOffset uint64
	// SharedBytes counts the bytes that another file or a snapshot also holds.
	SharedBytes int64
	// ReservedBytes counts the allocated bytes that hold no data, which sharing cannot free.
	ReservedBytes int64
	// EncodedBytes is the uncompressed length of the extents that are encoded on disk.
	EncodedBytes int64
	// CloneCount is the number of files that share all of these blocks, or zero if it is unknown.
	CloneCount uint32
	// IsSnapshotOnly is set if SharedBytes is known to be shared with no other file, which only APFS reports.
	IsSnapshotOnly bool
	// Inline marks a file kept inside the metadata, which cannot be shared.
	Inline bool
	// IsDelayed is set if some data has not been written back, and so has no blocks yet.
	IsDelayed bool
	// Encoded marks a file that is compressed or encrypted on disk.
	Encoded bool
}

// extent has the layout of Linux's struct fiemap_extent.
type extent struct {
	logical, physical, length uint64
	_                         [2]uint64
	flags                     uint32
	_                         [3]uint32
}

const (
	extentLast      = 0x1
	extentUnknown   = 0x2 // set with delayed allocation, where physical is 0
	extentEncoded   = 0x8
	extentInline    = 0x200
	extentUnwritten = 0x800
	extentShared    = 0x2000
)

// layoutBuilder folds extents into a Layout. The key depends only on the physical
// offset of each byte, not on how the filesystem splits ranges into extents.
type layoutBuilder struct {
	layout       Layout
	size         uint64
	writtenBytes int64
	previous     extent
}

func (b *layoutBuilder) addExtent(e *extent) {
	b.layout.Inline = b.layout.Inline || e.flags&extentInline != 0
	b.layout.IsDelayed = b.layout.IsDelayed || e.flags&extentUnknown != 0
	b.layout.Encoded = b.layout.Encoded || e.flags&extentEncoded != 0
	if e.flags&(extentUnwritten|extentInline) != 0 || e.logical >= b.size {
		return
	}
	if b.writtenBytes == 0 {
		b.layout.StartOffset = e.physical
	}
	b.writtenBytes += int64(e.length)
	if e.flags&extentShared != 0 && e.flags&extentUnknown == 0 {
		b.layout.SharedBytes += int64(e.length)
	}
	// An encoded extent reports its start on disk but its length in the file.
	contiguousOffset := b.previous.physical + b.previous.length
	if e.flags&extentEncoded != 0 {
		contiguousOffset = b.previous.physical
		b.layout.EncodedBytes += int64(e.length)
	}
	if b.previous.length == 0 || e.logical != b.previous.logical+b.previous.length || e.physical != contiguousOffset {
		b.layout.Key = MixHash(MixHash(b.layout.Key, e.logical), e.physical)
	}
	b.previous = *e
}

func (b *layoutBuilder) buildLayout(allocatedBytes int64) Layout {
	b.layout.ReservedBytes = max(0, allocatedBytes-b.writtenBytes)
	if b.layout.SharedBytes == 0 {
		b.layout.Key = 0
	}
	return b.layout
}

// MixHash folds value into the hash state, in an order-dependent way.
func MixHash(state, value uint64) uint64 {
	state = (state ^ value + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return state ^ state>>31
}
