package seed

import (
	"path"
	"slices"
	"strings"

	"wtjanitor/dedupe"
	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
)

// Script is a step that the user has to run after seeding.
type Script struct {
	pkgmgr.Script
	// Dir is the working directory, relative to the worktree root.
	Dir string
}

// listScripts returns the lifecycle scripts of the project's own packages, which
// have not run in the destination, and the generator of a client that is not copied.
// trees are below sourceRoot, and the one beside the lockfile is last.
func listScripts(install *Install, trees []*disk.Dir, sourceRoot, destinationRoot *disk.Dir) []Script {
	if install.Kind != artifact.NodeModules {
		return nil
	}
	packages := listLinkedPackages(trees[len(trees)-1], sourceRoot, destinationRoot)
	if install.Lockfile.Manager == pkgmgr.Pnpm {
		packages = pkgmgr.ListWorkspaceMembers(install.project) // pnpm links only those that the root depends on.
	}
	var scripts []Script
	for _, pkg := range append(packages, install.project) {
		for _, script := range install.Lockfile.Manager.ListLifecycleScripts(pkg) {
			scripts = append(scripts, Script{Script: script, Dir: path.Clean(pkg.Rel(destinationRoot))})
		}
	}
	if pkgmgr.HasPrismaClient(trees) {
		scripts = append(scripts, Script{Script: pkgmgr.PrismaGenerate, Dir: install.Dir})
	}
	return scripts
}

// listLinkedPackages returns the directories below destinationRoot that correspond
// to the workspace packages that tree links to.
func listLinkedPackages(tree, sourceRoot, destinationRoot *disk.Dir) []*disk.Dir {
	var packages []*disk.Dir
	for _, symlink := range pkgmgr.ListPackageSymlinks(tree) {
		relativePath, isInSource := strings.CutPrefix(dedupe.GetLinkTarget(symlink), sourceRoot.Path()+"/")
		dir := destinationRoot.DirAtPath(relativePath)
		if isInSource && dir != nil && !slices.Contains(packages, dir) {
			packages = append(packages, dir)
		}
	}
	return packages
}
