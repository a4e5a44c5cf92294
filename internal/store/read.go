package store

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// ErrDamaged says that a blob is missing from the store, or does not match its SHA-256.
var ErrDamaged = errors.New("stored data is missing or damaged")

// DamageError names the entries of a tree that the store cannot reproduce. It matches ErrDamaged.
type DamageError struct {
	// Paths is sorted, and relative to the root of the tree. A path that ends in a
	// slash is a directory whose listing is lost.
	Paths []string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%v: %s", ErrDamaged, strings.Join(e.Paths, ", "))
}

func (e *DamageError) Unwrap() error { return ErrDamaged }

// newDamageError returns nil if paths is empty.
func newDamageError(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return &DamageError{Paths: slices.Compact(slices.Sorted(slices.Values(paths)))}
}

// frameCacheBytes bounds the decompressed frames that a Store keeps.
const frameCacheBytes = 4 * targetFrameSize

// frameCache keeps the most recently used frames. Consecutive entries of a tree
// mostly lie in the same few.
type frameCache struct {
	mutex       sync.Mutex
	contents    map[*frame][]byte
	lastUse     map[*frame]int64
	clock       int64
	cachedBytes int64
}

// loadContent returns the content of a frame. The caller must not modify it.
func (c *frameCache) loadContent(requested *frame) []byte {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.contents == nil {
		c.contents = map[*frame][]byte{}
		c.lastUse = map[*frame]int64{}
	}
	content, isCached := c.contents[requested]
	if !isCached {
		content = requested.decompress(new(frameBuffers))
		c.cachedBytes += requested.contentSize
		for c.cachedBytes > frameCacheBytes && len(c.contents) > 0 {
			c.evictOldest()
		}
		c.contents[requested] = content
	}
	c.clock++
	c.lastUse[requested] = c.clock
	return content
}

func (c *frameCache) evictOldest() {
	var oldest *frame
	for candidate, lastUse := range c.lastUse {
		if oldest == nil || lastUse < c.lastUse[oldest] {
			oldest = candidate
		}
	}
	c.cachedBytes -= oldest.contentSize
	delete(c.contents, oldest)
	delete(c.lastUse, oldest)
}

// readBlob returns a blob after checking its SHA-256. The caller must not modify it.
func (s *Store) readBlob(id ID) ([]byte, error) {
	loaded, err := s.loadIndex()
	if err != nil {
		return nil, err
	}
	blobLocation, isFound := loaded.findBlob(id)
	if !isFound {
		return nil, ErrDamaged
	}
	blob, isValid := blobLocation.extractBlob(s.frames.loadContent(blobLocation.frame), id)
	if !isValid {
		return nil, ErrDamaged
	}
	return blob, nil
}

// CopyFile writes the content of a file entry to destination, with zeros for its
// holes. On a DamageError, the bytes written so far are a correct prefix.
func (s *Store) CopyFile(destination io.Writer, entry *Entry) error {
	for _, part := range entry.chunks {
		if part.isHole() {
			if _, err := io.CopyN(destination, zeroReader{}, part.size); err != nil {
				return err
			}
			continue
		}
		blob, err := s.readBlob(part.id)
		if errors.Is(err, ErrDamaged) || err == nil && int64(len(blob)) != part.size {
			return newDamageError([]string{entry.Path})
		}
		if err != nil {
			return err
		}
		if _, err := destination.Write(blob); err != nil {
			return err
		}
	}
	return nil
}

type zeroReader struct{}

func (zeroReader) Read(buffer []byte) (int, error) {
	clear(buffer)
	return len(buffer), nil
}
