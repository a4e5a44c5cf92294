// Package sparse manages the cone-mode sparse checkout of a worktree. Git silently deletes
// the ignored files of directories that leave the cone; this package never does.
package sparse

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"
)

// Cone is the set of directories that a worktree checks out. It always includes the
// files directly in the root and in each ancestor of a listed directory.
type Cone struct {
	// IsFull means that everything is checked out.
	IsFull bool
	// Dirs is sorted and relative to the root. No element is within another.
	Dirs []string
}

// placeholderDirName names a subdirectory that does not exist. Listing it keeps the
// files of a directory whose real subdirectories have all been removed.
const placeholderDirName = ".files-only"

// ErrNotCone reports that a sparse checkout uses arbitrary patterns, which this package never changes.
var ErrNotCone = errors.New("sparse checkout is not in cone mode")

// NewCone returns the cone of dirs, which are clean paths relative to the root. "." makes it full.
func NewCone(dirs []string) Cone {
	sorted := slices.Compact(slices.Sorted(slices.Values(dirs)))
	if slices.Contains(sorted, ".") {
		return Cone{IsFull: true}
	}
	unreduced := Cone{Dirs: sorted}
	isNested := func(dir string) bool { return unreduced.containsTree(path.Dir(dir)) }
	return Cone{Dirs: slices.DeleteFunc(slices.Clone(sorted), isNested)}
}

// ParseConfiguredCone returns the cone of Claude Code's worktree.sparsePaths, which is full if paths is empty.
func ParseConfiguredCone(paths []string) (Cone, error) {
	var dirs []string
	for _, configured := range paths {
		dir := strings.Trim(strings.TrimSpace(configured), "/")
		if dir == "" {
			continue
		}
		if !filepath.IsLocal(dir) {
			return Cone{}, fmt.Errorf("worktree.sparsePaths: %q is outside the repository", dir)
		}
		dirs = append(dirs, path.Clean(dir))
	}
	if len(dirs) == 0 {
		return Cone{IsFull: true}, nil
	}
	return NewCone(dirs), nil
}

// ReadCone returns the cone of w. With ErrNotCone, Dirs has the patterns.
func ReadCone(ctx context.Context, w *scan.Worktree) (Cone, error) {
	if !disk.Exists(w.AdminDir + "/info/sparse-checkout") {
		return Cone{IsFull: true}, nil
	}
	config, err := w.Git().ReadConfig(ctx)
	if err != nil || !config.IsTrue("core.sparseCheckout", false) {
		return Cone{IsFull: true}, err
	}
	patterns, isCone, err := w.Git().ListSparsePatterns(ctx)
	if err == nil && (!isCone || !config.IsTrue("core.sparseCheckoutCone", false)) {
		return Cone{Dirs: patterns}, ErrNotCone
	}
	return NewCone(patterns), err
}

// Write makes git use the cone. No directory outside the cone may be on disk, because git would delete its ignored files.
func (c Cone) Write(ctx context.Context, worktree git.Client) error {
	if c.IsFull {
		return worktree.DisableSparseCheckout(ctx)
	}
	return worktree.SetSparseCone(ctx, c.Dirs)
}

// Equal reports whether both cones check out the same directories.
func (c Cone) Equal(other Cone) bool {
	return c.IsFull == other.IsFull && slices.Equal(c.Dirs, other.Dirs)
}

// containsTree reports whether everything below dir is checked out.
func (c Cone) containsTree(dir string) bool {
	for ; !c.IsFull && dir != "."; dir = path.Dir(dir) {
		if _, isListed := slices.BinarySearch(c.Dirs, dir); isListed {
			return true
		}
	}
	return c.IsFull
}

// hasAncestor reports whether dir is the root or an ancestor of a listed directory.
func (c Cone) hasAncestor(dir string) bool {
	index, _ := slices.BinarySearch(c.Dirs, dir+"/")
	return dir == "." || index < len(c.Dirs) && disk.IsWithin(c.Dirs[index], dir)
}

// ContainsDir reports whether the files directly in dir are checked out.
func (c Cone) ContainsDir(dir string) bool { return c.containsTree(dir) || c.hasAncestor(dir) }

// ContainsFile reports whether file, a path relative to the root, is checked out.
func (c Cone) ContainsFile(file string) bool { return c.ContainsDir(path.Dir(file)) }

// withDirs returns the union of the cone and dirs.
func (c Cone) withDirs(dirs []string) Cone {
	if c.IsFull {
		return c
	}
	return NewCone(slices.Concat(c.Dirs, dirs))
}

// withoutDirs returns the cone minus dirs. A listed ancestor of one of them is
// replaced with its other subdirectories in layout.
func (c Cone) withoutDirs(dirs []string, layout *Layout) Cone {
	removed := NewCone(dirs)
	queue := slices.Clone(c.Dirs)
	if c.IsFull {
		queue = []string{"."}
	}
	var kept, expanded []string
	for i := 0; i < len(queue); i++ {
		dir := queue[i]
		switch {
		case removed.containsTree(dir):
		case removed.hasAncestor(dir):
			queue = append(queue, layout.subdirs[dir]...)
			expanded = append(expanded, dir)
		default:
			kept = append(kept, dir)
		}
	}
	for _, dir := range slices.Backward(expanded) {
		if !NewCone(kept).ContainsDir(dir) && layout.hasFilesIn(dir) {
			kept = append(kept, path.Join(dir, placeholderDirName))
		}
	}
	return NewCone(kept)
}
