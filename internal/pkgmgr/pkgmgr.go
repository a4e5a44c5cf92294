// Package pkgmgr describes package managers and the dependency trees that they
// install: lockfiles, install markers, package layout, patches and stores.
// Each manager has its own file. Only RunFrozenInstall runs a program.
package pkgmgr

import (
	"slices"

	"wtjanitor/internal/disk"
)

// Manager is a program that installs a dependency tree from a lockfile.
type Manager struct {
	// Name is the name of its executable.
	Name string
	// InstallCommand installs exactly what the lockfile lists. It is for display.
	InstallCommand string

	lockfileNames []string
	// usesStore is true if installed files are hard links into a per-user store.
	usesStore bool
}

// Ecosystem is a dependency tree format and the managers that install it. The
// zero value describes a directory that contains no packages, such as build output.
type Ecosystem struct {
	// DirName is the name of the tree's root directory.
	DirName string
	// ProjectFile is the file beside the tree that declares the dependencies.
	ProjectFile string
	// Manifest is the file at the root of each installed package, or "" if there is none.
	Manifest string
	// ConfigFiles, beside the lockfile, affect the result of an install.
	ConfigFiles []string
	// DefaultCommand installs a project that has no lockfile. It is for display.
	DefaultCommand string

	// managers are in order of precedence, for a directory with several lockfiles.
	managers []*Manager
	// installMarkers are the files in the tree's root that an install writes last.
	installMarkers []string
	// isPackage recognizes a package root. If nil, each child of the tree's root is one.
	isPackage func(root, dir *disk.Dir) bool
	// isNamespace, if set, recognizes a parent directory that is part of a package's name.
	isNamespace func(dir *disk.Dir) bool
	// visitFiles, if set, replaces the manifest-based visitPackageFiles.
	visitFiles func(root *disk.Dir, visit func(packageFile))
	// findSymlinkBlocker, if set, implements FindSymlinkBlocker.
	findSymlinkBlocker func(root *disk.Dir) SymlinkBlocker
}

// Lockfile is a lockfile on disk and the manager that installs from it.
type Lockfile struct {
	File    disk.File
	Manager *Manager
}

// HasLockfiles reports whether any manager installs the tree from a lockfile.
func (e *Ecosystem) HasLockfiles() bool { return len(e.managers) > 0 }

// FindLockfile returns the lockfile that governs the project directory: the
// nearest one in project or in an ancestor, up to and including worktreeRoot.
func (e *Ecosystem) FindLockfile(project, worktreeRoot *disk.Dir) (lockfile Lockfile, found bool) {
	for dir := project; dir != nil && dir.IsWithin(worktreeRoot); dir = dir.Parent {
		for _, manager := range e.managers {
			for _, name := range manager.lockfileNames {
				if file, found := dir.File(name); found {
					return Lockfile{File: file, Manager: manager}, true
				}
			}
		}
	}
	return Lockfile{}, false
}

// UsesStore reports whether the files of the tree at root are hard links into
// its manager's store, judging by the tree's layout and by its lockfile.
func (e *Ecosystem) UsesStore(root, worktreeRoot *disk.Dir) bool {
	if IsPnpmTree(root) || isBunIsolatedTree(root) {
		return true
	}
	lockfile, found := e.FindLockfile(root.Parent, worktreeRoot)
	return found && lockfile.Manager.usesStore
}

// EmbedsOwnPath reports whether the content of the tree at root shows that it
// stores its absolute path, so that a copy would run the original's code.
func EmbedsOwnPath(root *disk.Dir) bool { return root.Contains(VenvConfig) || IsPnpmTree(root) }

// IsInstalledIn reports whether project has a dependency tree, or a symlink to
// one, that contains more than the caches that tools create at run time.
// A stub is not an install.
func (e *Ecosystem) IsInstalledIn(project *disk.Dir) bool {
	root := project.Child(e.DirName)
	if root == nil || !root.WasEntered() {
		return project.Contains(e.DirName)
	}
	if IsStub(root) {
		return false
	}
	return root.FileCount() > 0 || slices.ContainsFunc(root.Dirs, func(dir *disk.Dir) bool { return !IsCache(dir) })
}

// SymlinkBlocker is a reason why a dependency tree does not work through a symlink.
type SymlinkBlocker uint8

const (
	// NoSymlinkBlocker means that no tool is known to fail.
	NoSymlinkBlocker SymlinkBlocker = iota
	// ResolvesRealPath means that the tree locates the project's code relative
	// to its own real path, and would run another checkout's code.
	ResolvesRealPath
	// RejectedByNextJS means that the project uses Next.js, which rejects a symlinked node_modules.
	RejectedByNextJS
)

// FindSymlinkBlocker returns the reason why the ecosystem's tools cannot use the
// tree at root through a symlink. It does not examine the symlinks in the tree.
func (e *Ecosystem) FindSymlinkBlocker(root *disk.Dir) SymlinkBlocker {
	if e.findSymlinkBlocker == nil {
		return NoSymlinkBlocker
	}
	return e.findSymlinkBlocker(root)
}
