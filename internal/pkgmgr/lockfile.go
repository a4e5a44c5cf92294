package pkgmgr

import (
	"path"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// ListLockfiles returns the lockfiles in project, in order of precedence. If
// package.json names its manager in "packageManager", the others' are omitted.
func (e *Ecosystem) ListLockfiles(project *disk.Dir) []Lockfile {
	var lockfiles []Lockfile
	for _, manager := range e.managers {
		for _, name := range manager.lockfileNames {
			if file, found := project.File(name); found {
				lockfiles = append(lockfiles, Lockfile{File: file, Manager: manager})
			}
		}
	}
	if len(lockfiles) > 1 && e.DirName == NodeModules {
		declaredName, _, _ := strings.Cut(readNodePackage(project).PackageManager, "@")
		if index := slices.IndexFunc(lockfiles, func(l Lockfile) bool { return l.Manager.Name == declaredName }); index >= 0 {
			return lockfiles[index : index+1]
		}
	}
	return lockfiles
}

// FindInstallDir returns the directory whose install creates the tree of project,
// or nil. It is that of the nearest lockfile, except that a lockfile in a member
// of a Node workspace has no effect.
func (e *Ecosystem) FindInstallDir(project, worktreeRoot *disk.Dir) *disk.Dir {
	lockfile, found := e.FindLockfile(project, worktreeRoot)
	if !found {
		return nil
	}
	dir := lockfile.File.Dir
	if e.DirName == NodeModules {
		outerDir := e.FindInstallDir(dir.Parent, worktreeRoot)
		if outerDir != nil && readNodeWorkspace(outerDir).isMember(dir.Rel(outerDir), ".") {
			return outerDir
		}
	}
	return dir
}

// readNodeWorkspace returns the member patterns that root declares, under the key ".".
func readNodeWorkspace(root *disk.Dir) nodeWorkspace {
	workspace := newNodeWorkspace()
	workspace.patterns["."] = readNodePackage(root).listPatterns()
	if content, err := textfile.Read(path.Join(root.Path(), PnpmWorkspaceFile)); err == nil {
		_ = workspace.parsePnpmWorkspace(PnpmWorkspaceFile, content) // An invalid file declares no members.
	}
	return workspace
}

// ListWorkspaceMembers returns the directories of the packages of the Node workspace at root, without root.
func ListWorkspaceMembers(root *disk.Dir) []*disk.Dir {
	workspace := readNodeWorkspace(root)
	var members []*disk.Dir
	root.Visit(func(dir *disk.Dir) bool {
		if dir != root && dir.Contains(NodeManifest) && workspace.isMember(dir.Rel(root), ".") {
			members = append(members, dir)
		}
		return len(workspace.patterns["."]) > 0 && dir.Name != NodeModules
	})
	return members
}
