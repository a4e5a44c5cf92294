package pkgmgr

import "wtjanitor/internal/disk"

const (
	// PnpmWorkspaceFile lists the packages of a pnpm workspace.
	PnpmWorkspaceFile = "pnpm-workspace.yaml"
	// PnpmPruneCommand deletes the packages that only pnpm's store references. It is for display.
	PnpmPruneCommand = "pnpm store prune"

	pnpmMarker = ".modules.yaml"
)

// Pnpm is the pnpm package manager.
var Pnpm = &Manager{Name: "pnpm", InstallCommand: "pnpm install", lockfileNames: []string{"pnpm-lock.yaml"}, usesStore: true}

// IsPnpmTree reports whether pnpm installed the tree at root. Its files are then
// links into a store, and its shims contain its absolute path.
func IsPnpmTree(root *disk.Dir) bool { return root.Contains(".pnpm") || root.Contains(pnpmMarker) }

// getPnpmImportTime returns the mtime at which pnpm placed pkg in its virtual store,
// .pnpm/NAME@VERSION/node_modules, or zero for a package elsewhere. The package's files have
// the mtimes of their copies in the content store, which predate the install by any amount.
// No edit inside the package changes the mtime of its parent directory.
func getPnpmImportTime(pkg *disk.Dir) int64 {
	modules := pkg.Parent
	if isScopeDir(modules) {
		modules = modules.Parent
	}
	if modules == nil || modules.Parent == nil || modules.Parent.Parent == nil || modules.Parent.Parent.Name != ".pnpm" {
		return 0
	}
	return pkg.Parent.Mtime
}
