package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"sync"
)

const (
	packSuffix      = ".pack"
	temporarySuffix = ".partial"
)

// pack is an open pack file.
type pack struct {
	path   string
	file   *os.File
	size   int64
	frames []*frame
	// hasInvalidRange says that some bytes belong to no complete frame.
	hasInvalidRange bool

	verifyMutex   sync.Mutex
	damagedFrames map[*frame]bool
}

// location is the position of a blob in the content of a frame.
type location struct {
	frame  *frame
	offset uint32
	size   uint32
}

// extractBlob returns the blob from the frame's content, if it has the expected SHA-256.
func (l location) extractBlob(content []byte, id ID) ([]byte, bool) {
	end := int64(l.offset) + int64(l.size)
	if end > int64(len(content)) {
		return nil, false
	}
	blob := content[l.offset:end]
	return blob, computeID(blob) == id
}

// index maps blobs to their locations. It exists only in memory.
type index struct {
	packs     []*pack
	locations map[ID]location
	// duplicates holds the further locations of a blob that was stored again after
	// damage, or by a garbage collection that was killed.
	duplicates map[ID][]location
}

// buildIndex leaves out a pack file that has been deleted since it was listed.
func buildIndex(paths []string) (*index, error) {
	built := &index{locations: map[ID]location{}, duplicates: map[ID][]location{}}
	for _, path := range paths {
		_, err := built.addPack(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			built.close()
			return nil, err
		}
	}
	return built, nil
}

func (x *index) close() {
	for _, opened := range x.packs {
		_ = opened.file.Close() // it was opened read-only
	}
}

// addPack opens a pack file and indexes every frame whose header is valid.
func (x *index) addPack(path string) (*pack, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	added := &pack{path: path, file: file, damagedFrames: map[*frame]bool{}}
	x.packs = append(x.packs, added)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	added.size = info.Size()
	offset := int64(0)
	for offset < added.size {
		parsed, blobs, err := readFrameHeader(file, offset)
		if err != nil {
			added.hasInvalidRange = true
			offset = added.findMagic(offset + 1)
			continue
		}
		parsed.pack = added
		added.frames = append(added.frames, parsed)
		x.addFrame(parsed, blobs)
		offset += parsed.getStoredSize()
	}
	added.hasInvalidRange = added.hasInvalidRange || offset > added.size || added.size == 0
	return added, nil
}

func (x *index) addFrame(added *frame, blobs []blobEntry) {
	var offset uint32
	for _, blob := range blobs {
		blobLocation := location{frame: added, offset: offset, size: blob.size}
		if _, isKnown := x.locations[blob.id]; isKnown {
			x.duplicates[blob.id] = append(x.duplicates[blob.id], blobLocation)
		} else {
			x.locations[blob.id] = blobLocation
		}
		offset += blob.size
	}
}

// findMagic returns the offset of the next possible frame header, or the size of the pack.
func (p *pack) findMagic(offset int64) int64 {
	window := make([]byte, 64<<10)
	for ; offset < p.size; offset += int64(len(window) - len(frameMagic)) {
		count, _ := p.file.ReadAt(window, offset) // an unreadable range holds no usable frame
		if position := bytes.Index(window[:count], []byte(frameMagic)); position >= 0 {
			return offset + int64(position)
		}
	}
	return p.size
}

// findBlob returns the best location of a blob: among several, one in an intact frame.
func (x *index) findBlob(id ID) (location, bool) {
	best, isFound := x.locations[id]
	for _, duplicate := range x.duplicates[id] {
		if !best.frame.isIntact() {
			best = duplicate
		}
	}
	return best, isFound
}

// hasIntactBlob reports whether a deletion may rely on the stored copy of a blob.
func (x *index) hasIntactBlob(id ID) bool {
	best, isFound := x.findBlob(id)
	return isFound && best.frame.isIntact()
}
