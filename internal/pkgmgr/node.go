package pkgmgr

import (
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
)

const (
	// NodeModules is the name of a Node dependency tree.
	NodeModules = "node_modules"
	// NodeManifest is the name of a Node package's manifest.
	NodeManifest = "package.json"
)

// Node is the node_modules tree that npm, pnpm, Yarn and Bun install.
var Node = Ecosystem{
	DirName:            NodeModules,
	ProjectFile:        NodeManifest,
	Manifest:           NodeManifest,
	ConfigFiles:        []string{npmConfig, yarnClassicConfig, yarnBerryConfig},
	DefaultCommand:     "npm install",
	managers:           []*Manager{Pnpm, Yarn, Bun, Npm},
	installMarkers:     []string{npmMarker, yarnClassicMarker, yarnBerryMarker, pnpmMarker},
	isPackage:          isNodePackage,
	isNamespace:        isScopeDir,
	findSymlinkBlocker: findNodeSymlinkBlocker,
}

func isScopeDir(dir *disk.Dir) bool { return strings.HasPrefix(dir.Name, "@") }

func isNodePackage(_, dir *disk.Dir) bool {
	if isScopeDir(dir.Parent) {
		return dir.Parent.Parent.Name == NodeModules
	}
	return dir.Parent.Name == NodeModules && !isScopeDir(dir)
}

func findNodeSymlinkBlocker(root *disk.Dir) SymlinkBlocker {
	if root.Contains("next") {
		return RejectedByNextJS
	}
	for file := range root.Parent.Files() {
		if strings.HasPrefix(file.Name(), "next.config.") {
			return RejectedByNextJS
		}
	}
	return NoSymlinkBlocker
}

// ListPackageSymlinks returns the symlinks that take the position of a top-level
// package in the node_modules at root. Workspace packages are installed this way.
func ListPackageSymlinks(root *disk.Dir) []disk.File {
	var symlinks []disk.File
	root.Visit(func(dir *disk.Dir) bool {
		if dir != root && !isScopeDir(dir) {
			return false
		}
		for file := range dir.Files() {
			if file.IsSymlink() {
				symlinks = append(symlinks, file)
			}
		}
		return true
	})
	return symlinks
}

// FindEnclosingModules returns the path of the nearest node_modules above the
// project, which Node resolves packages from if the project has none, or "". The
// search ends at the first ancestor for which isInCheckout returns false.
func FindEnclosingModules(project *disk.Dir, isInCheckout func(dir string) bool) string {
	if !project.Contains(NodeManifest) {
		return ""
	}
	for dir := filepath.Dir(project.Path()); isInCheckout(dir); dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, NodeModules); disk.Exists(path) {
			return path
		}
	}
	return ""
}
