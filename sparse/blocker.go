package sparse

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// BlockerKind classifies a Blocker.
type BlockerKind string

// The kinds of blocker.
const (
	// CheckFailed has an error of scan or inuse as its Cause.
	CheckFailed BlockerKind = "check failed"
	// WorktreeInUse and DirInUse have an error of inuse as their Cause.
	WorktreeInUse BlockerKind = "worktree in use"
	DirInUse      BlockerKind = "directory in use"
	ChangedFile   BlockerKind = "changed file"
	UntrackedFile BlockerKind = "untracked file"
	IgnoredFile   BlockerKind = "ignored file"
	// EditedArtifactFile is a file of an artifact that appears to be edited manually.
	EditedArtifactFile BlockerKind = "edited artifact file"
	// PathConflict is a path that the checkout of an added file would overwrite.
	PathConflict BlockerKind = "path conflict"
	// UnfetchedFile is an added file whose blob a partial clone does not have.
	UnfetchedFile BlockerKind = "unfetched file"
	// NestedEntry sets Nested.
	NestedEntry BlockerKind = "nested repository or mount"
	// UndeletableDir has a *scan.BlockerError as its Cause.
	UndeletableDir BlockerKind = "undeletable directory"
	// ReferencedDir sets Reference.
	ReferencedDir BlockerKind = "referenced directory"
)

// Blocker is one reason why a change would lose data or fail.
type Blocker struct {
	Kind BlockerKind
	// Path is relative to the worktree. It is empty if the blocker concerns the whole worktree.
	Path string
	// The other fields are set only for the kinds that document them.
	Cause     error
	Nested    scan.Nested
	Reference scan.CrossReference
}

// BlockedError reports that a worktree cannot change its cone.
type BlockedError struct {
	// Blockers is not empty.
	Blockers []Blocker
}

func (e *BlockedError) Error() string {
	first := e.Blockers[0]
	return fmt.Sprintf("cone change has %d blockers, first: %s %q", len(e.Blockers), first.Kind, first.Path)
}

// checkChange returns a *BlockedError unless change is verified to be safe.
func checkChange(ctx context.Context, snapshot *scan.Snapshot, activity *inuse.Snapshot, change *Change, requiresIdle bool) error {
	w := change.Worktree
	if w == nil {
		return newCheckFailure(scan.ErrIncomplete)
	}
	if requiresIdle {
		if err := activity.CheckIdle(w); err != nil {
			return &BlockedError{Blockers: []Blocker{{Kind: WorktreeInUse, Cause: err}}}
		}
	}
	if err := newCheckFailure(append(slices.Clone(w.Errors), activity.Err, w.Repo.SettingsErr)...); err != nil {
		return err
	}
	changedPaths := w.ChangedPaths
	// File times can hide a change, so every tracked file is read before anything is deleted.
	if len(change.removedDirs) > 0 || !w.IsComplete {
		verified, err := scan.Verify(ctx, w)
		if err != nil {
			return newCheckFailure(err)
		}
		changedPaths = verified.ListChangedPaths()
	}
	if err := newCheckFailure(change.Backup.FindBlocker()); err != nil {
		return err
	}
	blockers := slices.Concat(
		change.findChangedFiles(changedPaths),
		change.findCheckoutBlockers(),
		change.findUnrecoverableFiles(),
		change.findDirBlockers(activity, snapshot.ListReferencesInto(w.Worktree)),
	)
	if len(blockers) > 0 {
		return &BlockedError{Blockers: blockers}
	}
	return nil
}

// newCheckFailure returns nil if every one of errs is nil.
func newCheckFailure(errs ...error) error {
	var blockers []Blocker
	for _, err := range errs {
		if err != nil {
			blockers = append(blockers, Blocker{Kind: CheckFailed, Cause: err})
		}
	}
	if len(blockers) == 0 {
		return nil
	}
	return &BlockedError{Blockers: blockers}
}

