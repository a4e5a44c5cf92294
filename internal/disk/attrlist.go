package disk

import (
	"bytes"
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// This file parses the replies of getattrlist(2) and getattrlistbulk(2). Only macOS
// calls it; it has no build constraint so that it is tested on every platform.

// The attribute bits of <sys/attr.h>. A reply has the returned masks and the error
// first, and then each group of attributes in the order of its bits.
const (
	attrName          = 0x1
	attrObjectType    = 0x8
	attrMtime         = 0x400
	attrCtime         = 0x800
	attrOwnerID       = 0x8000
	attrAccessMask    = 0x20000
	attrFlags         = 0x40000
	attrFileID        = 0x2000000
	attrError         = 0x20000000
	attrReturnedMasks = 0x80000000

	attrLinkCount      = 0x1
	attrAllocationSize = 0x4
	attrDataLength     = 0x200

	attrPrivateSize   = 0x8
	attrCloneID       = 0x100
	attrExtendedFlags = 0x200
	attrCloneCount    = 0x1000

	nameAttributes   = attrReturnedMasks | attrName | attrObjectType
	commonAttributes = nameAttributes | attrMtime | attrCtime | attrOwnerID | attrAccessMask | attrFlags | attrFileID
	fileAttributes   = attrLinkCount | attrAllocationSize | attrDataLength
)

// The values of attrObjectType, attrFlags and attrExtendedFlags.
const (
	objectTypeRegular   = 1
	objectTypeDirectory = 2
	objectTypeSymlink   = 5
	flagCompressed      = 0x20
	flagDataless        = 0x40000000
	flagMayShareBlocks  = 0x1
)

var (
	errNoCloneInfo      = errors.New("the filesystem does not report clone attributes")
	errInvalidBulkReply = errors.New("invalid reply from getattrlistbulk")
)

// attrRecord is a cursor in the attributes of one file. A read past the end returns zero and sets isTruncated.
type attrRecord struct {
	data        []byte
	offset      int
	isTruncated bool

	commonMask, fileMask, extendedMask uint32
}

// newAttrRecord reads the length and the returned masks of the record at the start of reply.
func newAttrRecord(reply []byte) attrRecord {
	record := attrRecord{data: reply}
	if length := record.readUint32(); uint64(length) <= uint64(len(reply)) {
		record.data = reply[:length]
	} else {
		record.isTruncated = true
	}
	record.commonMask = record.readUint32()
	record.offset += 8 // the masks of the volume and directory attributes
	record.fileMask = record.readUint32()
	record.extendedMask = record.readUint32()
	return record
}

func (r *attrRecord) readUint32() uint32 {
	r.offset += 4
	if r.offset > len(r.data) {
		r.isTruncated = true
		return 0
	}
	return binary.LittleEndian.Uint32(r.data[r.offset-4:])
}

func (r *attrRecord) readUint64() uint64 {
	low := r.readUint32()
	return uint64(r.readUint32())<<32 | uint64(low)
}

func (r *attrRecord) readTime() int64 {
	seconds := int64(r.readUint64())
	return toNanoseconds(seconds, int64(r.readUint64()))
}

// parseCloneAttributes reads the reply to a request for the private size, the clone id, the
// extended flags and the clone count. Older versions of macOS omit the last two.
func parseCloneAttributes(reply []byte, allocatedBytes int64) (Layout, error) {
	const requiredMask = attrPrivateSize | attrCloneID
	record := newAttrRecord(reply)
	privateBytes := int64(record.readUint64())
	layout := Layout{Key: MixHash(0, record.readUint64()), SharedBytes: allocatedBytes - privateBytes}
	if record.extendedMask&attrExtendedFlags != 0 {
		layout.IsSnapshotOnly = record.readUint64()&flagMayShareBlocks == 0
	}
	if record.extendedMask&attrCloneCount != 0 {
		layout.CloneCount = record.readUint32()
	}
	if record.isTruncated || record.extendedMask&requiredMask != requiredMask || privateBytes < 0 {
		return Layout{}, errNoCloneInfo
	}
	if privateBytes >= allocatedBytes {
		return Layout{}, nil
	}
	return layout, nil
}

// readBulkEntries lists a directory through readBatch, which fills a buffer as
// getattrlistbulk does and returns the number of records in it.
func (l *listing) readBulkEntries(readBatch func(buffer []byte) (int, error)) error {
	l.reset()
	if l.batch == nil {
		l.batch = make([]byte, listingChunkSize)
		l.metadata = map[uint32]Entry{}
	}
	for {
		recordCount, err := retryOnEINTR(func() (int, error) { return readBatch(l.batch) })
		if err != nil || recordCount == 0 {
			return err
		}
		remainder := l.batch
		for range recordCount {
			record := newAttrRecord(remainder)
			if err := l.addBulkRecord(&record); err != nil {
				return err
			}
			remainder = remainder[len(record.data):]
		}
	}
}

// addBulkRecord adds the name of record. It adds the metadata only if that is certain to equal
// the result of stat, which the walk calls for every other entry and which also reports its error.
func (l *listing) addBulkRecord(record *attrRecord) error {
	hasError := record.commonMask&attrError != 0 && record.readUint32() != 0
	name := record.readName()
	var objectType uint32
	if record.commonMask&(attrObjectType|(attrObjectType-1)) == attrName|attrObjectType {
		objectType = record.readUint32()
	}
	if name == nil || record.isTruncated {
		return errInvalidBulkReply
	}
	offset := len(l.raw)
	l.raw = append(append(l.raw, name...), 0)
	fileType := uint8(unix.DT_UNKNOWN)
	switch objectType {
	case objectTypeRegular:
		fileType = unix.DT_REG
	case objectTypeDirectory:
		fileType = unix.DT_DIR
	case objectTypeSymlink:
		fileType = unix.DT_LNK
	}
	l.addEntry(offset, len(name), fileType)
	isComplete := record.commonMask&^attrError == commonAttributes && record.fileMask == fileAttributes
	if !hasError && isComplete && objectType == objectTypeRegular {
		if entry, isExact := record.readFileEntry(); isExact {
			l.metadata[uint32(offset)] = entry
		}
	}
	return nil
}

// readName returns the name without its NUL, or nil if it is absent or is not one path component.
func (r *attrRecord) readName() []byte {
	start := int64(r.offset)
	start += int64(r.readUint32())
	length := int64(r.readUint32())
	if r.commonMask&attrName == 0 || length < 2 || start+length > int64(len(r.data)) || r.data[start+length-1] != 0 {
		return nil
	}
	name := r.data[start : start+length-1]
	if bytes.ContainsAny(name, "/\x00") {
		return nil
	}
	return name
}

// readFileEntry reads the attributes after the object type. The sizes of a
// compressed or dataless file are not exact, because its data is not in its data fork.
func (r *attrRecord) readFileEntry() (entry Entry, isExact bool) {
	var info Info
	info.Mtime = r.readTime()
	info.Ctime = r.readTime()
	uid := r.readUint32()
	info.mode = unix.S_IFREG | uint16(r.readUint32()&0o7777)
	flags := r.readUint32()
	info.Ino = r.readUint64()
	info.setCommonFields(uint64(r.readUint32()), uid, 0)
	allocatedBytes := int64(r.readUint64())
	info.setBlockCount(uint64(allocatedBytes) / statBlockBytes)
	info.Size = int64(r.readUint64())
	return info.Entry, !r.isTruncated && flags&(flagCompressed|flagDataless) == 0 && info.Size >= 0 && allocatedBytes >= 0
}
