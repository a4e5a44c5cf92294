package scan

import (
	"context"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// comparisonMode selects the phase for which findChangedPaths runs.
type comparisonMode uint8

const (
	// inspectMode reads only files whose stat data differs from the index. It sets
	// disk.Marked on tracked entries, so the tree must not be shared yet.
	inspectMode comparisonMode = iota
	// verifyMode reads every file and modifies nothing.
	verifyMode
)

// findChangedPaths returns the sorted paths that are staged or differ from the index, and
// the index's gitlinks. It does not run git status, which can be configured to skip files
// and trusts clean filters.
func findChangedPaths(ctx context.Context, w *WorktreeSnapshot, mode comparisonMode) ([]string, []gitlink, error) {
	index, err := w.ReadIndex(ctx)
	if err != nil {
		return nil, nil, err
	}
	changedPaths, err := listStagedPaths(ctx, w.Worktree, index)
	if err != nil {
		return nil, nil, err
	}
	_, isSparse := w.Admin.FileAtPath("info/sparse-checkout")
	comparer := metadataComparer{
		root:             w.Tree,
		names:            w.NewNameResolver(),
		isSparse:         isSparse,
		supportsSymlinks: w.Repo.Config.IsTrue("core.symlinks", true),
		marksTracked:     mode == inspectMode,
		dir:              w.Tree,
	}
	var unverified []trackedFile
	var gitlinks []gitlink
	for i := range index.Entries {
		entry := &index.Entries[i]
		if entry.Mode == git.ModeSubmodule {
			gitlinks = append(gitlinks, gitlink{path: strings.Clone(entry.Path), commit: hex.EncodeToString([]byte(entry.ID))})
		}
		file, result := comparer.compareEntry(entry)
		switch {
		case result == metadataDiffers:
			changedPaths = append(changedPaths, strings.Clone(entry.Path))
		case result == nothingToCompare:
		case mode == verifyMode || !matchesStatData(file, entry, index.Mtime):
			unverified = append(unverified, trackedFile{File: file, entry: entry})
		}
	}
	modifiedPaths, err := findModifiedContent(ctx, w.Worktree, unverified)
	changedPaths = append(changedPaths, modifiedPaths...)
	slices.Sort(changedPaths)
	return slices.Compact(changedPaths), gitlinks, err
}

// matchesStatData reports whether file has the size and timestamps cached in entry.
// A file that is not older than the index could have changed within one clock tick.
func matchesStatData(file disk.File, entry *git.IndexEntry, indexMtime int64) bool {
	return file.Mtime == entry.Mtime && file.Ctime == entry.Ctime && uint32(file.Size) == entry.Size && file.Mtime < indexMtime
}

func listStagedPaths(ctx context.Context, w *Worktree, index git.Index) ([]string, error) {
	if w.Head == "" {
		var paths []string
		for _, entry := range index.Entries {
			paths = append(paths, entry.Path)
		}
		return paths, nil
	}
	if index.ComputeTreeID(w.Repo.Config.GetObjectFormat()) == w.headTreeID {
		return nil, nil
	}
	return w.Git().ListStagedPaths(ctx, w.Head)
}

type metadataResult uint8

const (
	metadataMatches metadataResult = iota // the content decides
	metadataDiffers
	nothingToCompare
)

// metadataComparer compares index entries with the walked tree by presence, type and mode.
type metadataComparer struct {
	root  *disk.Dir
	names *NameResolver
	// isSparse allows absent files. Without it, skip-worktree only hides a deletion.
	isSparse bool
	// supportsSymlinks is false if git writes a symlink's target to a regular file.
	supportsSymlinks bool
	marksTracked     bool

	// Index paths are sorted, so the directory of the previous entry is cached.
	prefix      string
	dir         *disk.Dir // nil if prefix does not exist
	isUnlisted  bool      // the walk did not list a directory in prefix
	isRespelled bool      // a directory in prefix has another spelling on disk
}

// seekDir moves to prefix, which is empty or ends in a slash.
func (c *metadataComparer) seekDir(prefix string) {
	if prefix == c.prefix {
		return
	}
	c.prefix = prefix
	c.dir = c.root
	c.isUnlisted = false
	c.isRespelled = false
	for name := range strings.SplitSeq(prefix, "/") {
		if name == "" {
			return
		}
		nameOnDisk := c.names.ResolveName(c.dir, name)
		c.isRespelled = c.isRespelled || nameOnDisk != name
		c.dir = c.dir.Child(nameOnDisk)
		if c.dir == nil {
			return
		}
		c.markTracked(&c.dir.Entry)
		c.isUnlisted = c.dir.Err != nil || !c.dir.WasEntered()
		if c.isUnlisted {
			return
		}
	}
}

func (c *metadataComparer) markTracked(entry *disk.Entry) {
	if c.marksTracked {
		entry.Flags |= disk.Marked
	}
}

// compareEntry returns the result for entry and, with metadataMatches, its file.
func (c *metadataComparer) compareEntry(entry *git.IndexEntry) (disk.File, metadataResult) {
	nameOffset := strings.LastIndexByte(entry.Path, '/') + 1
	c.seekDir(entry.Path[:nameOffset])
	if c.isUnlisted {
		return disk.File{}, nothingToCompare // reported as unreadable or nested instead
	}
	if c.dir != nil {
		name := entry.Path[nameOffset:]
		file, found := c.dir.File(name)
		if !found {
			name = c.names.ResolveName(c.dir, name)
			file, found = c.dir.File(name)
		}
		if found {
			c.markTracked(file.Entry)
			// Git sees a deletion if the filesystem distinguishes what the configuration equates.
			isRespelled := c.isRespelled || name != entry.Path[nameOffset:]
			if !c.matchesMode(file, entry) || isRespelled && !disk.Exists(filepath.Join(c.root.Path(), entry.Path)) {
				return disk.File{}, metadataDiffers
			}
			return file, metadataMatches
		}
		if submodule := c.dir.Child(name); submodule != nil && entry.Mode == git.ModeSubmodule {
			c.markTracked(&submodule.Entry)
			return disk.File{}, nothingToCompare
		}
	}
	if entry.SkipWorktree && c.isSparse {
		return disk.File{}, nothingToCompare
	}
	return disk.File{}, metadataDiffers
}

// matchesMode reports whether file has the type and executable bit that checking out entry gives.
func (c *metadataComparer) matchesMode(file disk.File, entry *git.IndexEntry) bool {
	switch entry.Mode {
	case git.ModeSubmodule:
		return false
	case git.ModeSymlink:
		return file.IsSymlink() || file.IsRegular() && !c.supportsSymlinks
	default:
		isExecutable := file.Perm()&0o100 != 0
		return file.IsRegular() && isExecutable == (entry.Mode == git.ModeExecutable)
	}
}
