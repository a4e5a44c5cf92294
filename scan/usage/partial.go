package usage

import (
	"slices"

	"wtjanitor/internal/disk"
)

// maxCopyCount is how many files of the partial parts each sampled file is compared with.
const maxCopyCount = 3

// addPartialCopies adds to inodes the files that partial parts have at the same paths, with the same
// size. These stand in for the files that a complete walk would have added to the size group.
func (x *inodeIndex) addPartialCopies(inodes []Inode) []Inode {
	if len(x.partialParts) == 0 {
		return inodes
	}
	isListed := map[disk.ID]bool{}
	for _, inode := range inodes {
		isListed[inode.ID()] = true
	}
	extended := slices.Clone(inodes)
	for _, inode := range inodes {
		for _, found := range x.findCopies(inode) {
			if !isListed[found.ID()] {
				isListed[found.ID()] = true
				extended = append(extended, found)
			}
		}
	}
	// The first of several identical files counts as their original.
	slices.SortStableFunc(extended, func(a, b Inode) int { return a.owners.first.index - b.owners.first.index })
	return extended
}

func (x *inodeIndex) findCopies(inode Inode) []Inode {
	part := inode.GetPart()
	if part.Worktree == nil {
		return nil
	}
	relativeDir := inode.Dir.Rel(part.Worktree.Tree)
	var copies []Inode
	for _, partial := range x.partialParts {
		dir := partial.Root.DirAtPath(relativeDir)
		if dir == nil || !dir.WasEntered() || partial.Volume.PoolID != part.Volume.PoolID {
			continue
		}
		if file, found := dir.StatFile(inode.Name()); found && file.Size == inode.Size && hasBlocks(file) {
			copies = append(copies, Inode{File: file, owners: partial.singleton})
		}
		if len(copies) == maxCopyCount {
			break
		}
	}
	return copies
}

// findMeasuredFile returns the first of files that is not in a partial part or, without one, the first.
func findMeasuredFile(files []sampledFile) *sampledFile {
	return &files[max(0, slices.IndexFunc(files, func(file sampledFile) bool { return !file.GetPart().IsPartial }))]
}
