package scan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/git"
)

// FindMovedPath returns the directory to which w, whose own is absent, was moved without
// git, or "". It examines the orphans, the siblings of w.Path, and the paths that w has
// if it was moved together with the repository.
func (w *Worktree) FindMovedPath() string {
	var candidates []string
	for _, orphan := range w.Repo.ListOrphans() {
		candidates = append(candidates, orphan.Path)
	}
	parentDir := filepath.Dir(w.Path)
	siblings, _ := os.ReadDir(parentDir) // The parent may be absent too.
	for _, sibling := range siblings {
		candidates = append(candidates, filepath.Join(parentDir, sibling.Name()))
	}
	candidates = append(candidates, listRebasedPaths(w.Path, w.Repo.getProjectDir())...)
	if index := slices.IndexFunc(candidates, w.isLinkedFrom); index >= 0 {
		return candidates[index]
	}
	return ""
}

// listRebasedPaths joins each suffix of oldPath to projectDir and to each of its ancestors,
// since it is unknown which common ancestor was moved.
func listRebasedPaths(oldPath, projectDir string) []string {
	var rebasedPaths []string
	names := strings.Split(oldPath, "/")
	for baseDir := projectDir; len(baseDir) > 1; baseDir = filepath.Dir(baseDir) {
		for index := 1; index < len(names); index++ {
			rebasedPaths = append(rebasedPaths, filepath.Join(baseDir, filepath.Join(names[index:]...)))
		}
	}
	return rebasedPaths
}

// isLinkedFrom reports whether the .git file in dir names w's admin directory.
func (w *Worktree) isLinkedFrom(dir string) bool {
	adminDir, err := git.ReadGitFile(filepath.Join(dir, ".git"))
	return err == nil && git.RebaseAdminDir(adminDir, w.Repo.Git.GitDir) == w.AdminDir
}
