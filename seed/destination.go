package seed

import (
	"context"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// checkIgnored fails unless git would ignore a directory at each of treePaths in destination.
func checkIgnored(ctx context.Context, destination *scan.Worktree, treePaths []string) error {
	var paths []string
	for _, treePath := range treePaths {
		paths = append(paths, treePath+"/")
	}
	isIgnored, err := destination.Git().AreIgnored(ctx, paths)
	if err != nil {
		return err
	}
	if index := slices.Index(isIgnored, false); index >= 0 {
		return &RefusalError{Reason: ReasonNotIgnored, Path: paths[index], Destination: destination}
	}
	return nil
}

// checkMode checks the preconditions of the sharing mode.
func (p *planner) checkMode(ctx context.Context, trees []*scan.Artifact, rootTree *scan.Artifact) error {
	switch p.mode {
	case dedupe.Hardlink:
		return inuse.Observe(ctx, inuse.Explicit).CheckIdle(rootTree.Worktree)
	case dedupe.Symlink:
		return checkSymlinkable(trees, rootTree)
	default:
		return p.checkFreeSpace(trees, rootTree)
	}
}

func checkSymlinkable(trees []*scan.Artifact, rootTree *scan.Artifact) error {
	// A symlinked tree resolves packages upwards through rootTree, even if that is not linked.
	if !slices.Contains(trees, rootTree) {
		trees = append(slices.Clone(trees), rootTree)
	}
	for _, tree := range trees {
		if err := dedupe.FindSymlinkBlocker(tree); err != nil {
			return err
		}
	}
	if !rootTree.Worktree.IsMain {
		return &RefusalError{Reason: ReasonSourceNotMain, Path: rootTree.RelativePath}
	}
	return nil
}

func (p *planner) checkFreeSpace(trees []*scan.Artifact, rootTree *scan.Artifact) error {
	volume := p.destination.Rest.Volume
	if volume.Sharing.SupportsReflinks() && volume.PoolID == rootTree.Volume.PoolID {
		return nil
	}
	var requiredBytes int64
	for _, tree := range trees {
		requiredBytes += tree.Root.SumAllocatedBytes()
	}
	if keepsStoreLinks(rootTree, p.destination.Path) {
		requiredBytes = 0
		for file := range rootTree.Root.AllFiles() {
			if !isStoreLink(file) {
				requiredBytes += file.GetAllocatedBytes()
			}
		}
	}
	if requiredBytes > volume.FreeBytes {
		return &RefusalError{Reason: ReasonInsufficientSpace, Path: rootTree.RelativePath}
	}
	return nil
}
