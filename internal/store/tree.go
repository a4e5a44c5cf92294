package store

import (
	"errors"
	"path"
	"slices"
)

// Kind is the file type of an entry. The values are part of the stored format.
type Kind uint8

// The kinds of entry. Sockets and devices hold no data, and are not stored.
const (
	Directory Kind = iota
	RegularFile
	Symlink
	FIFO
	// External is a regular file whose content is not stored. Extract and WriteTar skip it.
	External
)

// Entry is one file or directory of a stored tree.
type Entry struct {
	// Path is relative to the root of the tree, which is ".".
	Path       string
	Kind       Kind
	Perm       uint32
	Mtime      int64 // nanoseconds since the epoch
	Size       int64
	Attributes map[string]string
	// Target is the target of a symlink, or the absolute path of the content of an External file.
	Target string
	// HardLinkTo is the path of an earlier entry that is the same inode, or empty.
	HardLinkTo string

	chunks []chunk
}

// Tree is the listing of a stored tree.
type Tree struct {
	// Entries starts with the root, and lists each directory before its contents.
	Entries []Entry
	// LostDirectories holds the paths, each with a trailing slash, whose manifests are damaged.
	LostDirectories []string
}

// ReadTree lists a tree. Damage below the root only adds to LostDirectories;
// if the root itself is lost, the error is a DamageError.
func (s *Store) ReadTree(id ID) (*Tree, error) {
	root, err := readManifest(s, id, decodeRootManifest)
	if errors.Is(err, ErrDamaged) {
		return nil, newDamageError([]string{"./"})
	}
	if err != nil {
		return nil, err
	}
	reader := &treeReader{store: s, mtimes: root.mtimes, positions: make([]int, len(root.mtimes))}
	reader.tree.Entries = make([]Entry, 0, len(root.mtimes))
	if err := reader.readDirectory(".", subdirectory{id: root.directoryID, entryCount: len(root.mtimes)}); err != nil {
		return nil, err
	}
	if len(reader.tree.Entries) == 0 {
		return nil, newDamageError(reader.tree.LostDirectories)
	}
	for _, link := range root.hardLinks {
		reader.addHardLink(link)
	}
	return &reader.tree, nil
}

// readManifest returns ErrDamaged for a manifest that is missing or invalid.
func readManifest[T any](s *Store, id ID, decode func([]byte) (*T, error)) (*T, error) {
	encoded, err := s.readBlob(id)
	if err != nil {
		return nil, err
	}
	manifest, err := decode(encoded)
	if err != nil {
		return nil, errors.Join(ErrDamaged, err)
	}
	return manifest, nil
}

type treeReader struct {
	store  *Store
	mtimes []int64
	tree   Tree
	// nextIndex is the depth-first number of the next entry.
	nextIndex int
	// positions maps each number to an index of tree.Entries. It is zero for a lost entry.
	positions []int
}

func (r *treeReader) readDirectory(directoryPath string, directory subdirectory) error {
	manifest, err := readManifest(r.store, directory.id, decodeDirectoryManifest)
	if errors.Is(err, ErrDamaged) || err == nil && manifest.countEntries() != directory.entryCount {
		r.tree.LostDirectories = append(r.tree.LostDirectories, directoryPath+"/")
		r.nextIndex += directory.entryCount
		return nil
	}
	if err != nil {
		return err
	}
	r.addEntry(Entry{Path: directoryPath, Kind: Directory, Perm: manifest.perm, Attributes: manifest.attributes})
	prefix := directoryPath + "/"
	if directoryPath == "." {
		prefix = ""
	}
	for _, file := range manifest.files {
		file.Path = prefix + file.Path
		r.addEntry(file)
	}
	for _, child := range manifest.subdirectories {
		if err := r.readDirectory(prefix+child.name, child); err != nil {
			return err
		}
	}
	return nil
}

func (r *treeReader) addEntry(entry Entry) {
	entry.Mtime = r.mtimes[r.nextIndex]
	r.positions[r.nextIndex] = len(r.tree.Entries)
	r.tree.Entries = append(r.tree.Entries, entry)
	r.nextIndex++
}

// addHardLink leaves an entry as an independent file if its first name is lost.
func (r *treeReader) addHardLink(link hardLink) {
	entry := &r.tree.Entries[r.positions[link.entryIndex]]
	first := &r.tree.Entries[r.positions[link.firstIndex]]
	if entry.Kind == RegularFile && first.Kind == RegularFile && first.HardLinkTo == "" {
		entry.HardLinkTo = first.Path
	}
}

// Filter returns the tree without the entries that isIncluded rejects, and without
// the contents of a rejected directory. The root always stays.
func (t *Tree) Filter(isIncluded func(*Entry) bool) *Tree {
	filtered := &Tree{Entries: slices.Clone(t.Entries[:1]), LostDirectories: t.LostDirectories}
	excludedPaths := map[string]bool{}
	for _, entry := range t.Entries[1:] {
		if excludedPaths[path.Dir(entry.Path)] || !isIncluded(&entry) {
			excludedPaths[entry.Path] = true
			continue
		}
		if excludedPaths[entry.HardLinkTo] {
			entry.HardLinkTo = ""
		}
		filtered.Entries = append(filtered.Entries, entry)
	}
	return filtered
}

// EstimateAllocatedBytes returns the disk space that extracting the tree takes, with 4 KiB blocks.
func (t *Tree) EstimateAllocatedBytes() int64 {
	var allocatedBytes int64
	for index := range t.Entries {
		entry := &t.Entries[index]
		switch {
		case entry.Kind == Directory:
			allocatedBytes += blockSize
		case entry.HardLinkTo == "":
			allocatedBytes += roundUpToBlock(entry.countDataBytes())
		}
	}
	return allocatedBytes
}

const blockSize = 4096

func roundUpToBlock(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// countDataBytes returns the size of the entry without its holes.
func (e *Entry) countDataBytes() int64 {
	var dataBytes int64
	for _, part := range e.chunks {
		if !part.isHole() {
			dataBytes += part.size
		}
	}
	return dataBytes
}
