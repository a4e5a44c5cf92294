package store

import (
	"iter"
	"sort"

	"wtjanitor/internal/disk"

	"github.com/cespare/xxhash/v2"
)

// sourceContent is the files of a source that no earlier source has, as one stream of bytes.
type sourceContent struct {
	source      *Source
	sourceIndex int32
	// firstSources maps the key of each file to the index of the first source that has it.
	firstSources map[uint32]int32
	// dirs omits the directories that add nothing to the stream.
	dirs       []contentDir
	size       int64
	fileCount  int64
	entryCount int64
	// newEntryCount counts the entries that no earlier source has.
	newEntryCount int64
}

// contentDir is a directory whose new files start at startOffset in the stream.
type contentDir struct {
	dir         *disk.Dir
	startOffset int64
}

// listNewContents returns one stream for each of sources. Files with equal keys count as equal.
func listNewContents(sources []Source) []*sourceContent {
	firstSources := map[uint32]int32{}
	contents := make([]*sourceContent, len(sources))
	for i := range sources {
		contents[i] = &sourceContent{source: &sources[i], sourceIndex: int32(i), firstSources: firstSources}
		for _, dir := range sources[i].listDirs() {
			contents[i].addDir(dir)
		}
	}
	return contents
}

func (c *sourceContent) addDir(dir *disk.Dir) {
	c.entryCount++
	startOffset := c.size
	dirKey := dir.HashRel(c.source.Root)
	for file := range c.source.listFiles(dir) {
		c.entryCount++
		key := computeFileKey(dirKey, file)
		if firstSource, isKnown := c.firstSources[key]; isKnown && firstSource != c.sourceIndex {
			continue
		}
		c.firstSources[key] = c.sourceIndex
		c.newEntryCount++
		if hasContent(file) {
			c.fileCount++
			c.size += getDataBytes(file)
		}
	}
	if c.size > startOffset {
		c.dirs = append(c.dirs, contentDir{dir: dir, startOffset: startOffset})
	}
}

// listFilesFrom yields the files of the stream from offset on, each with the offset in it at which to start reading.
func (c *sourceContent) listFilesFrom(offset int64) iter.Seq2[disk.File, int64] {
	return func(yield func(disk.File, int64) bool) {
		first := sort.Search(len(c.dirs), func(i int) bool { return c.dirs[i].startOffset > offset }) - 1
		skippedBytes := offset - c.dirs[first].startOffset
		for _, entry := range c.dirs[first:] {
			dirKey := entry.dir.HashRel(c.source.Root)
			for file := range c.source.listFiles(entry.dir) {
				if !hasContent(file) || c.firstSources[computeFileKey(dirKey, file)] != c.sourceIndex {
					continue
				}
				if skippedBytes < getDataBytes(file) && !yield(file, skippedBytes) {
					return
				}
				skippedBytes = max(0, skippedBytes-getDataBytes(file))
			}
		}
	}
}

func hasContent(file disk.File) bool { return file.IsReadable() && file.Size > 0 }

// getDataBytes returns the size of a file without its holes, as far as the walk tells.
func getDataBytes(file disk.File) int64 {
	return min(file.Size, max(file.GetAllocatedBytes(), blockSize))
}

// computeFileKey hashes the path and size. It adds a partial hash of a large file, where a false
// match would distort the estimate. At 32 bits, a million keys collide for one file in 4,000.
func computeFileKey(dirKey uint64, file disk.File) uint32 {
	const largeFileBytes = 1 << 20
	key := disk.MixHash(disk.MixHash(dirKey, xxhash.Sum64String(file.Name())), uint64(file.Size))
	if file.Size < largeFileBytes || !file.IsReadable() {
		return uint32(key)
	}
	handle, err := file.Open()
	if err != nil {
		return uint32(key)
	}
	defer handle.Close()
	partialHash, _ := handle.PartialHash(file.Size) // zero leaves the path and size to decide
	return uint32(disk.MixHash(key, partialHash))
}
