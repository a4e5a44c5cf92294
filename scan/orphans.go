package scan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// Orphan summarizes a directory that git does not list as a worktree. Its content cannot
// be verified, so it is never removed.
type Orphan struct {
	Path           string
	Origin         agent.Origin
	AllocatedBytes int64
}

// orphanAdminDir is the AdminDir of every orphan. Nothing can be read or created below it.
const orphanAdminDir = os.DevNull + "/none"

// SummarizeOrphans returns the path, origin and size of each of s.Orphans.
func (s *Snapshot) SummarizeOrphans() []Orphan {
	var orphans []Orphan
	for _, w := range s.Orphans {
		orphans = append(orphans, Orphan{Path: w.Path, Origin: w.Origin, AllocatedBytes: w.Tree.SumAllocatedBytes()})
	}
	return orphans
}

// ListOrphans returns the orphans in the repository's agent roots, and those in the
// user's agent roots whose .git file still names this repository. It searches once.
func (r *Repository) ListOrphans() []*Worktree {
	r.orphansOnce.Do(func() {
		finder := orphanFinder{
			registered: r.worktreesByPath,
			isSelected: func(path, adminDir string) bool {
				return disk.IsWithin(adminDir, r.Git.GitDir) || disk.IsWithin(path, r.getProjectDir())
			},
		}
		for _, orphan := range finder.searchRoots(r.agentRoots) {
			r.orphans = append(r.orphans, r.newOrphan(orphan.Path, orphan.Origin))
		}
	})
	return slices.Clone(r.orphans)
}

func (r *Repository) newOrphan(path string, origin agent.Origin) *Worktree {
	return &Worktree{Repo: r, Path: path, AdminDir: orphanAdminDir, Origin: origin, IsOrphan: true}
}

// FindOrphanContaining returns the orphan that contains path, or nil if there is none or
// a worktree contains path more closely. The path must be absolute, with symlinks
// resolved. An orphan outside the agent roots is recognized by its .git file, and each
// call returns a new value for it.
func (r *Repository) FindOrphanContaining(path string) *Worktree {
	orphans := r.ListOrphans()
	for ; len(path) > 1 && r.worktreesByPath[path] == nil; path = filepath.Dir(path) {
		if index := slices.IndexFunc(orphans, func(w *Worktree) bool { return w.Path == path }); index >= 0 {
			return orphans[index]
		}
		adminDir, err := git.ReadGitFile(filepath.Join(path, ".git"))
		if err == nil && filepath.Dir(adminDir) == filepath.Join(r.Git.GitDir, "worktrees") && !isRegisteredWorktree(path, adminDir) {
			return r.newOrphan(path, agent.DetectOrigin(path, "", adminDir, r.agentRoots))
		}
	}
	return nil
}

// FindUnownedOrphans returns the orphans in the user's agent roots that belong to
// none of the repositories at locations.
func FindUnownedOrphans(ctx context.Context, locations []Location) []Orphan {
	finder := orphanFinder{
		isSelected: func(_, adminDir string) bool {
			return !slices.ContainsFunc(locations, func(location Location) bool { return disk.IsWithin(adminDir, location.GitDir) })
		},
	}
	orphans := finder.searchRoots(agent.ListUserRoots())
	for i, orphan := range orphans {
		orphans[i].AllocatedBytes = disk.Walker{}.Walk(ctx, orphan.Path)[0].SumAllocatedBytes()
	}
	return orphans
}

// orphanFinder lists orphans without measuring them.
type orphanFinder struct {
	// registered holds, by path, worktrees that need not be examined.
	registered map[string]*Worktree
	// isSelected filters the orphans. adminDir is empty if path has no .git file.
	isSelected func(path, adminDir string) bool
}

// searchRoots returns each orphan once, even if roots overlap.
func (f orphanFinder) searchRoots(roots []agent.Root) []Orphan {
	var orphans []Orphan
	for _, root := range roots {
		orphans = append(orphans, f.searchDir(root, root.Path, 1)...)
	}
	slices.SortStableFunc(orphans, func(a, b Orphan) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(orphans, func(a, b Orphan) bool { return a.Path == b.Path })
}

// searchDir returns the orphans in dir, whose entries are depth levels below root.
func (f orphanFinder) searchDir(root agent.Root, dir string, depth int) []Orphan {
	var orphans []Orphan
	entries, _ := os.ReadDir(dir) // most roots do not exist
	if len(entries) == 0 || disk.ResolvePath(dir) != dir {
		return nil // a cloned repository can make a root a symlink to the user's other directories
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.IsDir() || entry.Name() == ".git" || f.registered[path] != nil {
			continue
		}
		gitPath := filepath.Join(path, ".git")
		adminDir, err := git.ReadGitFile(gitPath)
		hasGitFile := err == nil
		switch {
		case hasGitFile && isRegisteredWorktree(path, adminDir):
		case !hasGitFile && disk.Exists(gitPath): // an independent repository
		case hasGitFile && disk.Exists(filepath.Join(adminDir, "objects")): // a submodule, or a separate git directory
		case !hasGitFile && (depth < root.Depth || containsCheckout(path)):
			orphans = append(orphans, f.searchDir(root, path, depth+1)...)
		case f.isSelected(path, adminDir):
			orphans = append(orphans, Orphan{Path: path, Origin: root.Origin})
		}
	}
	return orphans
}

func isRegisteredWorktree(path, adminDir string) bool {
	registeredPath, missing := locateWorktree(adminDir, disk.PathResolver{})
	return registeredPath == path && missing == NotMissing
}

// containsCheckout detects the intermediate directory of a worktree name that contains a slash.
func containsCheckout(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.IsDir() && disk.Exists(filepath.Join(dir, entry.Name(), ".git"))
	})
}

// OrphanError reports a path in a directory whose .git file names an admin directory
// that does not exist.
type OrphanError struct {
	// Path is the root of the orphan.
	Path     string
	AdminDir string
}

func (e *OrphanError) Error() string {
	return fmt.Sprintf("%s is an orphan: its git admin directory %s does not exist", e.Path, e.AdminDir)
}

// findOrphanError returns an error for the nearest .git entry at or above dir, or nil
// if that is not the .git file of an orphan.
func findOrphanError(dir string) *OrphanError {
	for len(dir) > 1 && !disk.Exists(filepath.Join(dir, ".git")) {
		dir = filepath.Dir(dir)
	}
	adminDir, err := git.ReadGitFile(filepath.Join(dir, ".git"))
	if err == nil && !disk.Exists(adminDir) {
		return &OrphanError{Path: dir, AdminDir: adminDir}
	}
	return nil
}

// LocateOwner is Locate for commands that accept an orphan. For a path in one, it returns
// the repository that the orphan's .git file names or, failing that, the one around the
// orphan. It returns an *OrphanError if there is neither.
func LocateOwner(ctx context.Context, path string) (Location, error) {
	location, err := Locate(ctx, path)
	orphan, isOrphan := errors.AsType[*OrphanError](err)
	if !isOrphan {
		return location, err
	}
	if commonDir := filepath.Dir(filepath.Dir(orphan.AdminDir)); disk.Exists(filepath.Join(commonDir, "objects")) {
		return Locate(ctx, commonDir)
	}
	if location, err := LocateOwner(ctx, filepath.Dir(orphan.Path)); err == nil {
		return location, nil
	}
	return Location{}, orphan
}
