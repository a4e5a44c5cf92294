package seed

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
)

// selectTrees returns the trees of source that install needs, which may be none,
// or the reason why source cannot be used.
func (p *planner) selectTrees(ctx context.Context, install *Install, source *scan.Worktree) ([]*scan.Artifact, error) {
	if err := p.checkWithoutWalking(install, source); err != nil {
		return nil, err
	}
	rootTree, err := p.inspectRootTree(ctx, install, source)
	if err != nil {
		return nil, err
	}
	governed := listGovernedTrees(rootTree)
	selected, err := p.filterMissingTrees(install, rootTree, governed)
	if err != nil || len(selected) == 0 {
		return nil, err
	}
	sourceProject := rootTree.Root.Parent
	lockfile := install.Lockfile
	var found bool
	lockfile.File, found = sourceProject.File(lockfile.File.Name())
	if !found {
		return nil, &RefusalError{Reason: ReasonInputDiffers, Path: install.getLockfilePath()}
	}
	for _, tree := range selected {
		if err := checkRelocatable(tree.Root, tree.Worktree.Tree, source.Repo); err != nil {
			return nil, err
		}
	}
	if err := install.verify(pkgmgr.Installation{Lockfile: lockfile, Root: rootTree.Root, Trees: listRoots(governed)}); err != nil {
		return nil, err
	}
	if err := install.compareInputs(listCheckoutInputs(&install.Kind.Ecosystem, sourceProject), readFileIn(sourceProject.Path())); err != nil {
		return nil, err
	}
	if err := checkIgnored(ctx, p.destination.Worktree, listTreePaths(selected)); err != nil {
		return nil, err
	}
	if err := p.checkMode(ctx, selected, rootTree); err != nil {
		return nil, err
	}
	return selected, nil
}

// checkWithoutWalking rejects source by reading a few files, so that the cost of
// planning does not grow with the trees of the worktrees that cannot be used.
func (p *planner) checkWithoutWalking(install *Install, source *scan.Worktree) error {
	if err := install.checkCopyable(); err != nil {
		return err
	}
	if err := checkLockfile(install, source); err != nil {
		return err
	}
	rootPath := filepath.Join(source.Path, install.getRootTreePath())
	isPnpm := install.Lockfile.Manager == pkgmgr.Pnpm
	if isPnpm && p.mode == dedupe.Symlink {
		return &RefusalError{Reason: ReasonPathBound, Path: install.getRootTreePath()}
	}
	if !hasInstallMarker(install, install.Lockfile, rootPath) {
		return install.Kind.Ecosystem.NewMissingMarkerError()
	}
	if isPnpm {
		if err := pkgmgr.CheckPnpmTreeIsReusable(rootPath, install.Lockfile.File); err != nil {
			return err
		}
	}
	return install.compareInputs(nil, readFileIn(filepath.Join(source.Path, install.Dir)))
}

func hasInstallMarker(install *Install, lockfile pkgmgr.Lockfile, rootPath string) bool {
	markerNames := install.Kind.Ecosystem.ListInstallMarkers(lockfile.Manager)
	return slices.ContainsFunc(markerNames, func(name string) bool { return disk.Exists(filepath.Join(rootPath, name)) })
}

// checkLockfile fails unless source has an identical lockfile.
func checkLockfile(install *Install, source *scan.Worktree) error {
	content, err := os.ReadFile(install.Lockfile.File.Path())
	sourceContent, sourceErr := os.ReadFile(filepath.Join(source.Path, install.getLockfilePath()))
	if err != nil || sourceErr != nil || !bytes.Equal(content, sourceContent) {
		return &RefusalError{Reason: ReasonInputDiffers, Path: install.getLockfilePath()}
	}
	return nil
}

// inspectRootTree walks source, unless it has been walked, and returns its tree beside the lockfile.
func (p *planner) inspectRootTree(ctx context.Context, install *Install, source *scan.Worktree) (*scan.Artifact, error) {
	snapshot, err := p.snapshot.Extend(ctx, p.reporter, source)
	if err != nil {
		return nil, err
	}
	p.snapshot = snapshot
	inspected := snapshot.Get(source)
	tree := inspected.FindArtifactAt(install.getRootTreePath())
	if tree != nil && pkgmgr.IsPnpmTree(tree.Root) && install.Lockfile.Manager != pkgmgr.Pnpm {
		return nil, &RefusalError{Reason: ReasonPathBound, Path: tree.RelativePath}
	}
	if tree == nil || !inspected.IsComplete {
		return nil, &RefusalError{Reason: ReasonNotArtifact, Path: install.getRootTreePath()}
	}
	return tree, nil
}

// listGovernedTrees returns the trees that have the same lockfile as rootTree, including rootTree.
func listGovernedTrees(rootTree *scan.Artifact) []*scan.Artifact {
	source := rootTree.Worktree
	return slices.DeleteFunc(slices.Clone(source.Artifacts), func(tree *scan.Artifact) bool {
		return tree.IsStub || tree.Kind != rootTree.Kind || tree.Kind.Ecosystem.FindInstallDir(tree.Root.Parent, source.Tree) != rootTree.Root.Parent
	})
}

// filterMissingTrees returns the trees that the destination lacks. rootTree is last
// because it contains the install marker: until it is in place, nothing appears installed.
func (p *planner) filterMissingTrees(install *Install, rootTree *scan.Artifact, trees []*scan.Artifact) ([]*scan.Artifact, error) {
	var missing []*scan.Artifact
	for _, tree := range trees {
		ecosystem := &install.Kind.Ecosystem
		parent := p.destination.Tree.DirAtPath(path.Dir(tree.RelativePath))
		holdsOnlyCaches := parent != nil && parent.Contains(tree.Root.Name) && !ecosystem.IsInstalledIn(parent)
		if holdsOnlyCaches && pkgmgr.IsStub(parent.Child(tree.Root.Name)) {
			return nil, &RefusalError{Reason: ReasonOccupiedByStub, Path: tree.RelativePath}
		}
		if holdsOnlyCaches && ecosystem.IsInstalledIn(tree.Root.Parent) {
			return nil, &RefusalError{Reason: ReasonOccupiedByCaches, Path: tree.RelativePath}
		}
		if tree != rootTree && p.canCreate(tree.RelativePath, tree.Root.Parent) {
			missing = append(missing, tree)
		}
	}
	if !install.project.Contains(install.Kind.Name) {
		missing = append(missing, rootTree)
	}
	return missing, nil
}

func listTreePaths(trees []*scan.Artifact) []string {
	paths := make([]string, len(trees))
	for i, tree := range trees {
		paths[i] = tree.RelativePath
	}
	return paths
}

func listRoots(trees []*scan.Artifact) []*disk.Dir {
	roots := make([]*disk.Dir, len(trees))
	for i, tree := range trees {
		roots[i] = tree.Root
	}
	return roots
}
