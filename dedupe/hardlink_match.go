package dedupe

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"

	"github.com/cespare/xxhash/v2"
)

// FindUnlinkablePackages returns the packages that any of the worktrees patches or has
// edited. Those are rewritten in place, and a hard link would propagate the write.
func FindUnlinkablePackages(worktrees []*scan.WorktreeSnapshot) pkgmgr.PackageSet {
	names := pkgmgr.PackageSet{}
	for _, w := range worktrees {
		if w.Tree == nil {
			continue
		}
		projects := []*disk.Dir{w.Tree}
		for _, tree := range listDependencyTrees(w) {
			projects = append(projects, tree.Root.Parent)
			maps.Copy(names, tree.Kind.Ecosystem.ListPackagesContaining(tree.Root, tree.ListEdits()))
		}
		for _, project := range slices.Compact(projects) {
			maps.Copy(names, pkgmgr.ReadPatchTargets(project).Packages)
		}
	}
	return names
}

func listDependencyTrees(w *scan.WorktreeSnapshot) []*scan.Artifact {
	return slices.DeleteFunc(slices.Clone(w.Artifacts), func(a *scan.Artifact) bool { return !a.IsDependencyTree() || a.IsStub })
}

// installedPackage is one package in one dependency tree.
type installedPackage struct {
	tree *scan.Artifact
	dir  *disk.Dir
	key  packageKey
	// fileCount is the length of the result of listFiles.
	fileCount int
	// unlinkedBytes is the allocated bytes of those files that have one link, and hasLinks is set if any has more.
	unlinkedBytes int64
	hasLinks      bool
}

// packageKey is equal for packages that can be linked and may be identical.
type packageKey struct {
	device       uint64
	mountID      uint64
	relativePath string
	// metadataHash covers the names, sizes and permissions of the files.
	metadataHash uint64
}

// newInstalledPackage takes the device and the mount from worktreeInfo.
func newInstalledPackage(tree *scan.Artifact, dir *disk.Dir, worktreeInfo disk.Info) installedPackage {
	pkg := installedPackage{tree: tree, dir: dir}
	pkg.key = packageKey{device: worktreeInfo.Dev, mountID: worktreeInfo.MountID, relativePath: dir.Rel(tree.Root.Parent)}
	for _, packageDir := range pkgmgr.ListPackageDirs(dir) {
		dirHash := packageDir.HashRel(dir)
		for file := range packageDir.Files() {
			if pkgmgr.IsLinkableFile(file) {
				pkg.addFile(dirHash, file)
			}
		}
	}
	return pkg
}

func (p *installedPackage) addFile(dirHash uint64, file disk.File) {
	const permissionBitCount = 12
	p.fileCount++
	if file.LinkCount > 1 {
		p.hasLinks = true
	} else {
		p.unlinkedBytes += file.GetAllocatedBytes()
	}
	hash := disk.MixHash(disk.MixHash(p.key.metadataHash, dirHash), xxhash.Sum64String(file.Name()))
	p.key.metadataHash = disk.MixHash(hash, uint64(file.Size)<<permissionBitCount|uint64(file.Perm()))
}

// listFiles returns the linkable files, with the manifest last. Edits are detected relative to
// the manifest's mtime, so it must not take the source's mtime before the other files have.
func (p installedPackage) listFiles() []disk.File {
	files := make([]disk.File, 0, p.fileCount)
	manifest, hasManifest := p.dir.File(p.tree.Kind.Ecosystem.Manifest)
	for _, dir := range pkgmgr.ListPackageDirs(p.dir) {
		for file := range dir.Files() {
			if pkgmgr.IsLinkableFile(file) && file.Entry != manifest.Entry {
				files = append(files, file)
			}
		}
	}
	if hasManifest && pkgmgr.IsLinkableFile(manifest) {
		files = append(files, manifest)
	}
	return files
}

func (p installedPackage) isLinked() bool {
	manifest, found := p.dir.File(p.tree.Kind.Ecosystem.Manifest)
	return found && manifest.LinkCount > 1
}

// packageMatch is a package that is identical to its source.
type packageMatch struct {
	source      installedPackage
	destination installedPackage
	// isSkipped and freedBytes are indexed like the result of listFiles.
	isSkipped  []bool
	freedBytes []int64
}

// findNewestMtime returns the newest mtime of the linkable files, in nanoseconds.
func (p installedPackage) findNewestMtime() int64 {
	var newest int64
	for _, file := range p.listFiles() {
		newest = max(newest, file.Mtime)
	}
	return newest
}

// sortOldestFirst orders packages so that the oldest becomes the source. A link takes the
// mtime of its source and keeps it when the source is reinstalled, so a newer source would
// then make the destination appear active and edited. Packages within pkgmgr.EditMargin of
// the oldest keep their order.
func sortOldestFirst(packages []installedPackage) []installedPackage {
	mtimes := make(map[*disk.Dir]int64, len(packages))
	oldest := int64(math.MaxInt64)
	for _, pkg := range packages {
		mtimes[pkg.dir] = pkg.findNewestMtime()
		oldest = min(oldest, mtimes[pkg.dir])
	}
	getSortKey := func(pkg installedPackage) int64 { return max(mtimes[pkg.dir], oldest+pkgmgr.EditMargin) }
	return slices.SortedStableFunc(slices.Values(packages), func(a, b installedPackage) int {
		return cmp.Compare(getSortKey(a), getSortKey(b))
	})
}

// moveSourceToFront prefers a source that is already linked, which minimizes the number of replacements.
func moveSourceToFront(candidates []installedPackage) {
	if index := slices.IndexFunc(candidates, installedPackage.isLinked); index > 0 {
		candidates[0], candidates[index] = candidates[index], candidates[0]
	}
}

// matchPackages pairs each of the candidates with the first one that is identical to it.
func matchPackages(ctx context.Context, candidates []installedPackage) []packageMatch {
	moveSourceToFront(candidates)
	candidates = sortOldestFirst(candidates)
	var matches []packageMatch
	var sources []installedPackage
	countedLayouts := map[uint64]bool{}
nextCandidate:
	for _, candidate := range candidates {
		for _, source := range sources {
			if match, isIdentical := comparePackages(ctx, source, candidate, countedLayouts); isIdentical {
				matches = append(matches, match)
				continue nextCandidate
			}
		}
		sources = append(sources, candidate)
	}
	return matches
}
