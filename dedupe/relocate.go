package dedupe

import (
	"iter"
	"path/filepath"
	"strings"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// newMtimeAdjuster returns a function that maps the mtimes of files to mtimes no later than
// lastActive, so that copies do not count as activity. It shifts all of them by the same
// duration, so that manual edits remain detectable.
func newMtimeAdjuster(lastActive time.Time, files iter.Seq[disk.File]) func(mtime int64) int64 {
	limit := lastActive.UnixNano()
	now := time.Now().UnixNano()
	var shift int64
	for file := range files {
		shift = max(shift, min(file.Mtime, now)-limit)
	}
	return func(mtime int64) int64 { return min(mtime-shift, limit) }
}

// NewRetargeter returns a function that computes the targets of the symlinks in tree, for a copy
// of tree at destination in w. Links within tree stay within the copy, and links into
// the worktree of tree point to the same relative path in w.
func NewRetargeter(tree *disk.Dir, destination string, w *scan.Worktree) func(link disk.File) string {
	root := tree.Path()
	source := w.Repo.FindWorktreeContaining(root)
	return func(link disk.File) string {
		target := GetLinkTarget(link)
		switch {
		case disk.IsWithin(target, root) && !filepath.IsAbs(link.Target()):
			return link.Target()
		case disk.IsWithin(target, root):
			target = destination + strings.TrimPrefix(target, root)
		case source != nil && w.Repo.FindWorktreeContaining(target) == source:
			target = w.Path + strings.TrimPrefix(target, source.Path)
		default:
			return target
		}
		relativeTarget, _ := filepath.Rel(filepath.Join(destination, link.Dir.Rel(tree)), target) // both paths are absolute
		return relativeTarget
	}
}

// GetLinkTarget returns the absolute target of a symlink, without following further links.
func GetLinkTarget(link disk.File) string {
	if filepath.IsAbs(link.Target()) {
		return filepath.Clean(link.Target())
	}
	return filepath.Join(link.Dir.Path(), link.Target())
}
