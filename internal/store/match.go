package store

import (
	"crypto/sha256"
	"io"
	"slices"
)

// HasSameBlobs reports whether two file entries are stored as the same blobs, and so have equal content.
func (e *Entry) HasSameBlobs(other *Entry) bool { return slices.Equal(e.chunks, other.chunks) }

// MatchesContent reports whether the first e.Size bytes of content equal the file
// entry. It compares digests, so it reads nothing from the store.
func (e *Entry) MatchesContent(content io.Reader) bool {
	for _, part := range e.chunks {
		expected := part.id
		if part.isHole() {
			expected, _ = hashPrefix(zeroReader{}, part.size) // A zeroReader never fails.
		}
		if actual, err := hashPrefix(content, part.size); err != nil || actual != expected {
			return false
		}
	}
	return true
}

func hashPrefix(content io.Reader, size int64) (ID, error) {
	digest := sha256.New()
	_, err := io.CopyN(digest, content, size)
	return ID(digest.Sum(nil)), err
}
