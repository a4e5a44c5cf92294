package seed

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
)

// checkCopyable fails unless the destination's lockfile determines trees that work at any path.
func (i *Install) checkCopyable() error {
	if i.Kind.Class != artifact.Dependencies {
		return &RefusalError{Reason: ReasonPathBound, Path: i.getRootTreePath()}
	}
	if !i.hasLockfile() {
		return &RefusalError{Reason: ReasonNoLockfile, Path: i.getRootTreePath()}
	}
	content, err := os.ReadFile(i.Lockfile.File.Path())
	if pkgmgr.CopiesLocalDirectory(content) {
		return &RefusalError{Reason: ReasonLocalDirectoryPackage, Path: i.getLockfilePath()}
	}
	return err
}

// verify fails unless installation is a clean and complete install of its lockfile.
func (i *Install) verify(installation pkgmgr.Installation) error {
	err := i.Kind.Ecosystem.VerifyInstall(installation)
	modified, isModified := errors.AsType[*pkgmgr.ModifiedError](err)
	switch {
	case !isModified:
		return err
	case modified.IsDirectory:
		return &RefusalError{Reason: ReasonDirectoryModified, Path: path.Join(i.Dir, modified.Path)}
	default:
		return &RefusalError{Reason: ReasonEdited, Path: path.Join(i.Dir, modified.Path)}
	}
}

// checkRelocatable fails if tree, which is below checkout, is partly unreadable, or has
// a symlink that a copy must not keep: an absolute one into a worktree of repo or in
// the position of a package, or a relative one out of checkout.
func checkRelocatable(tree, checkout *disk.Dir, repo *scan.Repository) error {
	if err := tree.FirstError(); err != nil {
		return err
	}
	checkoutPath := checkout.Path()
	packageSymlinks := pkgmgr.ListPackageSymlinks(tree)
	for file := range tree.AllFiles() {
		if !file.IsSymlink() {
			continue
		}
		target := dedupe.GetLinkTarget(file)
		targetWorktree := repo.FindWorktreeContaining(target)
		isInNestedWorktree := targetWorktree != nil && len(targetWorktree.Path) > len(checkoutPath)
		isPathBound := !disk.IsWithin(target, checkoutPath) || isInNestedWorktree
		if filepath.IsAbs(file.Target()) {
			isPathBound = targetWorktree != nil || slices.Contains(packageSymlinks, file)
		}
		if isPathBound {
			return &RefusalError{Reason: ReasonPathBoundSymlink, Path: file.Rel(checkout)}
		}
	}
	return nil
}

// inputReader returns the content of a source's file, by its path from the lockfile's directory.
type inputReader func(relativePath string) ([]byte, error)

func readFileIn(dir string) inputReader {
	return func(relativePath string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, relativePath)) }
}

// compareInputs fails unless the manifests, configuration files and patches of the
// destination's project, and the source's at sourceInputs, are equivalent in both.
func (i *Install) compareInputs(sourceInputs []string, readSource inputReader) error {
	ecosystem := &i.Kind.Ecosystem
	readDestination := readFileIn(i.project.Path())
	for _, relativePath := range slices.Concat(i.listInputs(), sourceInputs) {
		content, err := readDestination(relativePath)
		sourceContent, sourceErr := readSource(relativePath)
		isEquivalent := bytes.Equal
		if path.Base(relativePath) == ecosystem.Manifest {
			isEquivalent = ecosystem.AreManifestsEquivalent
		}
		if err != nil || sourceErr != nil || !isEquivalent(content, sourceContent) {
			return &RefusalError{Reason: ReasonInputDiffers, Path: path.Join(i.Dir, relativePath)}
		}
	}
	return nil
}

// listInputs returns the destination's files that affect the install, other than the lockfile.
func (i *Install) listInputs() []string {
	var paths []string
	for _, manifest := range listManifests(&i.Kind.Ecosystem, i.project) {
		paths = append(paths, manifest.Rel(i.project))
	}
	return append(paths, listCheckoutInputs(&i.Kind.Ecosystem, i.project)...)
}

// listManifests returns the tracked manifests at and below project.
func listManifests(ecosystem *pkgmgr.Ecosystem, project *disk.Dir) []disk.File {
	var manifests []disk.File
	project.Visit(func(dir *disk.Dir) bool {
		if manifest, found := dir.File(ecosystem.Manifest); found && scan.IsTracked(manifest.Entry) {
			manifests = append(manifests, manifest)
		}
		return dir == project || scan.IsTracked(&dir.Entry)
	})
	return manifests
}

// listCheckoutInputs returns the patches and configuration files of project, relative to it.
func listCheckoutInputs(ecosystem *pkgmgr.Ecosystem, project *disk.Dir) []string {
	var paths []string
	for _, patch := range pkgmgr.ListPatchFiles(project) {
		paths = append(paths, patch.Rel(project))
	}
	for _, name := range append([]string{ecosystem.ProjectFile}, ecosystem.ConfigFiles...) {
		// An untracked .npmrc contains credentials, which do not affect the tree.
		if file, found := project.File(name); found && scan.IsTracked(file.Entry) {
			paths = append(paths, name)
		}
	}
	return paths
}
