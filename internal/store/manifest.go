package store

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
)

// A tree is one manifest per directory plus one root blob. A directory manifest
// holds names, modes and content IDs, so two installs of one package share it. The
// root blob holds what differs between installs: the mtimes and the hard links.
const manifestVersion = 1

var errInvalidManifest = errors.New("invalid manifest")

// chunk is a range of a file. Its id is zero for a hole.
type chunk struct {
	id   ID
	size int64
}

func (c chunk) isHole() bool { return c.id == ID{} }

// directoryManifest lists one directory. The Path of each file is its name.
type directoryManifest struct {
	perm           uint32
	attributes     map[string]string
	files          []Entry
	subdirectories []subdirectory
}

type subdirectory struct {
	name string
	id   ID
	// entryCount covers the directory and everything below it, so that the mtimes
	// stay aligned when its manifest is lost.
	entryCount int
}

// rootManifest describes a tree. Entries are numbered depth first: a directory,
// its files, then its subdirectories.
type rootManifest struct {
	directoryID ID
	mtimes      []int64
	hardLinks   []hardLink
}

// hardLink says that an entry is another name of an earlier one.
type hardLink struct {
	entryIndex int
	firstIndex int
}

func appendCount(encoded []byte, count int) []byte {
	return binary.AppendUvarint(encoded, uint64(count))
}

func appendString(encoded []byte, text string) []byte {
	return append(appendCount(encoded, len(text)), text...)
}

func appendMetadata(encoded []byte, perm uint32, attributes map[string]string) []byte {
	encoded = binary.AppendUvarint(encoded, uint64(perm))
	encoded = appendCount(encoded, len(attributes))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		encoded = appendString(encoded, name)
		encoded = appendString(encoded, attributes[name])
	}
	return encoded
}

func appendChunks(encoded []byte, chunks []chunk) []byte {
	encoded = appendCount(encoded, len(chunks))
	for _, part := range chunks {
		if part.isHole() {
			encoded = binary.AppendVarint(encoded, -part.size)
			continue
		}
		encoded = binary.AppendVarint(encoded, part.size)
		encoded = append(encoded, part.id[:]...)
	}
	return encoded
}

func (m *directoryManifest) encode() []byte {
	encoded := appendMetadata(nil, m.perm, m.attributes)
	encoded = appendCount(encoded, len(m.files))
	for index := range m.files {
		file := &m.files[index]
		encoded = appendString(encoded, file.Path)
		encoded = appendCount(encoded, int(file.Kind))
		encoded = appendMetadata(encoded, file.Perm, file.Attributes)
		encoded = appendString(encoded, file.Target)
		encoded = appendChunks(encoded, file.chunks)
	}
	encoded = appendCount(encoded, len(m.subdirectories))
	for _, child := range m.subdirectories {
		encoded = appendString(encoded, child.name)
		encoded = append(encoded, child.id[:]...)
		encoded = appendCount(encoded, child.entryCount)
	}
	return encoded
}

func (m *rootManifest) encode() []byte {
	encoded := appendCount(nil, manifestVersion)
	encoded = append(encoded, m.directoryID[:]...)
	encoded = appendCount(encoded, len(m.mtimes))
	var previousMtime int64
	for _, mtime := range m.mtimes {
		encoded = binary.AppendVarint(encoded, mtime-previousMtime)
		previousMtime = mtime
	}
	encoded = appendCount(encoded, len(m.hardLinks))
	for _, link := range m.hardLinks {
		encoded = appendCount(encoded, link.entryIndex)
		encoded = appendCount(encoded, link.firstIndex)
	}
	return encoded
}

// manifestReader decodes fields in order. After the first invalid one it returns
// zero values, and finish reports the failure.
type manifestReader struct {
	remaining []byte
	isInvalid bool
}

func (r *manifestReader) require(condition bool) {
	if !condition {
		r.isInvalid = true
		r.remaining = nil
	}
}

func (r *manifestReader) finish() error {
	if r.isInvalid || len(r.remaining) > 0 {
		return errInvalidManifest
	}
	return nil
}

