package seed

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/record"
)

// applyStoredSources seeds install from the first of its StoredSources that proves clean and complete.
func (a *applier) applyStoredSources(ctx context.Context, install Install) Install {
	for index, source := range install.StoredSources {
		extracted, err := a.extractInstall(ctx, install, source)
		if err == nil {
			return extracted
		}
		if index == 0 {
			install.Refusal = &StoredSourceError{WorktreePath: source.WorktreePath, Err: err}
		}
	}
	return install
}

// extractInstall lays out the trees of source in the staging directory as they were in
// their worktree, verifies them like a live source's, and moves them into the worktree.
func (a *applier) extractInstall(ctx context.Context, install Install, source StoredSource) (Install, error) {
	destination := a.plan.Worktree
	stagedRoot := a.staging.NewPath()
	// A rejected tree must not take the space that the next one needs. Closing the staging directory reports a failure.
	defer func() { _ = disk.RemoveTree(ctx, stagedRoot) }()
	checkout, err := a.extractArtifacts(ctx, source.Artifacts, stagedRoot)
	if err != nil {
		return install, err
	}
	var trees []*disk.Dir
	var staged []stagedTree
	var treePaths []string
	for _, artifact := range source.Artifacts {
		relativePath := string(artifact.Path)
		tree := checkout.DirAtPath(relativePath)
		if err := checkRelocatable(tree, checkout, destination.Repo); err != nil {
			return install, err
		}
		trees = append(trees, tree)
		// The parent is absent outside the sparse cone.
		if destination.Tree.DirAtPath(path.Dir(relativePath)) != nil && a.plan.index.FindPathWithin(relativePath) == "" {
			staged = append(staged, stagedTree{path: tree.Path(), sourceDir: destination.Repo.Path, relativePath: relativePath})
			treePaths = append(treePaths, relativePath)
		}
	}
	if err := install.verify(pkgmgr.Installation{Lockfile: install.Lockfile, Root: trees[len(trees)-1], Trees: trees}); err != nil {
		return install, err
	}
	if err := checkIgnored(ctx, destination.Worktree, treePaths); err != nil {
		return install, err
	}
	if err := removeExcludedDirs(ctx, trees); err != nil {
		return install, err
	}
	if err := a.publishTrees(staged); err != nil {
		return install, err
	}
	a.result.WrittenBytes += checkout.SumAllocatedBytes()
	install.Refusal = nil
	install.Scripts = listScripts(&install, trees, checkout, destination.Tree)
	install.Extracted = &ExtractedInstall{Source: source, TreePaths: treePaths}
	return install, nil
}

// ExtractedInstall lists the trees, relative to the worktree root, that came from Source.
type ExtractedInstall struct {
	Source    StoredSource
	TreePaths []string
}

// extractArtifacts extracts each artifact at its path below stagedRoot, and returns a walk of stagedRoot.
func (a *applier) extractArtifacts(ctx context.Context, artifacts []record.Artifact, stagedRoot string) (*disk.Dir, error) {
	var requiredBytes int64
	for _, artifact := range artifacts {
		requiredBytes += artifact.AllocatedBytes
	}
	filesystem, err := disk.StatFilesystem(a.plan.Worktree.Path)
	if err != nil {
		return nil, err
	}
	if requiredBytes > filesystem.FreeBytes {
		return nil, &RefusalError{Reason: ReasonInsufficientSpace, Path: string(artifacts[len(artifacts)-1].Path)}
	}
	blobs := record.OpenStore(a.plan.Worktree.Repo.Git.GitDir)
	defer blobs.Close()
	for _, artifact := range artifacts {
		stagedPath := filepath.Join(stagedRoot, string(artifact.Path))
		if err := os.MkdirAll(filepath.Dir(stagedPath), 0o700); err != nil {
			return nil, err
		}
		if err := artifact.Extract(ctx, blobs, stagedPath, a.reporter); err != nil {
			return nil, err
		}
	}
	return disk.WalkTree(ctx, stagedRoot)
}

// removeExcludedDirs deletes from extracted trees what a copy would have left out.
func removeExcludedDirs(ctx context.Context, trees []*disk.Dir) error {
	for _, tree := range trees {
		for dir := range tree.AllDirs() {
			if !isExcludedFromCopy(dir) {
				continue
			}
			if err := disk.PreserveMtime(dir.Parent.Path(), func() error { return disk.RemoveTree(ctx, dir.Path()) }); err != nil {
				return err
			}
		}
	}
	return nil
}
