// Package backup decides which ignored files an operation stores and which it
// deletes. It deletes only what is proved reproducible. It also predicts what
// storing costs, and runs the deletion, on a full filesystem too.
package backup

import (
	"cmp"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
	"wtjanitor/scan"
)

// Mode selects how much of an artifact is stored.
type Mode uint8

const (
	// StoreUnreproducible deletes known build output, the files that pnpm's store has,
	// and custom artifacts. It stores the rest.
	StoreUnreproducible Mode = iota
	// StoreAll stores every file.
	StoreAll
	// DiscardArtifacts stores only the known secrets and the detected edits.
	DiscardArtifacts
	// StoreCaches stores only the run-time caches in a dependency tree. The caller has
	// verified that another checkout has every other file.
	StoreCaches
)

// Options are the inputs of NewPlan.
type Options struct {
	Mode Mode
	// IsWholeWorktree selects every artifact, and the ignored files outside them.
	IsWholeWorktree bool
	// Artifacts is the selection unless IsWholeWorktree is set. Except with StoreAll, the
	// caller must leave their known secrets in place, as ListItems does.
	Artifacts []*scan.Artifact
	// Snapshot, if set, supplies the other checkouts, whose files can substitute for
	// this worktree's on a full filesystem.
	Snapshot *scan.Snapshot
}

// Plan describes what one operation on one worktree stores. It is immutable.
type Plan struct {
	Worktree  *scan.WorktreeSnapshot
	Mode      Mode
	Artifacts []ArtifactPlan
	// Files are the ignored files outside artifacts.
	Files []disk.File

	isWholeWorktree bool
	snapshot        *scan.Snapshot
}

// NewPlan classifies the selected files of worktree by their paths and metadata.
func NewPlan(worktree *scan.WorktreeSnapshot, options Options) *Plan {
	plan := &Plan{Worktree: worktree, Mode: options.Mode, isWholeWorktree: options.IsWholeWorktree, snapshot: options.Snapshot}
	if worktree.IsOrphan {
		// Without an index, nothing proves that git did not track a file.
		plan.Mode = StoreAll
	}
	artifacts := options.Artifacts
	if options.IsWholeWorktree {
		artifacts = worktree.Artifacts
		plan.Files = slices.DeleteFunc(worktree.ListIgnoredFiles(), func(file disk.File) bool {
			return worktree.FindArtifactContaining(file.Dir) != nil
		})
	}
	for _, artifact := range artifacts {
		plan.Artifacts = append(plan.Artifacts, plan.planArtifact(artifact))
	}
	return plan
}

// IsEmpty reports whether the plan stores no file and no artifact.
func (p *Plan) IsEmpty() bool {
	return len(p.Files) == 0 && !slices.ContainsFunc(p.Artifacts, func(a ArtifactPlan) bool { return a.Disposition != Deleted })
}

// GetRawBytes returns the total size of the stored files, before deduplication and compression.
func (p *Plan) GetRawBytes() int64 {
	rawBytes := sumSizes(p.Files)
	for _, artifact := range p.Artifacts {
		rawBytes += artifact.StoredRawBytes
	}
	return rawBytes
}

func sumSizes(files []disk.File) int64 {
	var sizeBytes int64
	for _, file := range files {
		sizeBytes += file.Size
	}
	return sizeBytes
}

// FindBlocker returns an error for the first file that cannot be stored and restored unchanged.
func (p *Plan) FindBlocker() error {
	blocker := findUnstorableFile(slices.Values(p.Files))
	for _, artifact := range p.Artifacts {
		blocker = cmp.Or(blocker, findUnstorableFile(artifact.selectStored(artifact.Root.AllUnusualFiles())))
	}
	return blocker
}

// ListItems returns what the operation deletes: the worktree, or the artifacts without
// their known secrets. A stub stays unless the whole worktree is deleted.
func (p *Plan) ListItems() []removal.Item {
	if p.isWholeWorktree {
		return []removal.Item{{Dir: p.Worktree.Tree}}
	}
	var items []removal.Item
	for _, artifact := range p.Artifacts {
		if !artifact.IsStub {
			items = append(items, listItemsExcept(artifact.Root, artifact.retainedFiles)...)
		}
	}
	return items
}

// listItemsExcept returns the fewest items that cover all of dir except retainedFiles.
func listItemsExcept(dir *disk.Dir, retainedFiles []disk.File) []removal.Item {
	if !slices.ContainsFunc(retainedFiles, func(file disk.File) bool { return file.Dir.IsWithin(dir) }) {
		return []removal.Item{{Dir: dir}}
	}
	var items []removal.Item
	for file := range dir.Files() {
		if !slices.Contains(retainedFiles, file) {
			items = append(items, removal.Item{File: file})
		}
	}
	for _, child := range dir.Dirs {
		items = append(items, listItemsExcept(child, retainedFiles)...)
	}
	return items
}

// Entry summarizes a stored file, or a directory that is entirely ignored.
type Entry struct {
	// Path is relative to the worktree, and ends in a slash for a directory.
	Path  string
	Bytes int64
}

// ListEntries returns what is stored apart from the artifacts' trees, largest first: the
// files outside artifacts and, with DiscardArtifacts, the secrets and edits.
func (p *Plan) ListEntries() []Entry {
	bytesByPath := map[string]int64{}
	for _, file := range p.Files {
		bytesByPath[p.getEntryPath(file)] += file.Size
	}
	for _, artifact := range p.Artifacts {
		for _, file := range slices.Concat(artifact.looseFiles, artifact.edits) {
			bytesByPath[file.Rel(p.Worktree.Tree)] = file.Size
		}
	}
	var entries []Entry
	for path, sizeBytes := range bytesByPath {
		entries = append(entries, Entry{Path: path, Bytes: sizeBytes})
	}
	slices.SortFunc(entries, func(left, right Entry) int {
		return cmp.Or(cmp.Compare(right.Bytes, left.Bytes), cmp.Compare(left.Path, right.Path))
	})
	return entries
}

// getEntryPath returns the outermost untracked directory above file, or else the file's own path.
func (p *Plan) getEntryPath(file disk.File) string {
	root := p.Worktree.Tree
	var outermost *disk.Dir
	for dir := file.Dir; dir != root && !scan.IsTracked(&dir.Entry); dir = dir.Parent {
		outermost = dir
	}
	if outermost == nil {
		return file.Rel(root)
	}
	return outermost.Rel(root) + "/"
}
