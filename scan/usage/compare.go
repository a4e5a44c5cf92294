package usage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"sync"

	"wtjanitor/internal/disk"

	conciter "github.com/sourcegraph/conc/iter"
)

// A group above either threshold is read concurrently, so that it does not finish long after the others.
const (
	maxSequentialFileCount = 2000
	maxSequentialBytes     = 32 << 20
)

// sampledFile is a sampled inode and the results of reading it.
type sampledFile struct {
	Inode
	layout    disk.Layout
	hasLayout bool
	// compressionSavings is the allocated bytes that transparent compression keeps off the disk.
	compressionSavings int64
	isReplaceable      bool
	// hash is the partial or full content hash. It is valid only if hasHash is set.
	hash    uint64
	hasHash bool
	// isDuplicate is set if an identical file occupies other blocks.
	isDuplicate bool
	// isUnverified is set if isDuplicate rests on a partial hash that was not sufficient.
	isUnverified bool
	// wasRehashed is set if the partial hash matched and a full read then tested the match.
	wasRehashed     bool
	isLayoutUnknown bool
	err             error
}

// openFiles reads the layout of each sampled inode. If findDuplicates is set, it
// also marks the duplicates that partial hashes indicate.
func (s *groupSample) openFiles(ctx context.Context, findDuplicates bool, isReplaceable func(Inode) bool) {
	s.files = make([]sampledFile, len(s.inodes))
	for i, inode := range s.inodes {
		s.files[i].Inode = inode
		s.files[i].isReplaceable = isReplaceable(inode)
	}
	s.inodes = nil
	var hashesByLayout sync.Map // files that share their blocks are read once
	s.readFiles(ctx, s.files, func(file *sampledFile, handle disk.Handle) (err error) {
		if s.mayReflink {
			file.layout, err = handle.ReadLayout(file.Entry)
			file.hasLayout = err == nil
			file.isLayoutUnknown = err != nil
		}
		isOnBtrfs := file.GetPart().Volume.Type == "btrfs"
		// Writeback will make such a file inline, and the sizes must not depend on when that happens.
		if isOnBtrfs && file.layout.IsDelayed && s.fileSize <= btrfsMaxInlineBytes {
			file.layout.Inline = true
		}
		if isOnBtrfs && file.layout.EncodedBytes > 0 {
			file.compressionSavings = estimateCompressionSavings(handle, s.fileSize, file.layout)
		}
		if len(s.files) == 1 || !findDuplicates || file.layout.Inline {
			return nil
		}
		if file.layout.Key != 0 {
			if hash, found := hashesByLayout.Load(file.layout.Key); found {
				file.hash = hash.(uint64)
				file.hasHash = true
				return nil
			}
		}
		file.hash, err = handle.PartialHash(s.fileSize)
		file.hasHash = err == nil
		if file.hasHash && file.layout.Key != 0 {
			hashesByLayout.Store(file.layout.Key, file.hash)
		}
		return err
	})
	for matches := range groupByHash(s.files) {
		duplicateCount := markDuplicates(matches)
		if duplicateCount > 0 && s.fileSize > disk.PartialHashLimit {
			s.candidateCount += len(matches)
		}
	}
}

// verifyCandidates reads the candidates to the given depth, and corrects their marks.
func (s *groupSample) verifyCandidates(ctx context.Context, depth readDepth) {
	if s.candidateCount == 0 || depth == trustPartialHash {
		return
	}
	for matches := range groupByHash(s.files) {
		if slices.ContainsFunc(matches, func(file sampledFile) bool { return file.isDuplicate }) {
			s.verifyMatches(ctx, matches, depth)
		}
	}
}

// verifyMatches corrects the marks of files whose partial hashes are equal.
func (s *groupSample) verifyMatches(ctx context.Context, matches []sampledFile, depth readDepth) {
	for i := range matches {
		matches[i].isUnverified = matches[i].isDuplicate && depth == leaveUnverified
		matches[i].wasRehashed = matches[i].isDuplicate && depth != leaveUnverified
	}
	hashContent := func(file *sampledFile, handle disk.Handle) (err error) {
		file.hash, err = handle.Hash(s.fileSize)
		file.hasHash = err == nil
		return err
	}
	switch depth {
	case readPair:
		pair := []sampledFile{matches[0], matches[len(matches)-1]}
		s.readFiles(ctx, pair, hashContent)
		isPairEqual := haveEqualHashes(&pair[0], &pair[1])
		for i := range matches {
			matches[i].isDuplicate = matches[i].isDuplicate && isPairEqual
		}
	case readAll:
		s.readFiles(ctx, matches, hashContent)
		for i := range matches {
			matches[i].isDuplicate = false
		}
		for identical := range groupByHash(matches) {
			markDuplicates(identical)
		}
	case trustPartialHash, leaveUnverified:
	}
}

func haveEqualHashes(a, b *sampledFile) bool { return a.hasHash && b.hasHash && a.hash == b.hash }

// groupByHash sorts files in place and yields each run of two or more equal hashes.
// Within a run, files that already share blocks come first and are adjacent.
func groupByHash(files []sampledFile) iter.Seq[[]sampledFile] {
	slices.SortStableFunc(files, func(a, b sampledFile) int {
		return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(b.layout.Key, a.layout.Key))
	})
	return func(yield func([]sampledFile) bool) {
		for start := 0; start < len(files); {
			end := start + 1
			for end < len(files) && haveEqualHashes(&files[start], &files[end]) {
				end++
			}
			if end-start > 1 && !yield(files[start:end]) {
				return
			}
			start = end
		}
	}
}

// markDuplicates marks one file for each set of blocks that sharing would free, and returns how
// many it marked. The blocks of the files that cannot be replaced stay or, without any, the first set does.
func markDuplicates(identical []sampledFile) int {
	hasOriginal := false
	retainedKeys := map[uint64]bool{}
	for i := range identical {
		if file := &identical[i]; !file.isReplaceable {
			hasOriginal = true
			retainedKeys[file.layout.Key] = true
		}
	}
	duplicateCount := 0
	for i := range identical {
		key := identical[i].layout.Key
		isCounted := key != 0 && (retainedKeys[key] || i > 0 && key == identical[i-1].layout.Key)
		if identical[i].isReplaceable && !isCounted && (i > 0 || hasOriginal) {
			identical[i].isDuplicate = true
			duplicateCount++
		}
	}
	return duplicateCount
}

// readFiles opens each of files and calls read, storing any error in the file.
// A file that was deleted or truncated since the walk is not an error.
func (s *groupSample) readFiles(ctx context.Context, files []sampledFile, read func(*sampledFile, disk.Handle) error) {
	readFile := func(file *sampledFile) {
		if ctx.Err() != nil {
			return
		}
		handle, err := file.Open()
		if err == nil {
			err = read(file, handle)
			handle.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF) {
			file.err = err
		}
	}
	if len(files) > maxSequentialFileCount || s.fileSize*int64(len(files)) > maxSequentialBytes {
		conciter.ForEach(files, readFile)
		return
	}
	for i := range files {
		readFile(&files[i])
	}
}
