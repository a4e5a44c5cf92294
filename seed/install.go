package seed

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
)

// Install is the set of dependency trees that one lockfile governs.
type Install struct {
	// Dir contains the lockfile. It is relative to the worktree root.
	Dir  string
	Kind *artifact.Kind
	// Lockfile is the destination's. It is zero if the project has none.
	Lockfile pkgmgr.Lockfile
	// Trees are the source's trees to copy. The tree beside the lockfile is last.
	Trees []*scan.Artifact
	// StoredSources are tried in order if Trees is empty. Apply sets Extracted if one is used.
	StoredSources []StoredSource
	Extracted     *ExtractedInstall
	// Refusal is the reason why Trees is empty. In a Result, it is nil if the trees came from elsewhere.
	Refusal error
	// Scripts are the steps that an install would have run afterwards.
	Scripts []Script
	// WasRun means that RunInstalls has installed the trees.
	WasRun bool

	// project is Dir in the destination.
	project *disk.Dir
}

// getRootTreePath returns the path of the tree beside the lockfile, relative to the worktree root.
func (i *Install) getRootTreePath() string { return path.Join(i.Dir, i.Kind.Name) }

func (i *Install) getLockfilePath() string { return path.Join(i.Dir, i.Lockfile.File.Name()) }

func (i *Install) hasLockfile() bool { return i.Lockfile.Manager != nil }

func (i Install) hasSource() bool { return len(i.Trees) > 0 || len(i.StoredSources) > 0 }

func (p *planner) planInstalls(ctx context.Context) []Install {
	var installs []Install
	for dir := range p.destination.Rest.Dirs() {
		if dir != p.destination.Tree && !scan.IsTracked(&dir.Entry) {
			continue
		}
		for _, candidate := range listCandidateInstalls(dir, p.destination.Tree) {
			if install, isRelevant := p.planInstall(ctx, candidate); isRelevant {
				installs = append(installs, install)
			}
		}
	}
	return installs
}

var installableKinds = artifact.ListInstallableKinds()

// listCandidateInstalls returns an install for each lockfile in dir and, if dir
// is the worktree root, for each project that has no lockfile.
func listCandidateInstalls(dir, worktreeRoot *disk.Dir) []Install {
	var installs []Install
	for _, kind := range installableKinds {
		var lockfile pkgmgr.Lockfile
		lockfiles := kind.Ecosystem.ListLockfiles(dir)
		hasLockfile := len(lockfiles) > 0 && kind.Ecosystem.FindInstallDir(dir, worktreeRoot) == dir
		if hasLockfile {
			lockfile = lockfiles[0]
		} else if dir != worktreeRoot || !kind.IsProjectDir(dir) {
			continue
		}
		install := Install{Dir: path.Clean(dir.Rel(worktreeRoot)), Kind: kind, Lockfile: lockfile, project: dir}
		// Kinds that differ only in name, such as .venv and venv, share a lockfile.
		index := slices.IndexFunc(installs, func(other Install) bool { return hasLockfile && other.Lockfile.File == lockfile.File })
		if index < 0 {
			installs = append(installs, install)
		} else if dir.Contains(kind.Name) {
			installs[index] = install
		}
	}
	return installs
}

// planInstall completes install from the first usable source, starting with the
// main checkout. isRelevant is false if there is nothing to copy or to report:
// the trees are installed, or no worktree has any and the lockfile is absent or,
// like a test fixture's, in a subdirectory.
func (p *planner) planInstall(ctx context.Context, install Install) (planned Install, isRelevant bool) {
	isInstalled := install.Kind.Ecosystem.IsInstalledIn(install.project)
	if isInstalled && install.project.Child(install.Kind.Name) == nil {
		return install, false // The tree is a symlink.
	}
	var firstRefusal error
	for _, source := range p.destination.Repo.ListPresent() {
		rootPath := filepath.Join(source.Path, install.getRootTreePath())
		if source == p.destination.Worktree || slices.Contains(p.failedSourcePaths, source.Path) || !isDirectory(rootPath) {
			continue
		}
		if isInstalled && !hasMissingTree(&install, source) {
			continue
		}
		install.Lockfile = selectLockfile(&install, rootPath)
		trees, err := p.selectTrees(ctx, &install, source)
		if err == nil {
			install.Trees = trees
			if !isInstalled && len(trees) > 0 {
				install.Scripts = listScripts(&install, listRoots(trees), trees[0].Worktree.Tree, p.destination.Tree)
			}
			return install, len(trees) > 0
		}
		if firstRefusal == nil {
			firstRefusal = &SourceError{Source: source, Err: err}
		}
	}
	install.StoredSources = p.listStoredSources(ctx, &install)
	if firstRefusal != nil {
		install.Refusal = firstRefusal
		return install, !isInstalled
	}
	install.Refusal = &RefusalError{Reason: ReasonNoSource, Path: install.getRootTreePath()}
	return install, !isInstalled && (install.Dir == "." && install.hasLockfile() || len(install.StoredSources) > 0)
}

// selectLockfile returns, of several lockfiles in one directory, the one whose
// manager installed the tree at rootPath. The others are left over from a migration.
func selectLockfile(install *Install, rootPath string) pkgmgr.Lockfile {
	for _, lockfile := range install.Kind.Ecosystem.ListLockfiles(install.project) {
		if hasInstallMarker(install, lockfile, rootPath) {
			return lockfile
		}
	}
	return install.Lockfile
}

// hasMissingTree reports whether source has a tree beside a manifest where the destination has none.
func hasMissingTree(install *Install, source *scan.Worktree) bool {
	return slices.ContainsFunc(listManifests(&install.Kind.Ecosystem, install.project), func(manifest disk.File) bool {
		treePath := filepath.Join(source.Path, install.Dir, manifest.Dir.Rel(install.project), install.Kind.Name)
		return !manifest.Dir.Contains(install.Kind.Name) && isDirectory(treePath)
	})
}

func isDirectory(path string) bool {
	info, err := disk.Lstat(path)
	return err == nil && info.IsDir()
}
