// Package agent reads the on-disk state of Claude Code, Codex and similar tools.
// Much of it is undocumented, so unknown fields are ignored, and a file that
// cannot be decoded blocks removal of the worktrees that it may refer to.
package agent

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
)

// Origin identifies the tool that created a worktree.
type Origin string

// The origins that other packages refer to by name.
const (
	Claude Origin = "claude"
	Codex  Origin = "codex"
	Script Origin = "script"
	// Configured is a worktree under a wtjanitor.agentRoot directory.
	Configured Origin = "agent"
	Manual     Origin = "manual"
)

// ClaudeWorktreesDir is the directory of Claude Code's worktrees, relative to the main checkout.
const ClaudeWorktreesDir = ".claude/worktrees"

// Root is a directory in which a tool creates worktrees.
type Root struct {
	Origin Origin
	Path   string
	// Depth is the number of components in a worktree's path relative to Path.
	Depth int
	// BranchPrefix, if set, must match too, because Path also contains manually created worktrees.
	BranchPrefix string
}

// ListUserRoots returns the roots that are shared by all repositories.
func ListUserRoots() []Root {
	home := paths.GetHome()
	dataHome := paths.GetEnvDirectory("XDG_DATA_HOME", ".local/share")
	roots := []Root{
		{Origin: "cursor", Path: paths.Expand(".cursor/worktrees", home), Depth: 2},
		{Origin: "conductor", Path: paths.Expand("conductor/workspaces", home), Depth: 2},
		{Origin: "opencode", Path: filepath.Join(dataHome, "opencode/worktree"), Depth: 2},
		{Origin: "claude-squad", Path: paths.Expand(".claude-squad/worktrees", home), Depth: 1},
		{Origin: Claude, Path: paths.Expand(".claude-worktrees", home), Depth: 2},
		{Origin: "t3", Path: paths.Expand(".t3/worktrees", home), Depth: 2},
		{Origin: "vibe-kanban", Path: paths.Expand("vibe-kanban/worktrees", getVibeKanbanBase()), Depth: 2},
		{Origin: "copilot", Path: paths.Expand(".copilot/repos/copilot-worktrees", home), Depth: 2},
		{Origin: "superset", Path: paths.Expand(".superset/worktrees", home), Depth: 2},
		{Origin: "windsurf", Path: paths.Expand(".windsurf/worktrees", home), Depth: 2},
	}
	// A location that contains the home directory would classify every worktree as an agent's.
	if location := readClaudeWorktreeLocation(); location != "" && !disk.IsWithin(disk.ResolvePath(home), location) {
		roots = append(roots, Root{Origin: Claude, Path: location, Depth: 2})
	}
	for _, path := range listCodexRoots() {
		roots = append(roots, Root{Origin: Codex, Path: path, Depth: 2})
	}
	return roots
}

func getVibeKanbanBase() string {
	if runtime.GOOS == "darwin" {
		return os.TempDir()
	}
	return "/var/tmp"
}

// ListRepositoryRoots returns the roots of one repository. Symlinks are not resolved:
// a cloned repository could make a root a symlink to the user's other directories.
func ListRepositoryRoots(checkout string, configuredPaths []string) []Root {
	roots := []Root{
		{Origin: Claude, Path: filepath.Join(checkout, ClaudeWorktreesDir), Depth: 1},
		{Origin: "gemini", Path: filepath.Join(checkout, ".gemini/worktrees"), Depth: 1},
		{Origin: Script, Path: filepath.Join(checkout, ".worktrees"), Depth: 1, BranchPrefix: "agent/"},
	}
	for _, path := range configuredPaths {
		roots = append(roots, Root{Origin: Configured, Path: path, Depth: 1})
	}
	return roots
}

// claudeBaseMarker is the file in an admin directory that records the commit
// from which Claude Code created the worktree.
const claudeBaseMarker = "CLAUDE_BASE"

// DetectOrigin returns the tool that created the worktree at path, from the root
// that contains it or, failing that, from a marker file in adminDir.
func DetectOrigin(path, branch, adminDir string, roots []Root) Origin {
	for _, root := range roots {
		if path != root.Path && disk.IsWithin(path, root.Path) && strings.HasPrefix(branch, root.BranchPrefix) {
			return root.Origin
		}
	}
	hasMarker := func(name string) bool { return disk.Exists(filepath.Join(adminDir, name)) }
	switch {
	case slices.ContainsFunc([]string{claudeBaseMarker, "claude-desktop-worktree"}, hasMarker),
		strings.Contains(path, "/"+ClaudeWorktreesDir+"/"):
		return Claude
	case hasMarker(codexThreadMarker):
		return Codex
	}
	return Manual
}
