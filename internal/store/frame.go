package store

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
)

// A pack file is a sequence of frames. A frame is a header, a table of its blobs,
// and those blobs compressed together. Every frame describes itself, so damage
// affects only the frames that it touches, and there is no index file to lose.
const (
	frameMagic = "WTJFRM1\n"

	kindOffset            = 8
	blobCountOffset       = 12
	payloadSizeOffset     = 16
	payloadChecksumOffset = 20
	headerChecksumOffset  = 28
	frameHeaderSize       = 36
	tableEntrySize        = len(ID{}) + 4

	// targetFrameSize is the uncompressed size at which a frame is closed. Small files
	// compress about 15% better together than alone.
	targetFrameSize = 8 << 20
	// maxBlobSize bounds a manifest, the only blob that can exceed targetFrameSize.
	maxBlobSize = 256 << 20
	// maxFrameBlobs bounds the table of a frame of very small blobs.
	maxFrameBlobs = 1 << 16
	// decoderMargin is spare capacity that lets the decoder copy in whole words.
	decoderMargin = 64
)

// frameKind separates manifests from file content, so that listing a tree
// decompresses no content.
type frameKind uint32

const (
	contentFrame frameKind = iota
	manifestFrame
	frameKindCount
)

var errInvalidFrame = errors.New("invalid frame header")

// blobEntry is one row of a frame's table.
type blobEntry struct {
	id   ID
	size uint32
}

// frame locates the compressed payload of one frame in an open pack file.
type frame struct {
	pack            *pack
	kind            frameKind
	offset          int64
	tableSize       int64
	payloadSize     int64
	contentSize     int64
	payloadChecksum uint64

	// isVerified says that the payload matched its checksum in this process.
	isVerified atomic.Bool
}

func (f *frame) getPayloadOffset() int64 { return f.offset + frameHeaderSize + f.tableSize }

func (f *frame) getStoredSize() int64 { return frameHeaderSize + f.tableSize + f.payloadSize }

var getEncoder = sync.OnceValue(func() *zstd.Encoder { return newEncoder(targetFrameSize, countWorkers()) })

// newEncoder requires that windowBytes is a power of two.
func newEncoder(windowBytes, concurrency int) *zstd.Encoder {
	// The options are valid. SHA-256 makes zstd's own checksum redundant.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(concurrency), zstd.WithWindowSize(windowBytes),
		zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	return encoder
}

var getDecoder = sync.OnceValue(func() *zstd.Decoder {
	// The options are constant and valid. The capacity limit stops a damaged frame from growing its buffer.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(countWorkers()), zstd.WithDecodeAllCapLimit(true))
	return decoder
})

// encodeFrame returns the stored form of a frame, reusing buffer.
func encodeFrame(buffer []byte, kind frameKind, blobs []blobEntry, content []byte) []byte {
	encoded := buffer[:0]
	encoded = append(encoded, frameMagic...)
	encoded = append(encoded, make([]byte, frameHeaderSize-len(frameMagic))...)
	for _, blob := range blobs {
		encoded = append(encoded, blob.id[:]...)
		encoded = binary.LittleEndian.AppendUint32(encoded, blob.size)
	}
	payloadOffset := len(encoded)
	encoded = getEncoder().EncodeAll(content, slices.Grow(encoded, len(content)/2))
	payload := encoded[payloadOffset:]
	binary.LittleEndian.PutUint32(encoded[kindOffset:], uint32(kind))
	binary.LittleEndian.PutUint32(encoded[blobCountOffset:], uint32(len(blobs)))
	binary.LittleEndian.PutUint32(encoded[payloadSizeOffset:], uint32(len(payload)))
	binary.LittleEndian.PutUint64(encoded[payloadChecksumOffset:], xxhash.Sum64(payload))
	checksum := computeHeaderChecksum(encoded[:frameHeaderSize], encoded[frameHeaderSize:payloadOffset])
	binary.LittleEndian.PutUint64(encoded[headerChecksumOffset:], checksum)
	return encoded
}

func computeHeaderChecksum(header, table []byte) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	_, _ = digest.Write(header[:headerChecksumOffset]) // a digest never fails
	_, _ = digest.Write(table)
	return digest.Sum64()
}

