package usage

import (
	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// inodesPerChunk is the number of inodes that XFS allocates, and frees, as a unit.
const inodesPerChunk = 64

// inodeChunk counts the walked inodes of one chunk, and records the parts that link to them.
type inodeChunk struct {
	id         disk.ID
	owners     *ownerSet
	inodeCount int64
}

// chunkTable tracks inode chunks on the filesystems where inodes consume free space.
type chunkTable struct {
	trie   *ownerTrie
	chunks map[disk.ID]*inodeChunk
	// cached is the result of the last lookup: adjacent files usually share a chunk.
	cached *inodeChunk
}

// getChunk returns the chunk of inode, or nil if inodes consume no free space on volume.
func (t *chunkTable) getChunk(inode disk.ID, volume *scan.Volume) *inodeChunk {
	if volume.InodeSize() == 0 {
		return nil
	}
	id := disk.ID{Dev: inode.Dev, Ino: inode.Ino / inodesPerChunk}
	if t.cached != nil && t.cached.id == id {
		return t.cached
	}
	t.cached = t.chunks[id]
	if t.cached == nil {
		t.cached = &inodeChunk{id: id, owners: &t.trie.empty}
		t.chunks[id] = t.cached
	}
	return t.cached
}

// addLink records that part links to inode. newInodeCount is 1 for the inode's first link, else 0.
func (t *chunkTable) addLink(inode disk.ID, part *measuredPart, newInodeCount int64) {
	if chunk := t.getChunk(inode, part.Volume); chunk != nil {
		chunk.owners = t.trie.addOwner(chunk.owners, part)
		chunk.inodeCount += newInodeCount
	}
}

// addExternalLink records that inode has a link outside the measured parts.
func (t *chunkTable) addExternalLink(inode Inode) {
	if chunk := t.getChunk(inode.ID(), inode.GetPart().Volume); chunk != nil {
		chunk.owners = t.trie.addOwner(chunk.owners, t.trie.external)
	}
}

// attributeInodes adds the inode count of each chunk to its owner set.
func (t *chunkTable) attributeInodes() {
	for _, chunk := range t.chunks {
		chunk.owners.inodeCount += chunk.inodeCount
	}
}
