package scan

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// unindexedEntry is a file or directory that the index does not list. It is either
// ignored or untracked.
type unindexedEntry struct {
	file         disk.File
	dir          *disk.Dir // nil for a file
	relativePath string
}

func (e unindexedEntry) getParent() *disk.Dir {
	if e.dir != nil {
		return e.dir.Parent
	}
	return e.file.Dir
}

// untrackedClassifier separates the untracked paths of one worktree from the ignored ones.
type untrackedClassifier struct {
	worktree *WorktreeSnapshot
	table    artifact.Table
	checker  *git.IgnoreChecker
	cache    *ignoreCache

	untrackedPaths    []string
	containsUntracked map[*disk.Dir]bool
	// unignoredDirs are not ignored as a whole, although all of their contents may be.
	unignoredDirs map[*disk.Dir]bool
}

// classifyUntracked sets UntrackedPaths and Artifacts. It queries git one directory
// level at a time, so an ignored directory costs one query regardless of its size.
func (b snapshotBuilder) classifyUntracked(ctx context.Context) (err error) {
	classifier := &untrackedClassifier{
		worktree:          b.WorktreeSnapshot,
		table:             artifact.NewTable(b.Repo.Settings.Artifacts),
		checker:           b.Git().NewIgnoreChecker(ctx),
		cache:             b.ignoreCache,
		containsUntracked: map[*disk.Dir]bool{},
		unignoredDirs:     map[*disk.Dir]bool{},
	}
	defer func() { err = errors.Join(err, classifier.checker.Close()) }()
	level := classifier.appendUnindexed(nil, b.Tree)
	for len(level) > 0 && err == nil {
		level, err = classifier.classifyLevel(ctx, level)
	}
	b.UntrackedPaths = classifier.untrackedPaths
	slices.Sort(b.UntrackedPaths)
	if err != nil {
		return err
	}
	return b.findArtifacts(classifier.table, classifier.isFullyIgnored)
}

// classifyLevel records the untracked paths among entries, and returns the contents
// of the directories that are not ignored.
func (c *untrackedClassifier) classifyLevel(ctx context.Context, entries []unindexedEntry) ([]unindexedEntry, error) {
	isIgnored, err := c.cache.checkEntries(c.worktree, c.checker, entries)
	if err != nil {
		return nil, err
	}
	var nextLevel []unindexedEntry
	for i, entry := range entries {
		switch {
		case isIgnored[i]:
		case entry.dir == nil && isConfiguredLink(c.worktree.Worktree, entry):
		case entry.dir == nil:
			isArtifactLink, err := c.isArtifactLink(ctx, entry.file)
			if err != nil {
				return nil, err
			}
			if !isArtifactLink {
				c.addUntracked(entry.relativePath, entry.file.Dir)
			}
		case entry.dir.Contains(".git") || !entry.dir.WasEntered() || entry.dir.Err != nil:
			c.addUntracked(entry.relativePath+"/", entry.dir)
		default:
			c.unignoredDirs[entry.dir] = true
			nextLevel = c.appendUnindexed(nextLevel, entry.dir)
		}
	}
	return nextLevel, nil
}

// addUntracked records relativePath, and flags dir and its ancestors as containing it.
func (c *untrackedClassifier) addUntracked(relativePath string, dir *disk.Dir) {
	c.untrackedPaths = append(c.untrackedPaths, relativePath)
	for ; dir != nil && !c.containsUntracked[dir]; dir = dir.Parent {
		c.containsUntracked[dir] = true
	}
}

// appendUnindexed appends the unindexed entries of dir and of its tracked subdirectories.
func (c *untrackedClassifier) appendUnindexed(entries []unindexedEntry, dir *disk.Dir) []unindexedEntry {
	root := c.worktree.Tree
	for file := range dir.Files() {
		if !IsTracked(file.Entry) && !c.worktree.IsGitLink(file) {
			entries = append(entries, unindexedEntry{file: file, relativePath: file.Rel(root)})
		}
	}
	for _, child := range dir.Dirs {
		switch {
		case child.Has(disk.Pruned), child == c.worktree.Admin:
		case !IsTracked(&child.Entry):
			entries = append(entries, unindexedEntry{dir: child, relativePath: child.Rel(root)})
		case !child.Contains(".git"):
			entries = c.appendUnindexed(entries, child)
		}
	}
	return entries
}

// isConfiguredLink reports whether entry is a symlink that Claude Code creates for
// worktree.symlinkDirectories: one that is listed there, and that points to the same
// path in the primary checkout.
func isConfiguredLink(w *Worktree, entry unindexedEntry) bool {
	if !entry.file.IsSymlink() {
		return false
	}
	primary := w.Repo.GetPrimary()
	if primary == nil || primary == w {
		return false
	}
	if disk.ResolvePath(entry.file.Path()) != disk.ResolvePath(filepath.Join(primary.Path, entry.relativePath)) {
		return false
	}
	settings, err := w.Repo.ReadClaudeSettings().GetWorktreeSettings()
	return err == nil && slices.ContainsFunc(settings.SymlinkDirectories, func(dir string) bool {
		return filepath.Clean(dir) == entry.relativePath
	})
}

// isArtifactLink reports whether file is a symlink at an artifact's path that is
// untracked only because the ignore rule ends in a slash.
func (c *untrackedClassifier) isArtifactLink(ctx context.Context, file disk.File) (bool, error) {
	if !file.IsSymlink() {
		return false, nil
	}
	root := c.worktree.Tree
	if !artifact.IsDependencyName(file.Name()) && c.table.FindKind(root, file.Dir, file.Name()) == nil {
		return false, nil
	}
	return c.worktree.Git().WouldIgnoreDirectory(ctx, file.Rel(root))
}

// isFullyIgnored reports whether git ignores dir, or any file that could be created in it.
func (c *untrackedClassifier) isFullyIgnored(dir *disk.Dir) (bool, error) {
	if c.containsUntracked[dir] {
		return false, nil
	}
	if !c.unignoredDirs[dir] {
		return true, nil
	}
	// A rule such as obj/* or a venv's own * matches any name. One such as *.keystore does not.
	isIgnored, err := c.checker.CheckPaths([]string{dir.Rel(c.worktree.Tree) + "/wtjanitor-probe"})
	if err != nil {
		return false, err
	}
	return isIgnored[0], nil
}
