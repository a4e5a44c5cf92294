package pkgmgr

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// StoredTree describes a dependency tree that is not on disk. Paths are relative to its root.
type StoredTree struct {
	FileMtimes map[string]int64
	// OldestDirMtime approximates the start of the install.
	OldestDirMtime int64
	// ReadFile returns nil for a file that is absent or cannot be read.
	ReadFile func(relativePath string) []byte
}

// OriginKind says what created a file of a dependency tree.
type OriginKind uint8

const (
	// Generated files are the installer's state, shims and caches. They are valid only for their own install.
	Generated OriginKind = iota
	// PackageContent is inside an installed package.
	PackageContent
	// UserContent belongs to no package that the installer knows.
	UserContent
)

// Origin describes one file of a StoredTree.
type Origin struct {
	Kind OriginKind
	// ManifestPath is the file that identifies the version of the package or environment, or "".
	ManifestPath string
	// IsModified means that the mtime is later than the install. An edit need not have such an mtime.
	IsModified bool
	// MayBeModified also holds for an mtime that equals the end of the install.
	MayBeModified bool
}

// OriginIndex finds the origins of the files of one StoredTree.
type OriginIndex struct {
	ecosystem *Ecosystem
	tree      StoredTree
	// markerPath is the newest install marker, or "".
	markerPath string
	// npmPackages is nil unless npm installed the tree.
	npmPackages npmPackages
	// pythonRecords maps a listed file, or a top-level entry of site-packages, to its RECORD.
	pythonRecords map[string]string
	// dirs caches getDir.
	dirs map[string]*disk.Dir
}

// ContainsPackages reports whether the ecosystem describes a dependency tree, unlike the zero value.
func (e *Ecosystem) ContainsPackages() bool { return e.DirName != "" || e.visitFiles != nil }

// NewOriginIndex reads the install marker and the package lists of tree.
func (e *Ecosystem) NewOriginIndex(tree StoredTree) *OriginIndex {
	root := &disk.Dir{Name: e.DirName, Parent: &disk.Dir{}}
	index := &OriginIndex{ecosystem: e, tree: tree, dirs: map[string]*disk.Dir{".": root}}
	for _, name := range e.installMarkers {
		if index.hasFile(name) && tree.FileMtimes[name] >= tree.FileMtimes[index.markerPath] {
			index.markerPath = name
		}
	}
	if index.markerPath == npmMarker {
		var marker struct{ Packages npmPackages }
		_ = json.Unmarshal(tree.ReadFile(npmMarker), &marker) // Without the list, mtimes decide.
		index.npmPackages = marker.Packages
	}
	if e.visitFiles != nil {
		index.readPythonRecords()
	}
	return index
}

func (x *OriginIndex) hasFile(relativePath string) bool {
	_, exists := x.tree.FileMtimes[relativePath]
	return exists
}

// FindOrigin classifies the file or symlink at relativePath.
func (x *OriginIndex) FindOrigin(relativePath string, isSymlink bool) Origin {
	for dir := x.getDir(path.Dir(relativePath)); dir != nil; dir = dir.Parent {
		if IsCache(dir) || dir.Name == ".git" {
			return Origin{Kind: Generated}
		}
	}
	var origin Origin
	if x.ecosystem.visitFiles != nil {
		origin = x.findPythonOrigin(relativePath)
	} else {
		origin = x.findPackageOrigin(relativePath)
	}
	// Installers link packages and executables into place.
	if isSymlink && origin.Kind == UserContent && !origin.IsModified {
		return Origin{Kind: Generated}
	}
	return origin
}

// getDir returns a directory that has only a name and its ancestors, which suffices to recognize a package root.
func (x *OriginIndex) getDir(relativePath string) *disk.Dir {
	dir := x.dirs[relativePath]
	if dir == nil {
		dir = &disk.Dir{Name: path.Base(relativePath), Parent: x.getDir(path.Dir(relativePath))}
		x.dirs[relativePath] = dir
	}
	return dir
}

// newOrigin compares the mtime of relativePath with the start of its package's install and the end of the whole install.
func (x *OriginIndex) newOrigin(kind OriginKind, relativePath, manifestPath string, startTime, endTime int64) Origin {
	mtime := x.tree.FileMtimes[relativePath]
	isModified := mtime > min(startTime+EditMargin, endTime)
	return Origin{Kind: kind, ManifestPath: manifestPath, IsModified: isModified, MayBeModified: isModified || mtime == endTime}
}

func (x *OriginIndex) findPackageOrigin(relativePath string) Origin {
	endTime := x.tree.OldestDirMtime + EditMargin
	if x.markerPath != "" {
		endTime = x.tree.FileMtimes[x.markerPath]
	}
	packagePath, manifestPath := x.findPackage(relativePath)
	switch {
	case x.isGenerated(relativePath, packagePath):
		return Origin{Kind: Generated}
	case packagePath == "":
		return x.newOrigin(UserContent, relativePath, "", endTime, endTime)
	}
	startTime := x.tree.FileMtimes[manifestPath]
	isUserPackage := startTime > endTime
	if x.npmPackages != nil {
		_, isListed := x.npmPackages[path.Join(NodeModules, packagePath)]
		isUserPackage = isUserPackage && !isListed
	}
	if isUserPackage && !strings.HasPrefix(packagePath, ".") {
		return x.newOrigin(UserContent, relativePath, manifestPath, startTime, endTime)
	}
	return x.newOrigin(PackageContent, relativePath, manifestPath, startTime, endTime)
}

// findPackage returns the innermost package with a manifest that contains relativePath, or empty strings.
func (x *OriginIndex) findPackage(relativePath string) (packagePath, manifestPath string) {
	for dirPath := path.Dir(relativePath); dirPath != "."; dirPath = path.Dir(dirPath) {
		if !x.ecosystem.isPackageRoot(x.dirs["."], x.getDir(dirPath)) {
			continue
		}
		manifestPath = x.markerPath // The fallback for packages that have no manifest.
		if x.ecosystem.Manifest != "" {
			manifestPath = path.Join(dirPath, x.ecosystem.Manifest)
		}
		if x.hasFile(manifestPath) {
			return dirPath, manifestPath
		}
	}
	return "", ""
}

// nodeStatePrefixes start the names of the installers' files in the root of node_modules.
var nodeStatePrefixes = []string{".package-", ".modules", ".pnpm", ".yarn", ".bun"}

func (x *OriginIndex) isGenerated(relativePath, packagePath string) bool {
	topLevelName, _, isNested := strings.Cut(relativePath, "/")
	parentPath := path.Dir(relativePath)
	switch {
	case slices.Contains(x.ecosystem.installMarkers, relativePath):
		return true
	case x.ecosystem.DirName == CocoaPods.DirName:
		return slices.Contains(podSupportDirs, topLevelName)
	case x.ecosystem.DirName == Composer.DirName:
		return parentPath == "composer" || parentPath == "bin"
	case x.ecosystem.DirName != NodeModules:
		return false
	case path.Base(parentPath) == ".bin":
		// The shims of pnpm and Yarn compute $basedir, and may embed the tree's absolute path.
		return parentPath != ".bin" || bytes.Contains(x.tree.ReadFile(relativePath), []byte("basedir="))
	case packagePath != "":
		// node-gyp builds for one version of Node.js.
		return strings.HasPrefix(relativePath, packagePath+"/build/") && x.hasFile(packagePath+"/binding.gyp")
	case isNested:
		return strings.HasPrefix(topLevelName, ".")
	default:
		return slices.ContainsFunc(nodeStatePrefixes, func(prefix string) bool { return strings.HasPrefix(topLevelName, prefix) })
	}
}
