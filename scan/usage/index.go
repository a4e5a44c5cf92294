package usage

import (
	"cmp"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// Inode is one inode, identified by the first link to it in walk order.
type Inode struct {
	disk.File
	owners *ownerSet
}

// GetPart returns the part that contains the link. It is valid only for an
// Inode from ListSameSizeGroups.
func (i Inode) GetPart() *scan.Part { return i.owners.first.Part }

// linkedInode is an inode with more than one hard link.
type linkedInode struct {
	Inode
	walkedLinkCount int
}

// sizeGroup counts the inodes of one size on one filesystem.
type sizeGroup struct {
	fileSize       int64
	inodeCount     int
	allocatedBytes int64
	// index is the position in inodeIndex.groups.
	index      int32
	mayReflink bool
	// hasNonDependency is set if an inode is a source file or build output.
	hasNonDependency bool
}

// sizeTable maps file sizes to the groups of one filesystem. Each file is looked
// up several times and nearly all are small, so small sizes index an array.
type sizeTable struct {
	small [32 << 10]*sizeGroup
	large map[int64]*sizeGroup
}

func (t *sizeTable) getGroup(fileSize int64) *sizeGroup {
	if fileSize < int64(len(t.small)) {
		return t.small[fileSize]
	}
	return t.large[fileSize]
}

func (t *sizeTable) addGroup(group *sizeGroup) {
	if group.fileSize < int64(len(t.small)) {
		t.small[group.fileSize] = group
	} else {
		t.large[group.fileSize] = group
	}
}

// inodeIndex groups the walked inodes by size. Building it opens no file, and
// it is read-only afterwards.
type inodeIndex struct {
	parts        []*measuredPart
	partialParts []*measuredPart
	linkedInodes map[disk.ID]*linkedInode
	// groups is sorted by descending file size.
	groups []*sizeGroup
	// sizeTables is keyed by Volume.PoolID.
	sizeTables map[uint64]*sizeTable
}

// indexBuilder holds the state that is needed only while an inodeIndex is built.
type indexBuilder struct {
	*inodeIndex
	trie   *ownerTrie
	chunks chunkTable
}

// buildIndex indexes parts. In the returned trie, each set's physical bytes
// equal its allocated bytes, since reflinks are not known yet.
func buildIndex(parts scan.Parts) (*inodeIndex, *ownerTrie) {
	trie := &ownerTrie{external: &measuredPart{index: len(parts)}}
	builder := indexBuilder{
		inodeIndex: &inodeIndex{linkedInodes: map[disk.ID]*linkedInode{}, sizeTables: map[uint64]*sizeTable{}},
		trie:       trie,
		chunks:     chunkTable{trie: trie, chunks: map[disk.ID]*inodeChunk{}},
	}
	for _, part := range parts {
		builder.addPart(part)
	}
	slices.SortStableFunc(builder.groups, func(a, b *sizeGroup) int { return cmp.Compare(b.fileSize, a.fileSize) })
	for i, group := range builder.groups {
		group.index = int32(i)
	}
	builder.attributeLinkedInodes()
	builder.chunks.attributeInodes()
	for _, set := range trie.sets {
		set.physicalBytes = set.allocatedBytes
	}
	return builder.inodeIndex, trie
}

func (b *indexBuilder) addPart(source *scan.Part) {
	part := &measuredPart{Part: source, index: len(b.parts)}
	part.singleton = b.trie.addOwner(&b.trie.empty, part)
	b.parts = append(b.parts, part)
	if part.IsPartial {
		b.partialParts = append(b.partialParts, part)
	}
	sizes := b.sizeTables[part.Volume.PoolID]
	if sizes == nil {
		sizes = &sizeTable{large: map[int64]*sizeGroup{}}
		b.sizeTables[part.Volume.PoolID] = sizes
	}
	for dir := range part.Dirs() {
		part.singleton.allocatedBytes += dir.GetAllocatedBytes()
		b.chunks.addLink(disk.ID{Dev: dir.Dev, Ino: dir.Ino}, part, 1)
		for file := range dir.Files() {
			b.addFile(file, part, sizes)
		}
	}
}

func (b *indexBuilder) addFile(file disk.File, part *measuredPart, sizes *sizeTable) {
	if file.Has(disk.Mount) {
		return
	}
	if file.LinkCount <= 1 {
		part.singleton.allocatedBytes += file.GetAllocatedBytes()
	} else if linked := b.linkedInodes[file.ID()]; linked != nil {
		linked.owners = b.trie.addOwner(linked.owners, part)
		linked.walkedLinkCount++
		b.chunks.addLink(file.ID(), part, 0)
		return
	} else {
		b.linkedInodes[file.ID()] = &linkedInode{File: file, owners: part.singleton, walkedLinkCount: 1}
	}
	b.chunks.addLink(file.ID(), part, 1)
	if !hasBlocks(file) {
		return
	}
	group := sizes.getGroup(file.Size)
	if group == nil {
		group = &sizeGroup{fileSize: file.Size, mayReflink: part.Volume.MayReflink()}
		b.groups = append(b.groups, group)
		sizes.addGroup(group)
	}
	group.hasNonDependency = group.hasNonDependency || !part.isDependency()
	group.inodeCount++
	group.allocatedBytes += file.GetAllocatedBytes()
}

// attributeLinkedInodes adds the bytes of each hard-linked inode to its owner set,
// which includes the external owner if some link was not walked.
func (b *indexBuilder) attributeLinkedInodes() {
	for _, linked := range b.linkedInodes {
		if linked.walkedLinkCount < int(linked.LinkCount) {
			linked.owners = b.trie.addOwner(linked.owners, b.trie.external)
			b.chunks.addExternalLink(linked.Inode)
		}
		linked.owners.allocatedBytes += linked.GetAllocatedBytes()
	}
}

func hasBlocks(file disk.File) bool {
	return file.GetAllocatedBytes() > 0 && file.Size > 0 && file.IsReadable()
}

// visitInodes calls visit once for each inode that has blocks, in walk order.
func (x *inodeIndex) visitInodes(visit func(Inode, *sizeGroup)) {
	for _, part := range x.parts {
		sizes := x.sizeTables[part.Volume.PoolID]
		for dir := range part.Dirs() {
			for file := range dir.Files() {
				inode := Inode{File: file, owners: part.singleton}
				if file.LinkCount > 1 {
					if linked := x.linkedInodes[file.ID()]; linked != nil {
						inode = linked.Inode
					}
				}
				isFirstLink := inode.Entry == file.Entry
				if isFirstLink && hasBlocks(file) {
					visit(inode, sizes.getGroup(file.Size))
				}
			}
		}
	}
}
