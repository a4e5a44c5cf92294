// Package usage computes the disk usage of scanned parts: allocated, on-disk,
// exclusive and duplicate bytes. It reads the parts and never modifies them.
package usage

import "wtjanitor/scan"

// Usage is the result of one Measure call. It is immutable and safe for
// concurrent use. A part that was not measured counts as zero bytes.
type Usage struct {
	// IsEstimated is set if duplicates and reflinked blocks were sampled.
	IsEstimated bool
	// IsSharingUnknown is set if a filesystem could not report which blocks are
	// shared, so on-disk and exclusive bytes are upper bounds.
	IsSharingUnknown bool
	// UnreadableCount is the number of files that could not be read.
	UnreadableCount int
	// FirstErr is the lexically first of their errors, so it does not depend on scheduling.
	FirstErr error

	parts map[*scan.Part]*measuredPart
	index *inodeIndex
}

// GetAllocatedBytes returns what du reports for parts: their blocks, each inode counted once.
func (u *Usage) GetAllocatedBytes(parts ...*scan.Part) int64 {
	var total int64
	for owners := range u.collectOwnerSets(parts) {
		total += owners.allocatedBytes
	}
	return total
}

// GetOnDiskBytes returns the allocated bytes of parts with reflinked blocks counted once.
func (u *Usage) GetOnDiskBytes(parts ...*scan.Part) int64 {
	var total int64
	for owners := range u.collectOwnerSets(parts) {
		total += max(0, owners.physicalBytes)
	}
	return total
}

// GetExclusiveBytes returns the bytes that deleting all of parts would free. The result
// is capped at the allocated bytes, although freed inodes can make the real gain larger.
func (u *Usage) GetExclusiveBytes(parts ...*scan.Part) int64 {
	return min(u.NewDeletion().Add(parts...), u.GetAllocatedBytes(parts...))
}

// GetSnapshotBytes returns the bytes that deleting all of parts would free only as filesystem snapshots expire.
func (u *Usage) GetSnapshotBytes(parts ...*scan.Part) int64 {
	return u.NewDeletion().AddGain(parts...).SnapshotBytes
}

// GetDuplicateBytes returns the bytes that sharing the files of parts with identical files would free.
func (u *Usage) GetDuplicateBytes(parts ...*scan.Part) int64 {
	var total int64
	for _, part := range parts {
		if measured := u.parts[part]; measured != nil {
			total += measured.duplicateBytes
		}
	}
	return total
}

// ListSameSizeGroups returns every group of two or more measured inodes with the
// same size and filesystem, largest size first. The caller owns the slices.
func (u *Usage) ListSameSizeGroups() [][]Inode {
	inodesByGroup := make([][]Inode, len(u.index.groups))
	var groups [][]Inode
	u.index.visitInodes(func(inode Inode, group *sizeGroup) {
		if group.inodeCount < 2 {
			return
		}
		if inodesByGroup[group.index] == nil {
			inodesByGroup[group.index] = make([]Inode, 0, group.inodeCount)
		}
		inodesByGroup[group.index] = append(inodesByGroup[group.index], inode)
	})
	for _, inodes := range inodesByGroup {
		if inodes != nil {
			groups = append(groups, inodes)
		}
	}
	return groups
}

// listOwnerSets returns the owner sets that contain part.
func (u *Usage) listOwnerSets(part *scan.Part) []*ownerSet {
	if measured := u.parts[part]; measured != nil {
		return measured.ownerSets
	}
	return nil
}

// collectOwnerSets returns the owner sets that contain any of parts.
func (u *Usage) collectOwnerSets(parts scan.Parts) map[*ownerSet]bool {
	sets := map[*ownerSet]bool{}
	for _, part := range parts {
		for _, owners := range u.listOwnerSets(part) {
			sets[owners] = true
		}
	}
	return sets
}

// Deletion predicts the gain in free space from deleting measured parts in
// several steps. Unlike a Usage, it is not safe for concurrent use.
type Deletion struct {
	usage              *Usage
	deletedOwnerCounts map[*ownerSet]int
}

// NewDeletion returns a Deletion in which no part is deleted yet.
func (u *Usage) NewDeletion() *Deletion {
	return &Deletion{usage: u, deletedOwnerCounts: map[*ownerSet]int{}}
}

// Add returns the bytes that deleting parts frees after the parts of earlier calls.
// Shared blocks count for the call that deletes their last owner. Add each part at most once.
func (d *Deletion) Add(parts ...*scan.Part) int64 { return d.AddGain(parts...).FreedBytes }

// Gain is the space that a deletion returns to the filesystem.
type Gain struct {
	// FreedBytes return at once.
	FreedBytes int64
	// SnapshotBytes return when the filesystem snapshots that hold them expire.
	SnapshotBytes int64
}

// AddGain is Add that also returns the bytes that snapshots hold.
func (d *Deletion) AddGain(parts ...*scan.Part) Gain {
	var gain Gain
	for _, part := range parts {
		for _, owners := range d.usage.listOwnerSets(part) {
			d.deletedOwnerCounts[owners]++
			if d.deletedOwnerCounts[owners] == owners.partCount {
				gain.FreedBytes += max(0, owners.physicalBytes) + owners.inodeCount*part.Volume.InodeSize()
				gain.SnapshotBytes += owners.snapshotBytes
			}
		}
	}
	return gain
}
