package dedupe

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/scan/usage"

	"github.com/sourcegraph/conc/iter"
)

// The limits of the batch that one worker processes. The bytes bound how much it prefetches.
const (
	maxBatchFiles = 512
	maxBatchBytes = 16 << 20
)

// errIneligible marks a file that a shareFunc omits by design.
var errIneligible = errors.New("file is not eligible for sharing")

// candidateGroup is a set of files that are probably identical.
type candidateGroup struct {
	// After shareGroups, inodes has only the source file, or nothing if no file could be opened.
	inodes []usage.Inode
	// mismatches are the files whose content turned out to differ from the source.
	mismatches []usage.Inode
}

// openFile is an open inode and the location of its blocks.
type openFile struct {
	usage.Inode
	handle disk.Handle
	layout disk.Layout
}

func openInode(inode usage.Inode) (openFile, error) {
	handle, err := inode.Open()
	if err != nil {
		return openFile{}, err
	}
	layout, _ := handle.ReadLayout(inode.Entry) // a file with an unknown layout counts as not shared
	return openFile{Inode: inode, handle: handle, layout: layout}, nil
}

// shareRequest asks that destination use the blocks of source, if their contents are identical.
type shareRequest struct {
	source      *openFile
	destination *openFile
	group       *candidateGroup
	err         error
}

// shareFunc executes requests and sets the err of each, to disk.ErrDiffers if the contents differ.
// Requests with the same source are adjacent. It is called concurrently.
type shareFunc func(requests []*shareRequest)

// batch is the groups that one worker opens together.
type batch struct {
	groups    []*candidateGroup
	fileCount int
	bytes     int64
}

// shareGroups shares the files within each group.
func (m *matcher) shareGroups(ctx context.Context, groups []*candidateGroup) {
	batches := splitIntoBatches(groups, m.maxOpenFiles)
	slices.SortFunc(batches, func(a, b batch) int { return cmp.Compare(a.getSortKey(), b.getSortKey()) })
	iter.Iterator[batch]{MaxGoroutines: disk.WorkerCount()}.ForEach(batches, func(current *batch) {
		// Only a group that exceeds maxOpenFiles takes several rounds.
		hasRemaining := true
		for hasRemaining && ctx.Err() == nil {
			hasRemaining = m.shareRound(current.groups)
		}
		m.recorder.reporter.AddFiles(int64(current.fileCount))
	})
}

// splitIntoBatches batches groups with adjacent inode numbers, which the filesystem
// stores in the same few metadata blocks. It omits groups with fewer than two files.
func splitIntoBatches(groups []*candidateGroup, maxFiles int) []batch {
	groups = slices.DeleteFunc(groups, func(group *candidateGroup) bool { return len(group.inodes) < 2 })
	slices.SortFunc(groups, func(a, b *candidateGroup) int { return cmp.Compare(a.inodes[0].Ino, b.inodes[0].Ino) })
	var batches []batch
	var last *batch
	for _, group := range groups {
		fileCount := len(group.inodes)
		bytes := int64(fileCount) * group.inodes[0].Size
		if last == nil || last.fileCount+fileCount > maxFiles || last.bytes+bytes > maxBatchBytes {
			batches = append(batches, batch{})
			last = &batches[len(batches)-1]
		}
		last.groups = append(last.groups, group)
		last.fileCount += fileCount
		last.bytes += bytes
	}
	return batches
}

// getSortKey orders batches pseudorandomly. Concurrent batches then seldom contend for the same
// locks, and large files keep the disk busy while small ones keep the CPUs busy.
func (b batch) getSortKey() uint64 {
	key := disk.MixHash(0, b.groups[0].inodes[0].Ino)
	if b.bytes >= maxBatchBytes {
		// A large batch starts in the first half, so that it does not delay completion.
		return key / 2
	}
	return key
}

// shareRound opens and shares up to maxOpenFiles files of each group, and reports whether any remain.
func (m *matcher) shareRound(groups []*candidateGroup) bool {
	var requests []*shareRequest
	hasRemaining := false
	for _, group := range groups {
		count := min(m.maxOpenFiles, len(group.inodes))
		hasRemaining = hasRemaining || count < len(group.inodes)
		files := m.openFiles(group.inodes[:count])
		defer closeFiles(files)
		if len(files) == 0 {
			group.inodes = group.inodes[count:]
			continue
		}
		source := m.selectSource(files)
		// The source stays in the group for the next round.
		group.inodes = group.inodes[count-1:]
		group.inodes[0] = source.Inode
		for i := range files {
			destination := &files[i]
			isShared := destination.layout.Key != 0 && destination.layout.Key == source.layout.Key
			if destination != source && !isShared {
				requests = append(requests, &shareRequest{source: source, destination: destination, group: group})
			}
		}
	}
	m.share(requests)
	m.recordResults(requests)
	return hasRemaining
}

// selectSource prefers a file that cannot be replaced, whose blocks stay in any case. Among
// equals it prefers one whose blocks are already shared, which minimizes the number of requests.
func (m *matcher) selectSource(files []openFile) *openFile {
	computeRank := func(file *openFile) int {
		rank := 0
		if !m.isReplaceable(file) {
			rank += 2
		}
		if file.layout.Key != 0 {
			rank++
		}
		return rank
	}
	source := &files[0]
	for i := range files {
		if computeRank(&files[i]) > computeRank(source) {
			source = &files[i]
		}
	}
	return source
}

func (m *matcher) recordResults(requests []*shareRequest) {
	for _, request := range requests {
		switch {
		case request.err == nil:
			m.recorder.fileCount.Add(1)
		case errors.Is(request.err, disk.ErrDiffers):
			request.group.mismatches = append(request.group.mismatches, request.destination.Inode)
		case !errors.Is(request.err, errIneligible):
			m.recorder.recordFailure(request.destination.Path(), request.err)
		}
	}
}

// openFiles omits the inodes that cannot be opened and those that have no blocks to share.
func (m *matcher) openFiles(inodes []usage.Inode) []openFile {
	files := make([]openFile, 0, len(inodes))
	for _, inode := range inodes {
		file, err := openInode(inode)
		switch {
		case err != nil:
			m.recorder.recordFailure(inode.Path(), err)
		case file.layout.Inline:
			file.handle.Close()
		default:
			files = append(files, file)
		}
	}
	return files
}

func closeFiles(files []openFile) {
	for _, file := range files {
		file.handle.Close()
	}
}
