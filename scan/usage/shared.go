package usage

import (
	"slices"

	"wtjanitor/internal/pkgmgr"
)

// sharedBlocks is one set of reflinked blocks.
type sharedBlocks struct {
	// owners is the set of the parts that link to any inode with these blocks.
	owners *ownerSet
	// bytes is weighted by the inverse of the sampling probability.
	bytes int64
	// stratum is nil if the whole size group was opened.
	stratum *stratum
	// device and ctime are those of the oldest inode.
	device uint64
	ctime  int64
	// isUnmatched is set if only one sampled inode has the blocks, so another owner was not measured.
	isUnmatched bool
	// hasOutsideClone is set if that other owner is known to be a file.
	hasOutsideClone bool
}

// addSharedBlocks records each set of reflinked blocks once.
func (a *accumulator) addSharedBlocks(sample *groupSample) {
	filesByLayout := map[uint64][]*sampledFile{}
	for i := range sample.files {
		if file := &sample.files[i]; file.getReflinkedBytes() > 0 {
			filesByLayout[file.layout.Key] = append(filesByLayout[file.layout.Key], file)
		}
	}
	for i := range sample.files {
		file := &sample.files[i]
		if files := filesByLayout[file.layout.Key]; files != nil {
			delete(filesByLayout, file.layout.Key)
			a.sharedBlocks = append(a.sharedBlocks, a.newSharedBlocks(files, sample))
		}
	}
}

func (a *accumulator) newSharedBlocks(files []*sampledFile, sample *groupSample) sharedBlocks {
	first := slices.MinFunc(files, compareForAttribution)
	oldest := files[0]
	inodes := make([]Inode, len(files))
	for i, file := range files {
		inodes[i] = file.Inode
		if file.Ctime < oldest.Ctime {
			oldest = file
		}
	}
	blocks := sharedBlocks{
		owners:          a.trie.mergeOwners(inodes),
		bytes:           sample.applyWeight(first.scaleToStored(first.getReflinkedBytes())),
		device:          oldest.Dir.Dev,
		ctime:           oldest.Ctime,
		isUnmatched:     len(files) == 1,
		hasOutsideClone: int(first.layout.CloneCount) > len(files),
	}
	// Where the filesystem does not count clones, pnpm's are assumed to come from its store.
	if part := first.GetPart(); first.layout.CloneCount == 0 && !first.layout.IsSnapshotOnly && part.Artifact != nil && blocks.isUnmatched {
		blocks.hasOutsideClone = pkgmgr.IsPnpmTree(part.Root)
	}
	if sample.probability < 1 {
		blocks.stratum = a.getStratum(first.owners, getSizeBand(sample.fileSize))
	}
	return blocks
}

// compareForAttribution orders files by part. Those of partial parts, which have no strata, come last.
func compareForAttribution(a, b *sampledFile) int {
	switch {
	case a.GetPart().IsPartial == b.GetPart().IsPartial:
		return a.owners.first.index - b.owners.first.index
	case a.GetPart().IsPartial:
		return 1
	}
	return -1
}

// attributeSharedBlocks adds each set of blocks to the set of all its owners.
// It requires the population of each stratum.
func (a *accumulator) attributeSharedBlocks() {
	a.snapshots.inferSnapshots(a.sharedBlocks)
	for _, blocks := range a.sharedBlocks {
		bytes := blocks.bytes
		if blocks.stratum != nil {
			bytes = scaleBytes(bytes, blocks.stratum.populationBytes, blocks.stratum.sampledBytes)
		}
		owners := blocks.owners
		isInSnapshot := a.snapshots.holds(blocks)
		if isInSnapshot {
			owners.snapshotBytes += bytes
		}
		if isInSnapshot || blocks.isUnmatched || blocks.hasOutsideClone {
			owners = a.trie.addOwner(owners, a.trie.external)
		}
		owners.physicalBytes += bytes
	}
}