// findChangedFiles tests against the cone and not against removedDirs. Git clears
// directories according to the index, so one that HEAD does not have counts too.
func (c *Change) findChangedFiles(changedPaths []string) []Blocker {
	var blockers []Blocker
	for _, file := range changedPaths {
		if !c.To.ContainsFile(file) {
			blockers = append(blockers, Blocker{Kind: ChangedFile, Path: file})
		}
	}
	return blockers
}

// findCheckoutBlockers returns what prevents git from writing the added files.
func (c *Change) findCheckoutBlockers() []Blocker {
	var blockers []Blocker
	tree := c.Worktree.Tree
	names := c.Worktree.NewNameResolver()
	for _, file := range c.addedFiles {
		dir, remainder := tree.FindDeepestDir(names.ResolvePath(tree, file.Path))
		name, _, hasMoreComponents := strings.Cut(remainder, "/")
		isUntrackedDir := remainder == "" && !scan.IsTracked(&dir.Entry)
		hasFileAsAncestor := hasMoreComponents && dir.Contains(name)
		if isUntrackedDir || hasFileAsAncestor {
			blockers = append(blockers, Blocker{Kind: PathConflict, Path: path.Join(dir.Rel(tree), name)})
		}
	}
	blockers = slices.CompactFunc(blockers, func(a, b Blocker) bool { return a.Path == b.Path })
	if index := slices.IndexFunc(c.addedFiles, func(file git.TreeFile) bool { return file.IsAbsent }); index >= 0 {
		blockers = append(blockers, Blocker{Kind: UnfetchedFile, Path: c.addedFiles[index].Path})
	}
	return blockers
}

// findUnrecoverableFiles returns the contents of the removed directories that neither git nor a rebuild can restore.
func (c *Change) findUnrecoverableFiles() []Blocker {
	var blockers []Blocker
	w := c.Worktree
	for _, file := range w.UntrackedPaths {
		if dir, _ := w.Tree.FindDeepestDir(file); c.isRemoved(dir) {
			blockers = append(blockers, Blocker{Kind: UntrackedFile, Path: file})
		}
	}
	var nestedDirs []*disk.Dir
	for _, nested := range w.Nested {
		if c.isRemoved(nested.Dir) {
			blockers = append(blockers, Blocker{Kind: NestedEntry, Path: nested.Dir.Rel(w.Tree), Nested: nested})
			nestedDirs = append(nestedDirs, nested.Dir)
		}
	}
	for _, file := range w.ListIgnoredFiles() {
		// The blocker of a nested repository stands for all of its files.
		if c.isRemoved(file.Dir) && !slices.ContainsFunc(nestedDirs, file.Dir.IsWithin) {
			blockers = append(blockers, Blocker{Kind: IgnoredFile, Path: file.Rel(w.Tree)})
		}
	}
	for _, artifact := range c.Artifacts {
		for _, file := range artifact.ListEdits() {
			blockers = append(blockers, Blocker{Kind: EditedArtifactFile, Path: file.Rel(w.Tree)})
		}
	}
	return blockers
}

// findDirBlockers returns the removed directories that are undeletable, in use, or the target of one of references.
func (c *Change) findDirBlockers(activity *inuse.Snapshot, references []scan.CrossReference) []Blocker {
	var blockers []Blocker
	for _, dir := range c.removedDirs {
		relativePath := dir.Rel(c.Worktree.Tree)
		if err := scan.FindDeletionBlocker(dir); err != nil {
			blockers = append(blockers, Blocker{Kind: UndeletableDir, Path: relativePath, Cause: err})
		}
		for _, use := range activity.ListProcessesIn(dir) {
			blockers = append(blockers, Blocker{Kind: DirInUse, Path: relativePath, Cause: &inuse.ProcessError{Use: use}})
		}
		for _, reference := range references {
			if disk.IsWithin(reference.TargetPath, dir.Path()) {
				blockers = append(blockers, Blocker{Kind: ReferencedDir, Path: relativePath, Reference: reference})
			}
		}
	}
	return blockers
}
