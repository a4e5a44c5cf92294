package store

import (
	"errors"
	"io"
	"slices"

	"wtjanitor/internal/disk"

	chunkers "github.com/PlakarKorp/go-cdc-chunkers"
	_ "github.com/PlakarKorp/go-cdc-chunkers/chunkers/fastcdc" // registers chunkAlgorithm
)

// A file of up to maxChunkSize is one blob. A larger one is cut where its content
// says, so two versions of a binary share most blobs and memory stays bounded.
// Changing these values loses that sharing with existing blobs, and nothing else.
const (
	chunkAlgorithm  = "fastcdc-v1.0.0"
	minChunkSize    = 128 << 10
	normalChunkSize = 256 << 10
	maxChunkSize    = 1 << 20
)

// chunkReader splits files into blobs, reusing its buffers.
type chunkReader struct {
	buffer  []byte
	chunker *chunkers.Chunker
}

// readChunks calls use with each blob of the range from start to end. The blob is
// valid only during the call. A file that ends early gives io.ErrUnexpectedEOF.
func (r *chunkReader) readChunks(handle disk.Handle, start, end int64, use func(blob []byte) error) error {
	size := end - start
	if size == 0 {
		return nil
	}
	section := io.NewSectionReader(handle, start, size)
	if size <= maxChunkSize {
		r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
		if count, err := section.ReadAt(r.buffer, 0); count < len(r.buffer) {
			return convertEOF(err)
		}
		return use(r.buffer)
	}
	if err := r.resetChunker(section); err != nil {
		return err
	}
	for remainingBytes := size; remainingBytes > 0; {
		blob, err := r.chunker.Next()
		if len(blob) == 0 {
			return convertEOF(err)
		}
		if err := use(blob); err != nil {
			return err
		}
		remainingBytes -= int64(len(blob))
	}
	return nil
}

func (r *chunkReader) resetChunker(source io.Reader) (err error) {
	if r.chunker != nil {
		r.chunker.Reset(source)
		return nil
	}
	options := &chunkers.ChunkerOpts{MinSize: minChunkSize, NormalSize: normalChunkSize, MaxSize: maxChunkSize}
	r.chunker, err = chunkers.NewChunker(chunkAlgorithm, source, options)
	return err
}

func convertEOF(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
