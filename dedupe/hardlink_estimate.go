package dedupe

import (
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// EstimateHardlinkBytes returns what a hard-link plan would free on the filesystems without reflinks.
// It reads no file content: packages with equal paths, file names, sizes and permissions count as identical.
func EstimateHardlinkBytes(snapshots []*scan.Snapshot, processes *inuse.Snapshot) int64 {
	worktrees := slices.DeleteFunc(listAllWorktrees(snapshots), func(w *scan.WorktreeSnapshot) bool {
		return !slices.ContainsFunc(listDependencyTrees(w), func(tree *scan.Artifact) bool { return !tree.Volume.MayReflink() })
	})
	if len(worktrees) == 0 {
		return 0
	}
	var freedBytes int64
	replacedLinkCounts := map[disk.ID]int{}
	for _, packages := range new(Plan).groupLinkablePackages(processes, worktrees) {
		moveSourceToFront(packages)
		for _, destination := range packages[1:] {
			freedBytes += destination.unlinkedBytes
			if destination.hasLinks {
				freedBytes += replaceLinks(packages[0], destination, replacedLinkCounts)
			}
		}
	}
	return freedBytes
}

// replaceLinks adds the files of destination that have several links to replacedLinkCounts,
// and returns the bytes of those whose last link that replaces.
func replaceLinks(source, destination installedPackage, replacedLinkCounts map[disk.ID]int) int64 {
	var freedBytes int64
	sourceFiles := source.listFiles()
	for i, file := range destination.listFiles() {
		if file.LinkCount == 1 || i >= len(sourceFiles) || file.Ino == sourceFiles[i].Ino {
			continue
		}
		replacedLinkCounts[file.ID()]++
		if replacedLinkCounts[file.ID()] == int(file.LinkCount) {
			freedBytes += file.GetAllocatedBytes()
		}
	}
	return freedBytes
}
