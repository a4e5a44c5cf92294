package scan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/config"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/pkgmgr"
)

// Repository is a git repository and the list of its worktrees. It is immutable after Open.
// It lists its orphans and its remote-tracking refs once, on first use.
type Repository struct {
	// Path is the main checkout, or the git directory if there is none.
	Path     string
	Git      git.Client
	Config   git.Config
	Settings config.Settings
	// SettingsErr lists the invalid settings. No command may modify the repository
	// while it is set.
	SettingsErr error
	// Worktrees lists the main checkout, if any, then the linked worktrees sorted by path.
	Worktrees []*Worktree
	// PnpmCopies caches the hashes of the files that the worktrees share.
	PnpmCopies pkgmgr.PnpmCopyFinder

	headBranch      string // the branch of the main checkout or bare repository
	agentRoots      []agent.Root
	worktreesByPath map[string]*Worktree // excludes missing worktrees
	remoteTips      remoteTipsCache
	orphansOnce     sync.Once
	orphans         []*Worktree
}

// ListRepositories returns the distinct repositories of worktrees.
func ListRepositories(worktrees []*Worktree) []*Repository {
	var repos []*Repository
	for _, w := range worktrees {
		if !slices.Contains(repos, w.Repo) {
			repos = append(repos, w.Repo)
		}
	}
	return repos
}

// getProjectDir returns the directory of the project's own files. For a bare
// repository at project/.bare or project/.git, that is project.
func (r *Repository) getProjectDir() string {
	if r.GetMain() == nil && strings.HasPrefix(filepath.Base(r.Path), ".") {
		return filepath.Dir(r.Path)
	}
	return r.Path
}

// GetName returns the base name of the project directory.
func (r *Repository) GetName() string { return filepath.Base(r.getProjectDir()) }

// HasWorktreeConfig reports whether extensions.worktreeConfig is enabled.
func (r *Repository) HasWorktreeConfig() bool {
	return r.Config.IsTrue("extensions.worktreeConfig", false)
}

// ReadClaudeSettings reads the Claude Code settings that apply to the repository.
func (r *Repository) ReadClaudeSettings() agent.ClaudeSettings {
	return agent.ReadClaudeSettings(agent.GetManagedSettingsDir(), r.getProjectDir())
}

// GetClaudeWorktreePath returns the path at which Claude Code creates the worktree called name.
func (r *Repository) GetClaudeWorktreePath(name string) string {
	return filepath.Join(r.getProjectDir(), agent.ClaudeWorktreesDir, name)
}

// GetMain returns the main checkout, or nil if there is none.
func (r *Repository) GetMain() *Worktree {
	if len(r.Worktrees) > 0 && r.Worktrees[0].IsMain {
		return r.Worktrees[0]
	}
	return nil
}

// GetPrimary returns the main checkout or, in a bare repository, the worktree on
// the default branch. It returns nil if there is neither.
func (r *Repository) GetPrimary() *Worktree {
	for _, w := range r.ListPresent() {
		if w.IsMain || w.Branch != "" && w.Branch == r.headBranch {
			return w
		}
	}
	return nil
}

// ListPresent returns the worktrees that are not missing.
func (r *Repository) ListPresent() []*Worktree {
	return slices.DeleteFunc(slices.Clone(r.Worktrees), (*Worktree).IsMissing)
}

// FindWorktreeContaining returns the innermost worktree that contains path, or nil.
// The path must be absolute, with symlinks resolved.
func (r *Repository) FindWorktreeContaining(path string) *Worktree {
	return findInnermostWorktree(r.worktreesByPath, path)
}

// FindEnclosingCheckout returns the innermost worktree that is a proper ancestor of
// path, or nil, and path relative to its root.
func (r *Repository) FindEnclosingCheckout(path string) (enclosing *Worktree, relativePath string) {
	enclosing = r.FindWorktreeContaining(filepath.Dir(path))
	if enclosing == nil {
		return nil, ""
	}
	return enclosing, strings.TrimPrefix(path, enclosing.Path+"/")
}

// FindByName returns the worktrees whose path, base name, label or branch equals name.
// It omits a missing worktree that has the path of a present match, since no path could tell them apart.
func (r *Repository) FindByName(name string) []*Worktree {
	if name == "" {
		return nil
	}
	path := disk.ResolvePath(name)
	var matches []*Worktree
	for _, w := range r.Worktrees {
		if w.Path == path || w.Branch == name || filepath.Base(w.Path) == name || w.GetLabel() == name {
			matches = append(matches, w)
		}
	}
	return slices.DeleteFunc(slices.Clone(matches), func(w *Worktree) bool {
		return w.IsMissing() && slices.Contains(matches, r.worktreesByPath[w.Path])
	})
}

// originalBranchFiles record, in an admin directory, the branch that a rebase or
// bisect checks out when it ends.
var originalBranchFiles = []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"}

// FindBranchUser returns the worktree that has branch checked out, or will check it
// out after a rebase or bisect, or nil.
func (r *Repository) FindBranchUser(branch string) *Worktree {
	for _, w := range r.Worktrees {
		namesBranch := func(file string) bool {
			content, _ := os.ReadFile(filepath.Join(w.AdminDir, file)) // usually absent
			return strings.TrimPrefix(strings.TrimSpace(string(content)), "refs/heads/") == branch
		}
		if w.Branch == branch || slices.ContainsFunc(originalBranchFiles, namesBranch) {
			return w
		}
	}
	return nil
}
