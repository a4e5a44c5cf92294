package scan

import (
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// FindExternalStorage returns the path through which the submodule's repository depends on
// data outside GitDir, or "" if a copy of GitDir is a complete repository. Err must be nil.
func (s *Submodule) FindExternalStorage() string {
	for _, relativePath := range []string{"objects/info/alternates", "commondir"} {
		if file, found := s.GitDir.FileAtPath(relativePath); found && file.Size > 0 {
			return file.Path()
		}
	}
	var symlinkPath string
	s.GitDir.Visit(func(dir *disk.Dir) bool {
		// A hook holds no history, and each inner submodule is checked separately.
		if dir.Parent == s.GitDir && (dir.Name == "hooks" || dir.Name == "modules") {
			return false
		}
		for file := range dir.Files() {
			if file.IsSymlink() && (dir != s.GitDir || file.Name() != "hooks") {
				symlinkPath = file.Path()
			}
		}
		return symlinkPath == ""
	})
	if lfsDir := getLFSObjectsDir(s.checkout.Repo); !disk.IsWithin(lfsDir, s.GitDir.Path()) && disk.Exists(lfsDir) {
		return lfsDir
	}
	return symlinkPath
}

// ListNestedExceptSubmodules returns Nested without the checkouts and git directories of
// ListAllSubmodules. Other repositories and mounts inside a submodule remain.
func (w *WorktreeSnapshot) ListNestedExceptSubmodules() []Nested {
	submodules := w.ListAllSubmodules()
	return slices.DeleteFunc(slices.Clone(w.Nested), func(nested Nested) bool {
		return nested.Kind == NestedSubmoduleObjects || slices.ContainsFunc(submodules, func(s *Submodule) bool {
			isCheckout := nested.Kind == NestedRepository && nested.Dir == s.Tree
			return isCheckout || nested.Kind == NestedBareRepository && nested.Dir == s.GitDir
		})
	})
}

// getModulesPath returns the directory that has the git directories of the worktree's submodules.
func (w *Worktree) getModulesPath() string { return filepath.Join(w.AdminDir, "modules") }

// findSubmoduleOwner returns the linked worktree whose submodules' git directories contain path, or nil.
func (r *Repository) findSubmoduleOwner(path string) *Worktree {
	if !strings.Contains(path, "/modules/") {
		return nil
	}
	for _, w := range r.Worktrees {
		if !w.IsMain && disk.IsWithin(path, w.getModulesPath()) {
			return w
		}
	}
	return nil
}
