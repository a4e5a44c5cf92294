package dedupe

import (
	"cmp"
	"context"
	"slices"

	"wtjanitor/internal/disk"
)

// maxPrefetchedPairs bounds the pairs of files that one worker has open.
const maxPrefetchedPairs = 64

// linkPair is the files at one index of two packages.
type linkPair struct {
	index       int
	source      disk.File
	destination disk.File
}

// openLinkPair is a linkPair whose files have not changed since the walk, and have equal metadata.
type openLinkPair struct {
	linkPair
	sourceHandle      disk.Handle
	destinationHandle disk.Handle
}

// comparePackages adds to countedLayouts the layout keys of the reflinked files whose blocks it counts as freed.
func comparePackages(ctx context.Context, source, destination installedPackage, countedLayouts map[uint64]bool) (packageMatch, bool) {
	sourceFiles := source.listFiles()
	files := destination.listFiles()
	if len(sourceFiles) != len(files) {
		return packageMatch{}, false
	}
	match := packageMatch{source: source, destination: destination, isSkipped: make([]bool, len(files)), freedBytes: make([]int64, len(files))}
	pairs := make([]linkPair, 0, len(files))
	for i, file := range files {
		match.isSkipped[i] = file.Ino == sourceFiles[i].Ino
		if !match.isSkipped[i] {
			pairs = append(pairs, linkPair{index: i, source: sourceFiles[i], destination: file})
		}
	}
	// Files with adjacent inode numbers usually have adjacent blocks, whose reads the kernel merges.
	slices.SortFunc(pairs, func(a, b linkPair) int { return cmp.Compare(a.destination.Ino, b.destination.Ino) })
	for chunk := range slices.Chunk(pairs, min(maxPrefetchedPairs, getMaxOpenFiles()/2)) {
		if ctx.Err() != nil || !match.comparePairs(chunk, countedLayouts) {
			return packageMatch{}, false
		}
	}
	return match, true
}

// comparePairs reports whether the files of each pair have the same content, permissions and
// owner, and sets their freedBytes. It starts all reads first, so that a cold disk has a queue.
func (m *packageMatch) comparePairs(pairs []linkPair, countedLayouts map[uint64]bool) bool {
	openPairs := make([]openLinkPair, 0, maxPrefetchedPairs)
	defer func() {
		for _, pair := range openPairs {
			pair.close()
		}
	}()
	for _, pair := range pairs {
		opened, isOpen := pair.open()
		if !isOpen {
			return false
		}
		openPairs = append(openPairs, opened)
	}
	for _, pair := range openPairs {
		prefetchChunk(pair.destinationHandle, pair.destination.Size, 0)
	}
	for _, pair := range openPairs {
		prefetchChunk(pair.sourceHandle, pair.source.Size, 0)
	}
	for _, pair := range openPairs {
		if disk.Compare(pair.sourceHandle, pair.destinationHandle, pair.destination.Size) != nil {
			return false
		}
		if !m.destination.tree.Volume.Sharing.SupportsReflinks() || pair.hasUncountedBlocks(countedLayouts) {
			m.freedBytes[pair.index] = pair.destination.GetAllocatedBytes()
		}
	}
	return true
}

func (p linkPair) open() (opened openLinkPair, isOpen bool) {
	sourceHandle, sourceInfo, err := openUnchanged(p.source)
	if err != nil {
		return openLinkPair{}, false
	}
	handle, info, err := openUnchanged(p.destination)
	if err != nil {
		sourceHandle.Close()
		return openLinkPair{}, false
	}
	opened = openLinkPair{linkPair: p, sourceHandle: sourceHandle, destinationHandle: handle}
	hasSameOwner := info.UID == sourceInfo.UID && info.GID == sourceInfo.GID
	if !hasSameOwner || info.Size != sourceInfo.Size || info.Perm() != sourceInfo.Perm() {
		opened.close()
		return openLinkPair{}, false
	}
	return opened, true
}

func (p openLinkPair) close() {
	p.sourceHandle.Close()
	p.destinationHandle.Close()
}

// hasUncountedBlocks reports whether replacing the destination frees blocks that no
// earlier pair has counted, and adds them to countedLayouts.
func (p openLinkPair) hasUncountedBlocks(countedLayouts map[uint64]bool) bool {
	// A file with an unknown layout counts as not shared.
	sourceLayout, _ := p.sourceHandle.ReadLayout(p.source.Entry)
	layout, _ := p.destinationHandle.ReadLayout(p.destination.Entry)
	isShared := layout.Key != 0 && (layout.Key == sourceLayout.Key || countedLayouts[layout.Key])
	if layout.Inline || isShared {
		return false
	}
	countedLayouts[layout.Key] = true
	return true
}

// openUnchanged opens file, and fails if it was modified after the walk.
func openUnchanged(file disk.File) (disk.Handle, disk.Info, error) {
	handle, err := file.Open()
	if err != nil {
		return handle, disk.Info{}, err
	}
	info, err := handle.Stat()
	if err == nil && !file.IsUnchanged(&info.Entry) {
		err = disk.ErrChanged
	}
	if err != nil {
		handle.Close()
	}
	return handle, info, err
}