// readFrameHeader parses the header and table at offset. It does not read the
// payload, which may be truncated.
func readFrameHeader(source io.ReaderAt, offset int64) (*frame, []blobEntry, error) {
	var header [frameHeaderSize]byte
	if _, err := source.ReadAt(header[:], offset); err != nil {
		return nil, nil, err
	}
	kind := frameKind(binary.LittleEndian.Uint32(header[kindOffset:]))
	blobCount := binary.LittleEndian.Uint32(header[blobCountOffset:])
	if string(header[:len(frameMagic)]) != frameMagic || kind >= frameKindCount || blobCount > maxFrameBlobs {
		return nil, nil, errInvalidFrame
	}
	table := make([]byte, int(blobCount)*tableEntrySize)
	if _, err := source.ReadAt(table, offset+frameHeaderSize); err != nil {
		return nil, nil, err
	}
	if computeHeaderChecksum(header[:], table) != binary.LittleEndian.Uint64(header[headerChecksumOffset:]) {
		return nil, nil, errInvalidFrame
	}
	parsed := &frame{
		kind:            kind,
		offset:          offset,
		tableSize:       int64(len(table)),
		payloadSize:     int64(binary.LittleEndian.Uint32(header[payloadSizeOffset:])),
		payloadChecksum: binary.LittleEndian.Uint64(header[payloadChecksumOffset:]),
	}
	blobs := make([]blobEntry, 0, blobCount)
	for row := range slices.Chunk(table, tableEntrySize) {
		blob := blobEntry{id: ID(row), size: binary.LittleEndian.Uint32(row[len(ID{}):])}
		blobs = append(blobs, blob)
		parsed.contentSize += int64(blob.size)
	}
	if parsed.contentSize > maxBlobSize || parsed.payloadSize > 2*maxBlobSize {
		return nil, nil, errInvalidFrame
	}
	return parsed, blobs, nil
}

// readBlobTable reads the table again. The index does not keep it, to save memory.
func (f *frame) readBlobTable() ([]blobEntry, error) {
	_, blobs, err := readFrameHeader(f.pack.file, f.offset)
	return blobs, err
}

// frameBuffers is the reusable memory for reading one frame at a time.
type frameBuffers struct {
	payload []byte
	content []byte
}

var frameBufferPool = sync.Pool{New: func() any { return new(frameBuffers) }}

// growFrameBuffer is slices.Grow, except that a large buffer gets the capacity of a whole
// frame at once. Growing it in steps would leave several times that as garbage.
func growFrameBuffer(buffer []byte, addedBytes int) []byte {
	requiredBytes := len(buffer) + addedBytes
	if requiredBytes <= max(cap(buffer), targetFrameSize/16) {
		return slices.Grow(buffer, addedBytes)
	}
	return append(make([]byte, 0, max(requiredBytes, targetFrameSize+decoderMargin)), buffer...)
}

// readPayload returns as much of the compressed payload as can be read.
func (f *frame) readPayload(buffers *frameBuffers) []byte {
	buffers.payload = growFrameBuffer(buffers.payload[:0], int(f.payloadSize))
	count, _ := f.pack.file.ReadAt(buffers.payload[:f.payloadSize], f.getPayloadOffset()) // a short read fails the checksums
	return buffers.payload[:count]
}

// decompress returns as much of the content as can be decoded, so that the blobs
// before a damaged byte survive. The caller checks each blob with location.extractBlob.
func (f *frame) decompress(buffers *frameBuffers) []byte {
	buffers.content = growFrameBuffer(buffers.content[:0], int(f.contentSize)+decoderMargin)
	content, _ := getDecoder().DecodeAll(f.readPayload(buffers), buffers.content)
	return content
}

// isIntact reports whether the payload matches its checksum. An intact frame is read only once.
func (f *frame) isIntact() bool {
	if f.isVerified.Load() {
		return true
	}
	f.pack.verifyMutex.Lock()
	defer f.pack.verifyMutex.Unlock()
	if !f.isVerified.Load() && !f.pack.damagedFrames[f] {
		buffers := frameBufferPool.Get().(*frameBuffers)
		defer frameBufferPool.Put(buffers)
		if xxhash.Sum64(f.readPayload(buffers)) == f.payloadChecksum {
			f.isVerified.Store(true)
		} else {
			f.pack.damagedFrames[f] = true
		}
	}
	return f.isVerified.Load()
}
