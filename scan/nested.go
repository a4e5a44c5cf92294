package scan

import (
	"context"
	"path/filepath"

	"wtjanitor/internal/disk"
)

// NestedKind is the type of a Nested entry.
type NestedKind uint8

const (
	// NestedSubmoduleObjects is a submodule's git directory inside the admin directory.
	NestedSubmoduleObjects NestedKind = iota + 1
	// NestedRootMount means that the worktree root is itself a mount or a btrfs subvolume.
	NestedRootMount
	// NestedMount is a mounted directory or file.
	NestedMount
	// NestedWorktree is another worktree of the same repository.
	NestedWorktree
	// NestedRepository is a directory that has a .git entry.
	NestedRepository
	// NestedBareRepository is an untracked git directory.
	NestedBareRepository
)

// Nested is a repository, worktree or mount that must not be deleted with the
// worktree that contains it.
type Nested struct {
	Kind NestedKind
	// Dir is the nested directory, or the parent of a mounted file. It is the worktree
	// root for NestedSubmoduleObjects and NestedRootMount.
	Dir *disk.Dir
	// Path is relative to the worktree root. It is absolute for
	// NestedSubmoduleObjects and empty for NestedRootMount.
	Path string
}

// findNested sets Nested. It omits a clone inside an artifact that can be fetched again.
func (b snapshotBuilder) findNested(ctx context.Context) {
	if modules := b.Admin.Child("modules"); modules != nil && !b.IsMain && len(modules.Dirs) > 0 {
		b.Nested = append(b.Nested, Nested{Kind: NestedSubmoduleObjects, Dir: b.Tree, Path: modules.Path()})
	}
	if !b.IsMain && isMountRoot(b.Path) {
		b.Nested = append(b.Nested, Nested{Kind: NestedRootMount, Dir: b.Tree})
	}
	for file := range b.Tree.AllUnusualFiles() {
		if file.Has(disk.Mount) {
			b.Nested = append(b.Nested, Nested{Kind: NestedMount, Dir: file.Dir, Path: file.Rel(b.Tree)})
		}
	}
	for dir := range b.Tree.AllDirs() {
		if kind, isNested := b.classifyNested(ctx, dir); isNested {
			b.Nested = append(b.Nested, Nested{Kind: kind, Dir: dir, Path: dir.Rel(b.Tree)})
		}
	}
}

func (b snapshotBuilder) classifyNested(ctx context.Context, dir *disk.Dir) (kind NestedKind, isNested bool) {
	switch {
	case dir == b.Tree, dir.Has(disk.Pruned) && b.IsMain && dir.Name == ".git":
		return 0, false
	case dir.Has(disk.Pruned):
		return NestedWorktree, true
	case dir.Has(disk.Mount):
		return NestedMount, true
	case dir.Contains(".git"):
		container := b.FindArtifactContaining(dir)
		if container == nil {
			return NestedRepository, true
		}
		ignoredFiles, isDisposable := evaluateClone(ctx, dir, b.Worktree)
		container.cloneIgnoredFiles = append(container.cloneIgnoredFiles, ignoredFiles...)
		return NestedRepository, !isDisposable
	case dir.Name != ".git" && isUntrackedGitDir(dir):
		isDisposable := b.FindArtifactContaining(dir) != nil && isDisposableMirror(ctx, dir)
		return NestedBareRepository, !isDisposable
	}
	return 0, false
}

// isUntrackedGitDir reports whether dir is a git directory. It excludes a test
// fixture that the enclosing repository tracks.
func isUntrackedGitDir(dir *disk.Dir) bool {
	if dir.Child("objects") == nil {
		return false
	}
	head, found := dir.File("HEAD")
	return found && !IsTracked(head.Entry) && (dir.Contains("refs") || dir.Contains("packed-refs"))
}

// isMountRoot reports whether path is a mount point or a btrfs subvolume, which
// cannot be deleted like a directory.
func isMountRoot(path string) bool {
	info, err := disk.Lstat(path)
	if err != nil {
		return false
	}
	parentInfo, err := disk.Lstat(filepath.Dir(path))
	return err == nil && !info.IsOnSameMount(&parentInfo)
}
