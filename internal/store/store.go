// Package store keeps directory trees as deduplicated, compressed blobs that are
// addressed by their SHA-256. docs/store-format.md describes the files.
//
// Any number of processes may read a store. Writing and garbage collection require
// the repository lock, which the caller holds until the tree IDs are recorded.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wtjanitor/internal/disk"
)

// ID is the SHA-256 of a blob. The ID of a tree is that of its root blob.
type ID [sha256.Size]byte

func computeID(content []byte) ID { return sha256.Sum256(content) }

// String returns the ID in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) error {
	decoded, err := hex.DecodeString(string(text))
	if err != nil || len(decoded) != len(id) {
		return fmt.Errorf("invalid tree ID %.80q: expected 64 hexadecimal digits", text)
	}
	*id = ID(decoded)
	return nil
}

// Store is one store directory. It reads the pack files on first use and keeps
// them open, so a garbage collection in another process does not affect it.
// Its read methods are safe for concurrent use.
type Store struct {
	directory string

	mutex sync.Mutex
	index *index
	// frames holds recently decompressed frames for reads of single blobs.
	frames frameCache
}

// Open returns the store in directory, which need not exist yet. It does no I/O.
func Open(directory string) *Store { return &Store{directory: directory} }

// Close releases the pack files. A later call on the store reads them again.
func (s *Store) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.index != nil {
		s.index.close()
		s.index = nil
	}
}

// GetAllocatedBytes returns the disk space of the store, without opening a pack file.
func (s *Store) GetAllocatedBytes() int64 {
	entries, _ := os.ReadDir(s.directory) // an absent store takes no space
	var allocatedBytes int64
	for _, entry := range entries {
		info, _ := disk.Lstat(filepath.Join(s.directory, entry.Name())) // nor does a file that was just deleted
		allocatedBytes += info.GetAllocatedBytes()
	}
	return allocatedBytes
}

func (s *Store) loadIndex() (*index, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.index == nil {
		paths, err := s.listFiles(packSuffix)
		if err != nil {
			return nil, err
		}
		loaded, err := buildIndex(paths)
		if err != nil {
			return nil, err
		}
		// A garbage collection adds a pack before it deletes the ones that it replaces,
		// so an unchanged listing proves that no blob was missed.
		currentPaths, err := s.listFiles(packSuffix)
		if err != nil || !slices.Equal(paths, currentPaths) {
			loaded.close()
			continue
		}
		s.index = loaded
	}
	return s.index, nil
}

// listFiles returns the sorted paths of the store's files whose names end in suffix.
func (s *Store) listFiles(suffix string) ([]string, error) {
	entries, err := os.ReadDir(s.directory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(s.directory, entry.Name()))
		}
	}
	return paths, nil
}

// countWorkers returns how many frames are compressed or decompressed at once.
// Each worker holds about 20 MiB, so the upper bound limits peak memory.
func countWorkers() int { return min(max(2, disk.CoreCount), 4) }
