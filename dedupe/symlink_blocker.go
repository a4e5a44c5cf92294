package dedupe

import (
	"context"
	"path/filepath"
	"slices"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
)

// FindSymlinkBlocker returns a *RefusalError if no worktree may use tree through a symlink.
func FindSymlinkBlocker(tree *scan.Artifact) error {
	switch tree.Kind.Class {
	case artifact.Build:
		return &RefusalError{Kind: BuildOutput}
	case artifact.PathBound:
		return &RefusalError{Kind: PathBound}
	case artifact.Dependencies:
	}
	if tree.Submodule != nil {
		return &RefusalError{Kind: InSubmodule}
	}
	switch tree.Kind.Ecosystem.FindSymlinkBlocker(tree.Root) {
	case pkgmgr.ResolvesRealPath:
		return &RefusalError{Kind: ResolvesRealPath}
	case pkgmgr.RejectedByNextJS:
		return &RefusalError{Kind: RejectedByNextJS}
	case pkgmgr.NoSymlinkBlocker:
	}
	if hasWorkspaceLinks(tree) {
		return &RefusalError{Kind: WorkspaceLinks}
	}
	return nil
}

// hasWorkspaceLinks reports whether a symlink leaves tree by a relative path or points into a worktree.
func hasWorkspaceLinks(tree *scan.Artifact) bool {
	root := tree.Root.Path()
	for file := range tree.Root.AllFiles() {
		if !file.IsSymlink() {
			continue
		}
		target := GetLinkTarget(file)
		if disk.IsWithin(target, root) {
			continue
		}
		if !filepath.IsAbs(file.Target()) || tree.Worktree.Repo.FindWorktreeContaining(target) != nil {
			return true
		}
	}
	return false
}

// findReplacementBlocker returns the reason why tree may not be replaced with a symlink to source, which may be nil.
func findReplacementBlocker(ctx context.Context, snapshot *scan.Snapshot, tree, source *scan.Artifact, isEqual fileComparer) error {
	if err := FindSymlinkBlocker(tree); err != nil {
		return err
	}
	if source == nil || source.IsStub {
		return &RefusalError{Kind: NoSourceArtifact}
	}
	if err := tree.FindBlocker(); err != nil {
		return err
	}
	pointsIntoTree := func(reference scan.CrossReference) bool { return disk.IsWithin(reference.TargetPath, tree.Root.Path()) }
	if slices.ContainsFunc(snapshot.ListReferencesInto(tree.Worktree.Worktree), pointsIntoTree) {
		return &RefusalError{Kind: CrossReferenced}
	}
	if !hasSameLockfile(tree, source) {
		return &RefusalError{Kind: LockfileDiffers}
	}
	if difference := findContentDifference(ctx, tree.Root, source.Root, isEqual); difference != "" {
		return &RefusalError{Kind: ContentDiffers, RelativePath: difference}
	}
	return nil
}

// hasSameLockfile reports whether the trees have identical lockfiles, or neither has one.
func hasSameLockfile(tree, source *scan.Artifact) bool {
	ecosystem := &tree.Kind.Ecosystem
	lockfile, hasLockfile := ecosystem.FindLockfile(tree.Root.Parent, tree.Worktree.Tree)
	sourceLockfile, sourceHasLockfile := ecosystem.FindLockfile(source.Root.Parent, source.Worktree.Tree)
	if !hasLockfile || !sourceHasLockfile {
		return hasLockfile == sourceHasLockfile
	}
	return disk.CompareFiles(lockfile.File, sourceLockfile.File) == nil
}
