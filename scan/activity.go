package scan

import (
	"time"

	"wtjanitor/internal/disk"
)

// findLastActivity raises LastActive to the newest mtime in the tree or of the admin
// directory's HEAD. A time in the future is clamped to the current time.
func (b snapshotBuilder) findLastActivity() {
	var newestMtime int64
	if head, found := b.Admin.File("HEAD"); found {
		newestMtime = head.Mtime
	}
	for _, part := range b.ListParts() {
		newestMtime = max(newestMtime, part.findNewestMtime())
	}
	if modified := time.Unix(0, newestMtime); modified.After(b.LastActive) {
		b.LastActive = modified
	}
	if now := time.Now(); b.LastActive.After(now) {
		b.LastActive = now
	}
}

// findNewestMtime returns the newest mtime in the part, in nanoseconds. It skips
// hard-linked dependency files, which carry the mtime of another checkout, and the
// files whose mtime the inspection of a submodule or a clone updates.
func (p *Part) findNewestMtime() int64 {
	skipsHardLinks := p.IsDependencyTree()
	var newest int64
	for dir := range p.Dirs() {
		newest = max(newest, dir.Mtime)
		for file := range dir.Files() {
			if file.Mtime > newest && (!skipsHardLinks || file.LinkCount == 1) && !file.Has(disk.Mount) && !file.IsTouchedByGitReads() {
				newest = file.Mtime
			}
		}
	}
	return newest
}

// HoldsLastActivity reports whether the worktree's LastActive comes from an mtime in
// this part. If so, the caller must record LastActive before it deletes or hard-links
// the part's files, because their mtimes then stop counting.
func (p *Part) HoldsLastActivity() bool {
	return p.Worktree != nil && p.findNewestMtime() >= p.Worktree.LastActive.UnixNano()
}
