package usage

import (
	"cmp"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// snapshotDetector estimates the time of the newest snapshot of each subvolume, which an
// unprivileged process cannot query. A snapshot holds every file that was unchanged since then.
//
// APFS identifies the files that only a snapshot holds. btrfs only says that a file is shared,
// so there a snapshot is inferred from files that share their blocks with no measured file,
// and that are older than every unshared file.
type snapshotDetector struct {
	// hasSharedGitDir is keyed by Volume.PoolID. It rules out a measurement whose oldest files are
	// all clones, such as that of a seeded worktree alone.
	hasSharedGitDir map[uint64]bool
	// oldestUnsharedCtimes and snapshotCtimes are keyed by device, which identifies a subvolume.
	oldestUnsharedCtimes map[uint64]int64
	snapshotCtimes       map[uint64]int64
}

func newSnapshotDetector(parts scan.Parts) *snapshotDetector {
	detector := &snapshotDetector{
		hasSharedGitDir:      map[uint64]bool{},
		oldestUnsharedCtimes: map[uint64]int64{},
		snapshotCtimes:       map[uint64]int64{},
	}
	for _, part := range parts {
		if part.Worktree == nil && part.Volume.Type == "btrfs" && !detector.hasSharedGitDir[part.Volume.PoolID] {
			detector.hasSharedGitDir[part.Volume.PoolID] = areOldestFilesShared(part)
		}
	}
	return detector
}

// areOldestFilesShared probes the files of part with the oldest ctimes, apart from inline files.
func areOldestFilesShared(part *scan.Part) bool {
	const probeCount = 8
	var files []disk.File
	for dir := range part.Dirs() {
		for file := range dir.Files() {
			if hasBlocks(file) && file.Size > btrfsMaxInlineBytes {
				files = append(files, file)
			}
		}
	}
	slices.SortFunc(files, func(a, b disk.File) int { return cmp.Compare(a.Ctime, b.Ctime) })
	return !slices.ContainsFunc(files[:min(probeCount, len(files))], func(file disk.File) bool {
		handle, err := file.Open()
		if err != nil {
			return false
		}
		defer handle.Close()
		layout, err := handle.ReadLayout(file.Entry)
		return err == nil && isUnshared(file, layout)
	})
}

func isUnshared(file disk.File, layout disk.Layout) bool {
	return layout.SharedBytes == 0 && !layout.Inline && layout.ReservedBytes < file.GetAllocatedBytes()
}

// addFile records a file whose layout was read.
func (d *snapshotDetector) addFile(file *sampledFile) {
	device := file.Dir.Dev
	if file.layout.IsSnapshotOnly {
		d.snapshotCtimes[device] = max(d.snapshotCtimes[device], file.Ctime)
	}
	oldestCtime, found := d.oldestUnsharedCtimes[device]
	if isUnshared(file.File, file.layout) && (!found || file.Ctime < oldestCtime) {
		d.oldestUnsharedCtimes[device] = file.Ctime
	}
}

// inferSnapshots runs after the last addFile.
func (d *snapshotDetector) inferSnapshots(allBlocks []sharedBlocks) {
	for _, blocks := range allBlocks {
		oldestCtime, found := d.oldestUnsharedCtimes[blocks.device]
		isEvidence := blocks.isUnmatched && !blocks.hasOutsideClone && (!found || blocks.ctime < oldestCtime)
		if isEvidence && d.hasSharedGitDir[blocks.owners.first.Volume.PoolID] {
			d.snapshotCtimes[blocks.device] = max(d.snapshotCtimes[blocks.device], blocks.ctime)
		}
	}
}

// holds reports whether a snapshot holds blocks, and would be their last owner outside the measured parts.
func (d *snapshotDetector) holds(blocks sharedBlocks) bool {
	snapshotCtime, found := d.snapshotCtimes[blocks.device]
	return found && blocks.ctime <= snapshotCtime && !blocks.hasOutsideClone
}
