package usage

import (
	"cmp"
	"slices"

	"wtjanitor/internal/artifact"
	"wtjanitor/scan"
)

// measuredPart is the state that one measurement keeps for a part. Owner sets
// point at it, so per-file code reaches it without a map lookup.
type measuredPart struct {
	*scan.Part
	// index is the position among the measured parts, which orders the members of an owner set.
	index int
	// singleton is the owner set that contains only this part.
	singleton *ownerSet
	// ownerSets lists the sets that contain this part and own any bytes or inodes.
	ownerSets      []*ownerSet
	duplicateBytes int64
}

func (p *measuredPart) isDependency() bool {
	return p.Artifact != nil && p.Artifact.Kind.Class != artifact.Build
}

// ownerSet is a set of parts, with the storage that exactly those parts reference.
type ownerSet struct {
	first, last *measuredPart
	parent      *ownerSet // the set without last
	children    map[*measuredPart]*ownerSet
	partCount   int
	// allocatedBytes counts the inodes that are linked from exactly these parts.
	allocatedBytes int64
	// physicalBytes counts blocks, so a reflink moves bytes to a larger set.
	physicalBytes int64
	// snapshotBytes counts the blocks that only these parts and filesystem snapshots hold.
	snapshotBytes int64
	// inodeCount counts the inodes in the chunks that exactly these parts use.
	inodeCount int64
	// extrapolatedBytes is the allocated bytes, by size band, of which only a sample was opened.
	extrapolatedBytes [sizeBandCount]int64
}

// ownerTrie interns owner sets, so equal sets are the same pointer.
type ownerTrie struct {
	empty ownerSet
	sets  []*ownerSet
	// external represents every owner that was not walked, such as a package store or
	// a filesystem snapshot. It has no scan.Part, and sorts after every measured part.
	external *measuredPart
}

// addOwner returns set with part added. part.index must not be less than set.last.index.
func (t *ownerTrie) addOwner(set *ownerSet, part *measuredPart) *ownerSet {
	if set.last == part {
		return set
	}
	if child := set.children[part]; child != nil {
		return child
	}
	if set.children == nil {
		set.children = map[*measuredPart]*ownerSet{}
	}
	child := &ownerSet{first: cmp.Or(set.first, part), last: part, parent: set, partCount: set.partCount + 1}
	set.children[part] = child
	t.sets = append(t.sets, child)
	return child
}

// mergeOwners returns the set of the parts that link to any of inodes.
func (t *ownerTrie) mergeOwners(inodes []Inode) *ownerSet {
	var parts []*measuredPart
	for _, inode := range inodes {
		for set := inode.owners; set.last != nil; set = set.parent {
			parts = append(parts, set.last)
		}
	}
	slices.SortFunc(parts, func(a, b *measuredPart) int { return a.index - b.index })
	union := &t.empty
	for _, part := range parts {
		union = t.addOwner(union, part)
	}
	return union
}

// assignSetsToParts fills in measuredPart.ownerSets, once the totals are final.
func (t *ownerTrie) assignSetsToParts() {
	for _, set := range t.sets {
		if set.allocatedBytes == 0 && set.physicalBytes == 0 && set.snapshotBytes == 0 && set.inodeCount == 0 {
			continue
		}
		for prefix := set; prefix.last != nil; prefix = prefix.parent {
			prefix.last.ownerSets = append(prefix.last.ownerSets, set)
		}
	}
}