func (r *manifestReader) readBytes(count int) []byte {
	r.require(count <= len(r.remaining))
	if r.isInvalid {
		return make([]byte, count)
	}
	field := r.remaining[:count]
	r.remaining = r.remaining[count:]
	return field
}

func (r *manifestReader) readNumber(limit int) int {
	value, width := binary.Uvarint(r.remaining)
	r.require(width > 0 && value <= uint64(limit))
	if r.isInvalid {
		return 0
	}
	r.remaining = r.remaining[width:]
	return int(value)
}

// readCount reads the length of a list. Each item takes at least a byte, which bounds allocations.
func (r *manifestReader) readCount() int { return r.readNumber(len(r.remaining)) }

func (r *manifestReader) readSigned() int64 {
	value, width := binary.Varint(r.remaining)
	r.require(width > 0)
	r.readBytes(max(0, width))
	return value
}

func (r *manifestReader) readString() string { return string(r.readBytes(r.readCount())) }

func (r *manifestReader) readID() ID { return ID(r.readBytes(len(ID{}))) }

// readName accepts one path component that sorts after previousName, so no entry can leave its directory.
func (r *manifestReader) readName(previousName string) string {
	name := r.readString()
	r.require(name > previousName && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00"))
	return name
}

func (r *manifestReader) readMetadata() (perm uint32, attributes map[string]string) {
	perm = uint32(r.readNumber(0o7777))
	for range r.readCount() {
		if attributes == nil {
			attributes = map[string]string{}
		}
		name := r.readString()
		attributes[name] = r.readString()
	}
	return perm, attributes
}

func (r *manifestReader) readFile(previousName string) Entry {
	file := Entry{Path: r.readName(previousName)}
	file.Kind = Kind(r.readNumber(int(External)))
	r.require(file.Kind != Directory)
	file.Perm, file.Attributes = r.readMetadata()
	file.Target = r.readString()
	file.chunks = make([]chunk, r.readCount())
	for index := range file.chunks {
		part := &file.chunks[index]
		part.size = r.readSigned()
		if part.size < 0 {
			part.size = -part.size
		} else {
			part.id = r.readID()
		}
		r.require(part.size > 0 && part.size <= math.MaxInt64-file.Size)
		file.Size += part.size
	}
	return file
}

func decodeDirectoryManifest(encoded []byte) (*directoryManifest, error) {
	reader := &manifestReader{remaining: encoded}
	manifest := &directoryManifest{}
	manifest.perm, manifest.attributes = reader.readMetadata()
	previousName := ""
	for range reader.readCount() {
		file := reader.readFile(previousName)
		manifest.files = append(manifest.files, file)
		previousName = file.Path
	}
	previousName = ""
	for range reader.readCount() {
		child := subdirectory{name: reader.readName(previousName)}
		child.id = reader.readID()
		child.entryCount = reader.readNumber(math.MaxInt32)
		reader.require(child.entryCount > 0)
		manifest.subdirectories = append(manifest.subdirectories, child)
		previousName = child.name
	}
	return manifest, reader.finish()
}

func (m *directoryManifest) countEntries() int {
	entryCount := 1 + len(m.files)
	for _, child := range m.subdirectories {
		entryCount += child.entryCount
	}
	return entryCount
}

func decodeRootManifest(encoded []byte) (*rootManifest, error) {
	reader := &manifestReader{remaining: encoded}
	reader.require(reader.readNumber(manifestVersion) == manifestVersion)
	manifest := &rootManifest{directoryID: reader.readID()}
	manifest.mtimes = make([]int64, reader.readCount())
	reader.require(len(manifest.mtimes) > 0)
	var mtime int64
	for index := range manifest.mtimes {
		mtime += reader.readSigned()
		manifest.mtimes[index] = mtime
	}
	for range reader.readCount() {
		link := hardLink{entryIndex: reader.readNumber(max(0, len(manifest.mtimes)-1))}
		link.firstIndex = reader.readNumber(link.entryIndex)
		reader.require(link.firstIndex < link.entryIndex)
		manifest.hardLinks = append(manifest.hardLinks, link)
	}
	return manifest, reader.finish()
}
