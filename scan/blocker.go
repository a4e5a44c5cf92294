package scan

import (
	"cmp"
	"fmt"

	"wtjanitor/internal/disk"
)

// BlockerKind is the reason why a directory tree cannot be deleted completely and safely.
type BlockerKind uint8

const (
	// BlockerNested means that the tree contains a repository, a worktree or a mount.
	BlockerNested BlockerKind = iota + 1
	// BlockerReadOnlyParent means that the parent directory is not writable.
	BlockerReadOnlyParent
	// BlockerUnreadable means that a directory could not be listed.
	BlockerUnreadable
	// BlockerOtherOwner means that another user owns a directory.
	BlockerOtherOwner
	// BlockerCloudPlaceholder means that a directory's content is not stored locally.
	BlockerCloudPlaceholder
	// BlockerMountUnknown means that the kernel does not report bind mounts (Linux before 5.8).
	BlockerMountUnknown
	// BlockerLowerLayer means that overlayfs cannot rename the directory, because a lower layer has it.
	BlockerLowerLayer
)

// BlockerError reports what prevents the deletion of a directory tree.
type BlockerError struct {
	Kind BlockerKind
	// Path is the absolute path of the directory that Kind refers to.
	Path   string
	Nested Nested // set for BlockerNested
	Err    error  // set for BlockerUnreadable
}

func (e *BlockerError) Error() string {
	switch e.Kind {
	case BlockerNested:
		return "nested repository or mount at " + e.Path
	case BlockerReadOnlyParent:
		return "read-only parent directory " + e.Path
	case BlockerUnreadable:
		return e.Err.Error()
	case BlockerOtherOwner:
		return "another user owns " + e.Path
	case BlockerCloudPlaceholder:
		return "cloud placeholder at " + e.Path
	case BlockerMountUnknown:
		return "unknown mount status of " + e.Path
	case BlockerLowerLayer:
		return e.Path + " is in a lower layer of overlayfs"
	}
	return fmt.Sprintf("deletion blocker %d at %s", e.Kind, e.Path)
}

func (e *BlockerError) Unwrap() error { return e.Err }

// FindBlocker returns a *BlockerError if the artifact cannot be deleted completely and safely.
func (a *Artifact) FindBlocker() error {
	if nested, found := a.findNested(); found {
		return &BlockerError{Kind: BlockerNested, Path: nested.Dir.Path(), Nested: nested}
	}
	if a.Root.Parent.Perm()&0o200 == 0 {
		return &BlockerError{Kind: BlockerReadOnlyParent, Path: a.Root.Parent.Path()}
	}
	return cmp.Or(a.Volume.FindRenameBlocker(a.Root), FindDeletionBlocker(a.Root))
}

// FindRenameBlocker returns a *BlockerError if dir, which is on the volume, cannot be quarantined.
func (v *Volume) FindRenameBlocker(dir *disk.Dir) error {
	if v.Type == "overlay" && disk.IsImmovableOverlayDir(dir.Path()) {
		return &BlockerError{Kind: BlockerLowerLayer, Path: dir.Path()}
	}
	return nil
}

// findNested returns the first entry of the worktree's Nested that is inside the artifact.
func (a *Artifact) findNested() (Nested, bool) {
	for _, nested := range a.Worktree.Nested {
		if nested.Dir.IsWithin(a.Root) {
			return nested, true
		}
	}
	return Nested{}, false
}

// isEmptyDir reports whether dir has no entries. Deleting it then requires only write access
// to its parent, whoever owns it. Docker leaves such directories as mount points.
func isEmptyDir(dir *disk.Dir) bool { return dir.FileCount() == 0 && len(dir.Dirs) == 0 }

// FindDeletionBlocker returns a *BlockerError for the first directory in tree that
// the current user cannot empty.
func FindDeletionBlocker(tree *disk.Dir) error {
	for dir := range tree.AllDirs() {
		switch {
		case dir.Err != nil:
			return &BlockerError{Kind: BlockerUnreadable, Path: dir.Path(), Err: dir.Err}
		case dir.Has(disk.Pruned | disk.Mount): // reported as Nested
		case dir.Has(disk.OtherOwner) && !isEmptyDir(dir):
			return &BlockerError{Kind: BlockerOtherOwner, Path: dir.Path()}
		case dir.Has(disk.Dataless):
			return &BlockerError{Kind: BlockerCloudPlaceholder, Path: dir.Path()}
		case dir.Has(disk.MountUnknown):
			return &BlockerError{Kind: BlockerMountUnknown, Path: dir.Path()}
		}
	}
	return nil
}
