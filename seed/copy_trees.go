package seed

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"wtjanitor/dedupe"
	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
)

// maxSourceAttempts bounds the copies of one install from worktrees that change meanwhile.
const maxSourceAttempts = 3

// applyInstall copies the trees of install, and returns it with the outcome. If the
// source is modified, packed or removed during the copy, it plans again without that source.
func (a *applier) applyInstall(ctx context.Context, install Install) Install {
	var failedSourcePaths []string
	for len(install.Trees) > 0 {
		err := a.copyTrees(ctx, install.Trees)
		if err == nil {
			break
		}
		failedSourcePaths = append(failedSourcePaths, install.Trees[0].Worktree.Path)
		install.Trees = nil
		install.Scripts = nil
		install.Refusal = err
		// The user has accepted only the links that the plan lists.
		if a.plan.Options.Mode != dedupe.Reflink || len(failedSourcePaths) == maxSourceAttempts || ctx.Err() != nil {
			break
		}
		if replanned, found := a.findOtherSource(ctx, install, failedSourcePaths); found {
			install = replanned
		}
	}
	return a.applyStoredSources(ctx, install)
}

func (a *applier) findOtherSource(ctx context.Context, install Install, failedSourcePaths []string) (replanned Install, found bool) {
	p := &planner{
		snapshot:          &scan.Snapshot{Repo: a.plan.Worktree.Repo},
		destination:       a.plan.Worktree,
		index:             a.plan.index,
		mode:              a.plan.Options.Mode,
		reporter:          a.reporter,
		failedSourcePaths: failedSourcePaths,
	}
	install.Refusal = nil
	replanned, _ = p.planInstall(ctx, install)
	return replanned, replanned.hasSource()
}

// copyTrees stages all the trees of one install, and renames them into the
// destination only if the source has not changed since it was walked.
func (a *applier) copyTrees(ctx context.Context, trees []*scan.Artifact) error {
	staged := make([]stagedTree, len(trees))
	var writtenBytes int64
	for i, tree := range trees {
		staged[i] = stagedTree{path: a.staging.NewPath(), sourceDir: tree.Root.Parent.Path(), relativePath: tree.RelativePath}
		treeBytes, err := a.stageTree(ctx, tree, staged[i].path)
		if err != nil {
			return err
		}
		writtenBytes += treeBytes
	}
	// Creating a hard link changes the source file's ctime.
	comparison := disk.Comparison{IgnoreCtime: func(*disk.Dir) bool { return true }, SkipDir: isExcludedFromCopy, SkipFile: pkgmgr.IsPnpmStateFile}
	for _, tree := range trees {
		err := comparison.VerifyUnchanged(ctx, tree.Root, tree.Root.Path())
		if changed, ok := errors.AsType[*disk.ChangedError](err); ok {
			return &RefusalError{Reason: ReasonSourceChanged, Path: changed.Path}
		}
		if err != nil {
			return err
		}
	}
	if err := a.publishTrees(staged); err != nil {
		return err
	}
	a.result.WrittenBytes += writtenBytes
	return nil
}

// stagedTree is a complete copy, at path, of a tree in sourceDir.
type stagedTree struct {
	path         string
	sourceDir    string
	relativePath string
}

// publishTrees renames all of the trees into the worktree, or none.
func (a *applier) publishTrees(trees []stagedTree) error {
	for i, tree := range trees {
		err := a.renameIntoWorktree(tree.path, tree.sourceDir, tree.relativePath)
		if err == nil {
			continue
		}
		for _, published := range trees[:i] {
			err = errors.Join(err, disk.Rename(filepath.Join(a.plan.Worktree.Path, published.relativePath), published.path))
		}
		return err
	}
	return nil
}

// keepsStoreLinks reports whether a copy of tree at destinationPath shares the
// files of pnpm's store through hard links, exactly as an install there would.
func keepsStoreLinks(tree *scan.Artifact, destinationPath string) bool {
	source, sourceErr := disk.Lstat(tree.Root.Path())
	destination, err := disk.Lstat(destinationPath)
	return pkgmgr.IsPnpmTree(tree.Root) && sourceErr == nil && err == nil && source.IsOnSameMount(&destination)
}

// isStoreLink reports whether pnpm has linked file, in one of its trees, to its
// store. Only its owner may link it again.
func isStoreLink(file disk.File) bool { return file.LinkCount > 1 && !file.Has(disk.OtherOwner) }

// isExcludedFromCopy matches the caches and generated clients in the root of a
// tree. A deeper directory with such a name may be part of a package.
func isExcludedFromCopy(dir *disk.Dir) bool {
	return dir.Parent != nil && pkgmgr.IsCheckoutSpecific(dir) && artifact.IsDependencyName(filepath.Base(dir.Parent.Name))
}

func (a *applier) stageTree(ctx context.Context, tree *scan.Artifact, stagedPath string) (writtenBytes int64, err error) {
	if a.plan.Options.Mode == dedupe.Symlink {
		client := a.plan.Worktree.Repo.Git
		if err := repolock.WithSharedFiles(ctx, client.GitDir, func() error { return client.AddExcludeRule(tree.RelativePath) }); err != nil {
			return 0, err
		}
		return 0, os.Symlink(tree.Root.Path(), stagedPath)
	}
	copier := &disk.Copier{SkipDir: isExcludedFromCopy, SkipFile: pkgmgr.IsPnpmStateFile}
	if keepsStoreLinks(tree, a.plan.Worktree.Path) {
		copier.ShouldLink = isStoreLink
	} else if a.plan.Options.Mode == dedupe.Hardlink {
		copier.ShouldLink = newLinkFilter(tree, a.plan.unlinkablePackages)
		if tree.HoldsLastActivity() {
			if err := a.lock.RecordLastActivity(tree.Worktree.AdminDir, tree.Worktree.LastActive); err != nil {
				return 0, err
			}
		}
	}
	err = copier.CopyTree(ctx, tree.Root, stagedPath)
	a.reporter.AddBytes(copier.WrittenBytes())
	return copier.WrittenBytes(), err
}

// newLinkFilter returns a predicate for the files of tree that may be hard linked.
func newLinkFilter(tree *scan.Artifact, excluded pkgmgr.PackageSet) func(disk.File) bool {
	linkableDirs := map[*disk.Dir]bool{}
	for _, pkg := range tree.Kind.Ecosystem.ListLinkablePackages(tree.Root, excluded) {
		for _, dir := range pkgmgr.ListPackageDirs(pkg) {
			linkableDirs[dir] = true
		}
	}
	return func(file disk.File) bool { return linkableDirs[file.Dir] && pkgmgr.IsLinkableFile(file) }
}
