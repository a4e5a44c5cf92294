package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/textfile"

	"github.com/pelletier/go-toml/v2"
)

// codexThreadMarker is the file in an admin directory that names the worktree's Codex thread.
const codexThreadMarker = "codex-thread.json"

func getCodexHome() string { return paths.GetEnvDirectory("CODEX_HOME", ".codex") }

// codexConfig is the settings of config.toml that locate worktrees and state.
type codexConfig struct {
	SQLiteHome string `toml:"sqlite_home"`
	Desktop    struct {
		Root string `toml:"git-worktree-root"`
	} `toml:"desktop"`
}

// readCodexConfig returns the zero value if the file does not exist or cannot be decoded.
func readCodexConfig() (codexConfig, error) {
	path := filepath.Join(getCodexHome(), "config.toml")
	text, err := textfile.Read(path)
	if isNotFound(err) {
		return codexConfig{}, nil
	}
	if err != nil {
		return codexConfig{}, err
	}
	var config codexConfig
	if err := toml.Unmarshal(text, &config); err != nil {
		return codexConfig{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// listCodexRoots returns the default root and the configured root, if any. If config.toml
// is unreadable, worktrees in the configured root are classified as manual, which keeps them.
func listCodexRoots() []string {
	roots := []string{paths.Expand("worktrees", getCodexHome())}
	if config, _ := readCodexConfig(); config.Desktop.Root != "" {
		roots = append(roots, paths.Expand(config.Desktop.Root, getCodexHome()))
	}
	return slices.Compact(roots)
}

// codexThread is a pinned thread. Its cwd is empty if it is unknown.
type codexThread struct {
	id  string
	cwd string
}

// readCodexPins returns the pins of every location, because a scheduled run may lack the
// environment that selects one of them.
func readCodexPins() ([]codexThread, error) {
	var state struct {
		PinnedIDs []string `json:"pinned-thread-ids"`
	}
	_, stateErr := readStateFile(filepath.Join(getCodexHome(), ".codex-global-state.json"), &state)
	var pins []codexThread
	for _, id := range state.PinnedIDs {
		pins = append(pins, codexThread{id: id})
	}
	config, configErr := readCodexConfig()
	errs := []error{stateErr, configErr}
	dirs := []string{getCodexHome(), paths.GetEnvDirectory("CODEX_SQLITE_HOME", getCodexHome()), paths.Expand(config.SQLiteHome, getCodexHome())}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		threads, err := readDatabasePins(dir)
		pins = append(pins, threads...)
		errs = append(errs, err)
	}
	return pins, errors.Join(errs...)
}

func (c *Claims) findCodexClaim(origin Origin, adminDir string, containsPath func(path string) bool) (claim Claim, found bool) {
	var marker struct {
		OwnerID string `json:"ownerThreadId"`
	}
	markerPath := filepath.Join(adminDir, codexThreadMarker)
	hasMarker, markerErr := readStateFile(markerPath, &marker)
	if !hasMarker && origin != Codex {
		return Claim{}, false
	}
	pins, pinsErr := c.getCodexPins()
	usesWorktree := func(thread codexThread) bool {
		return marker.OwnerID != "" && thread.id == marker.OwnerID || thread.cwd != "" && containsPath(thread.cwd)
	}
	switch {
	case markerErr != nil || pinsErr != nil:
		return Claim{Kind: Unreadable, Source: CodexThread, Err: errors.Join(markerErr, pinsErr)}, true
	case slices.ContainsFunc(pins, usesWorktree):
		return Claim{Kind: Pinned, Source: CodexThread}, true
	case hasMarker && marker.OwnerID == "" && len(pins) > 0:
		err := fmt.Errorf("%s has no ownerThreadId to compare with the pinned Codex threads", markerPath)
		return Claim{Kind: Unreadable, Source: CodexThread, Err: err}, true
	}
	return Claim{}, false
}

// codexParentPattern matches the directory that Codex creates around each worktree.
var codexParentPattern = regexp.MustCompile(`^[0-9a-f]{4}$`)

// RemoveCodexParent removes the directory that Codex created around the removed worktree
// at worktreePath, if it contains nothing but Finder's view settings.
func RemoveCodexParent(worktreePath string) {
	const finderFileName = ".DS_Store"
	parent := filepath.Dir(worktreePath)
	if !codexParentPattern.MatchString(filepath.Base(parent)) {
		return
	}
	if entries, _ := os.ReadDir(parent); len(entries) == 1 && entries[0].Name() == finderFileName {
		_ = disk.Unlink(filepath.Join(parent, finderFileName)) // a failure only leaves the directory
	}
	_ = syscall.Rmdir(parent) // fails unless it is empty
}
