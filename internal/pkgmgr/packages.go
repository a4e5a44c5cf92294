package pkgmgr

import (
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// PackageSet is a set of package names, as GetPackageName returns them.
type PackageSet map[string]bool

// IsCache reports whether dir, inside an artifact, is a cache that tools write at run time.
func IsCache(dir *disk.Dir) bool {
	switch dir.Name {
	case "__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp":
		return true
	}
	return false
}

// ListPackages returns the root directory of each package in the tree at root,
// including the packages nested in another package's node_modules.
func (e *Ecosystem) ListPackages(root *disk.Dir) []*disk.Dir {
	var packages []*disk.Dir
	root.Visit(func(dir *disk.Dir) bool {
		if e.isPackageRoot(root, dir) {
			packages = append(packages, dir)
		}
		return !IsCache(dir)
	})
	return packages
}

func (e *Ecosystem) isPackageRoot(root, dir *disk.Dir) bool {
	switch {
	case dir == root, strings.HasPrefix(dir.Name, "."):
		return false
	case e.isPackage != nil:
		return e.isPackage(root, dir)
	}
	return dir.Parent == root
}

// GetPackageName returns the name of the package at pkg, with its scope or vendor.
func (e *Ecosystem) GetPackageName(pkg *disk.Dir) string {
	if e.isNamespace != nil && e.isNamespace(pkg.Parent) {
		return pkg.Parent.Name + "/" + pkg.Name
	}
	return pkg.Name
}

// ListPackageDirs returns the directories of the package at pkg, without its
// caches and its nested packages.
func ListPackageDirs(pkg *disk.Dir) []*disk.Dir {
	var dirs []*disk.Dir
	pkg.Visit(func(dir *disk.Dir) bool {
		if dir != pkg && (dir.Name == NodeModules || IsCache(dir)) {
			return false
		}
		dirs = append(dirs, dir)
		return true
	})
	return dirs
}

// ListLinkablePackages returns the packages of the tree at root whose files may
// be hard linked. Installs rewrite everything under a top-level dot directory.
func (e *Ecosystem) ListLinkablePackages(root *disk.Dir, excluded PackageSet) []*disk.Dir {
	return slices.DeleteFunc(e.ListPackages(root), func(pkg *disk.Dir) bool {
		return excluded[e.GetPackageName(pkg)] || strings.HasPrefix(pkg.Rel(root), ".") || pkg.Contains(".git")
	})
}

// IsLinkableFile reports whether a file of a linkable package may be hard linked.
// An empty file saves no space, and is usually a stamp file that is written later.
func IsLinkableFile(file disk.File) bool { return file.IsReadable() && file.Size > 0 }

// ListPackagesContaining returns the names of the packages, in the tree at root,
// that contain any of the files.
func (e *Ecosystem) ListPackagesContaining(root *disk.Dir, files []disk.File) PackageSet {
	names := PackageSet{}
	if len(files) == 0 {
		return names
	}
	parentDirs := map[*disk.Dir]bool{}
	for _, file := range files {
		parentDirs[file.Dir] = true
	}
	for _, pkg := range e.ListPackages(root) {
		if slices.ContainsFunc(ListPackageDirs(pkg), func(dir *disk.Dir) bool { return parentDirs[dir] }) {
			names[e.GetPackageName(pkg)] = true
		}
	}
	return names
}
