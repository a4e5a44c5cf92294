package scan

import (
	"maps"
	"slices"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/pkgmgr"
)

// WorktreeSnapshot is the state of one worktree at the time of Inspect. It is immutable.
type WorktreeSnapshot struct {
	*Worktree
	// IsComplete is true if the index, the ignore rules and the admin directory were
	// all read. Errors can still list a subdirectory that the walk could not read.
	IsComplete bool
	// Tree is the walked worktree directory.
	Tree *disk.Dir
	// Admin is the walked admin directory. It can be nil unless IsComplete is set.
	Admin *disk.Dir
	// Rest is everything in Tree outside Artifacts.
	Rest       *Part
	Artifacts  []*Artifact
	LastActive time.Time
	// ChangedPaths is sorted. It trusts file timestamps, unless it comes from Verify.
	ChangedPaths []string
	// UntrackedPaths is sorted. A directory that was not entered ends in a slash.
	UntrackedPaths []string
	IsLocked       bool
	LockReason     string
	Operations     []Operation
	// Nested lists the repositories, worktrees and mounts inside the worktree.
	Nested []Nested
	// Submodules lists the direct submodules that have a git directory. They are also in Nested.
	Submodules []*Submodule
	// Errors lists the read and git failures.
	Errors []error

	gitlinks    []gitlink
	privateRefs []git.Ref
	references  referenceSet // those whose Source is this worktree
}

// IsTracked reports whether the index, or that of a submodule, lists entry or, for a
// directory, a path in it. The entry must belong to the Tree of a WorktreeSnapshot.
func IsTracked(entry *disk.Entry) bool { return entry.Has(disk.Marked) }

// IsGitLink reports whether file is the worktree's own .git file.
func (w *WorktreeSnapshot) IsGitLink(file disk.File) bool {
	return file.Dir == w.Tree && file.Name() == ".git"
}

// GetIdleDuration returns the time from the last activity to now. It is never negative.
func (w *WorktreeSnapshot) GetIdleDuration(now time.Time) time.Duration {
	return max(0, now.Sub(w.LastActive))
}

// ListParts returns Rest, then the artifacts. It returns nil if w is nil.
func (w *WorktreeSnapshot) ListParts() Parts {
	if w == nil {
		return nil
	}
	return slices.Concat(Parts{w.Rest}, ListArtifactParts(w.Artifacts))
}

// SplitParts partitions the worktree so that dirs, which must be in Rest, can be
// measured separately. split has a new part for each of dirs, without the artifacts
// in it. remaining has a new part for what is left of Rest, then every artifact.
func (w *WorktreeSnapshot) SplitParts(dirs []*disk.Dir) (split, remaining Parts) {
	subparts := maps.Clone(w.Rest.subparts)
	newPart := func(root *disk.Dir) *Part {
		return &Part{Root: root, Volume: w.Rest.Volume, Worktree: w.Rest.Worktree, subparts: subparts}
	}
	for _, dir := range dirs {
		subparts[dir] = newPart(dir)
		split = append(split, subparts[dir])
	}
	return split, slices.Concat(Parts{newPart(w.Tree)}, ListArtifactParts(w.Artifacts))
}

// FindArtifactAt returns the artifact at relativePath, or nil.
func (w *WorktreeSnapshot) FindArtifactAt(relativePath string) *Artifact {
	for _, a := range w.Artifacts {
		if a.RelativePath == relativePath {
			return a
		}
	}
	return nil
}

// FindArtifactContaining returns the artifact whose root is dir or an ancestor of dir, or nil.
func (w *WorktreeSnapshot) FindArtifactContaining(dir *disk.Dir) *Artifact {
	for ; dir != nil; dir = dir.Parent {
		if part := w.Rest.subparts[dir]; part != nil {
			return part.Artifact
		}
	}
	return nil
}

// ListIgnoredFiles returns the ignored files that no rebuild recreates: those
// outside artifacts, and the secrets inside them.
func (w *WorktreeSnapshot) ListIgnoredFiles() []disk.File {
	var files []disk.File
	for dir := range w.Rest.Dirs() {
		files = w.appendIgnoredFiles(files, dir)
	}
	for _, a := range w.Artifacts {
		files = append(files, a.ListSecrets()...)
	}
	return files
}

// appendIgnoredFiles appends the files directly in dir that are neither tracked nor untracked.
func (w *WorktreeSnapshot) appendIgnoredFiles(files []disk.File, dir *disk.Dir) []disk.File {
	for file := range dir.Files() {
		if IsTracked(file.Entry) || w.IsGitLink(file) {
			continue
		}
		if _, isUntracked := slices.BinarySearch(w.UntrackedPaths, file.Rel(w.Tree)); !isUntracked {
			files = append(files, file)
		}
	}
	return files
}

// FindEnclosingModules returns the node_modules directory of an enclosing checkout
// that Node resolves imports from if this worktree has none. It returns "" if there
// is no such directory or w is nil.
func (w *WorktreeSnapshot) FindEnclosingModules() string {
	if w == nil {
		return ""
	}
	return pkgmgr.FindEnclosingModules(w.Tree, func(dir string) bool { return w.Repo.FindWorktreeContaining(dir) != nil })
}
