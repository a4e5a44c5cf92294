package store

import (
	"context"
	"io"
	"sync/atomic"

	"wtjanitor/internal/disk"

	"github.com/klauspost/compress/zstd"
	"github.com/sourcegraph/conc"
)

// The approximate stored size of the metadata of one entry.
const (
	// mtimeBytes is paid for every entry.
	mtimeBytes = 3
	// nameBytes is paid for an entry that is not stored yet, and blobBytes if it has
	// content: its ID is in a manifest and in a frame table.
	nameBytes = 6
	blobBytes = 72
)

// Effort selects how much content an estimate reads.
type Effort uint8

const (
	// Thorough keeps the error of an estimate near 2% of the content.
	Thorough Effort = iota
	// Quick reads a sixteenth as much, with little memory.
	Quick
)

// sampling describes the windows of content that an estimate reads and compresses.
type sampling struct {
	windowCount int64
	windowBytes int64
	workerCount int
}

func (e Effort) getSampling() sampling {
	if e == Quick {
		return sampling{windowCount: 16, windowBytes: 64 << 10, workerCount: 1}
	}
	return sampling{windowCount: 64, windowBytes: 256 << 10, workerCount: countWorkers()}
}

// sample is one window of a source's content.
type sample struct {
	content *sourceContent
	offset  int64
	// readBytes is the size of the window, newBytes the part that the store lacks, and
	// compressedBytes what that part compresses to.
	readBytes       int64
	newBytes        int64
	compressedBytes int64
}

// EstimateAddedBytes predicts how much writing each source, in order, would add to the store. It
// reads at least one window of each source with new content, and changes nothing.
func (s *Store) EstimateAddedBytes(ctx context.Context, sources []Source, effort Effort) ([]int64, error) {
	loaded, err := s.loadIndex()
	if err != nil {
		return nil, err
	}
	contents := listNewContents(sources)
	options := effort.getSampling()
	samples := chooseSamples(contents, options)
	measureSamples(ctx, loaded, samples, options)
	totals := map[*sourceContent]sample{}
	for _, window := range samples {
		total := totals[window.content]
		total.readBytes += window.readBytes
		total.newBytes += window.newBytes
		total.compressedBytes += window.compressedBytes
		totals[window.content] = total
	}
	addedBytes := make([]int64, len(sources))
	for i, content := range contents {
		addedBytes[i] = content.extrapolate(totals[content])
	}
	return addedBytes, ctx.Err()
}

// extrapolate assumes that content which could not be sampled is new and incompressible.
func (c *sourceContent) extrapolate(total sample) int64 {
	newFraction := 1.0
	storedFraction := 1.0
	if total.readBytes > 0 {
		newFraction = float64(total.newBytes) / float64(total.readBytes)
		storedFraction = float64(total.compressedBytes) / float64(total.readBytes)
	}
	manifestBytes := newFraction * float64(c.newEntryCount*nameBytes+c.fileCount*blobBytes)
	return c.entryCount*mtimeBytes + int64(manifestBytes+storedFraction*float64(c.size))
}

// chooseSamples spaces the windows evenly over all of contents.
func chooseSamples(contents []*sourceContent, options sampling) []sample {
	var totalBytes int64
	for _, content := range contents {
		totalBytes += content.size
	}
	stride := max(options.windowBytes, totalBytes/options.windowCount)
	var samples []sample
	for _, content := range contents {
		count := (content.size + stride - 1) / stride
		for i := range count {
			width := content.size / count
			offset := i*width + max(0, width-options.windowBytes)/2
			samples = append(samples, sample{content: content, offset: offset})
		}
	}
	return samples
}

func measureSamples(ctx context.Context, loaded *index, samples []sample, options sampling) {
	var nextIndex atomic.Int64
	var workers conc.WaitGroup
	for range min(options.workerCount, len(samples)) {
		workers.Go(func() {
			reader := sampleReader{loaded: loaded, window: make([]byte, options.windowBytes), encoder: newEncoder(int(options.windowBytes), 1)}
			for i := nextIndex.Add(1) - 1; i < int64(len(samples)) && ctx.Err() == nil; i = nextIndex.Add(1) - 1 {
				reader.measureSample(&samples[i])
			}
		})
	}
	workers.Wait()
}

// sampleReader is the reusable memory of one goroutine that measures samples.
type sampleReader struct {
	chunks     chunkReader
	loaded     *index
	encoder    *zstd.Encoder
	window     []byte
	compressed []byte
}

// measureSample reads the files that the window overlaps. A file that cannot be read is left out.
func (r *sampleReader) measureSample(s *sample) {
	for file, fileOffset := range s.content.listFilesFrom(s.offset) {
		length := min(getDataBytes(file)-fileOffset, int64(len(r.window))-s.readBytes)
		if length == 0 {
			break
		}
		handle, err := file.Open()
		if err != nil {
			continue
		}
		count, _ := handle.ReadAt(r.window[s.newBytes:][:length], fileOffset) // the bytes read are still a sample
		s.readBytes += int64(count)
		if !r.chunks.isStored(r.loaded, handle, file.Size) {
			s.newBytes += int64(count)
		}
		handle.Close()
	}
	if s.newBytes > 0 {
		r.compressed = r.encoder.EncodeAll(r.window[:s.newBytes], r.compressed[:0])
		s.compressedBytes = int64(len(r.compressed))
	}
}

// isStored judges a file by its first blob. The others cannot be found without reading all of it.
func (r *chunkReader) isStored(loaded *index, handle disk.Handle, size int64) bool {
	if len(loaded.locations) == 0 {
		return false
	}
	isFound := false
	// io.EOF ends the read after one blob, and an unreadable file counts as new.
	_ = r.readChunks(handle, 0, size, func(blob []byte) error {
		_, isFound = loaded.locations[computeID(blob)]
		return io.EOF
	})
	return isFound
}
