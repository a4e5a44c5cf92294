package disk

import (
	"bytes"
	"io"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const (
	bufferSize = 128 << 10
	windowSize = 4 << 10
	// PartialHashLimit is the size up to which PartialHash reads the whole file.
	PartialHashLimit = 16 << 10
)

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// PartialHash hashes the first and the last window of a file of the given size. Files with
// different partial hashes differ. With a cold cache, each window costs one disk request.
func (h Handle) PartialHash(size int64) (uint64, error) {
	if size <= PartialHashLimit {
		return h.Hash(size)
	}
	buffer := bufferPool.Get().(*[bufferSize]byte)
	defer bufferPool.Put(buffer)
	for i, offset := range []int64{0, size - windowSize} {
		if _, err := h.ReadAt(buffer[i*windowSize:][:windowSize], offset); err != nil {
			return 0, err
		}
	}
	return xxhash.Sum64(buffer[:2*windowSize]), nil
}

// Hash returns the xxhash of a file of the given size. At 64 bits it
// identifies candidate duplicates and never proves equality.
func (h Handle) Hash(size int64) (uint64, error) {
	var digest xxhash.Digest
	digest.Reset()
	err := h.forEachChunk(size, func(chunk []byte) error {
		_, err := digest.Write(chunk)
		return err
	})
	return digest.Sum64(), err
}

// CopyTo writes the first size bytes of the file to w. A shorter file is an error.
func (h Handle) CopyTo(w io.Writer, size int64) error {
	return h.forEachChunk(size, func(chunk []byte) error {
		_, err := w.Write(chunk)
		return err
	})
}

// CopyTo writes the first f.Size bytes of the file, its size during the walk, to w.
func (f File) CopyTo(w io.Writer) error {
	h, err := f.Open()
	if err != nil {
		return err
	}
	defer h.Close()
	if err := h.CopyTo(w, f.Size); err != nil {
		return wrapPathError("copy", f.Path(), err)
	}
	return nil
}

func (h Handle) forEachChunk(size int64, handleChunk func([]byte) error) error {
	buffer := bufferPool.Get().(*[bufferSize]byte)
	defer bufferPool.Put(buffer)
	for offset := int64(0); offset < size; offset += bufferSize {
		chunk := buffer[:min(bufferSize, size-offset)]
		if _, err := h.ReadAt(chunk, offset); err != nil {
			return err
		}
		if err := handleChunk(chunk); err != nil {
			return err
		}
	}
	return nil
}

// Compare returns ErrDiffers unless the first size bytes of both are equal.
func Compare(a, b Handle, size int64) error {
	buffer := bufferPool.Get().(*[bufferSize]byte)
	defer bufferPool.Put(buffer)
	var offset int64
	return a.forEachChunk(size, func(chunk []byte) error {
		other := buffer[:len(chunk)]
		if _, err := b.ReadAt(other, offset); err != nil {
			return err
		}
		offset += int64(len(chunk))
		if !bytes.Equal(chunk, other) {
			return ErrDiffers
		}
		return nil
	})
}

// CompareFiles returns ErrDiffers unless two regular files hold the same bytes.
func CompareFiles(a, b File) error {
	if a.ID() == b.ID() {
		return nil
	}
	if a.Size != b.Size || !a.IsReadable() || !b.IsReadable() {
		return ErrDiffers
	}
	first, err := a.Open()
	if err != nil {
		return err
	}
	defer first.Close()
	second, err := b.Open()
	if err != nil {
		return err
	}
	defer second.Close()
	return Compare(first, second, a.Size)
}
