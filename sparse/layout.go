package sparse

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"

	"github.com/agnivade/levenshtein"
)

// Layout is the files and directories of one commit.
type Layout struct {
	Files []git.TreeFile
	// subdirs has a key for each directory, including ".".
	subdirs map[string][]string
}

// ReadLayout lists commit. Sizes cost one object lookup per file, so they are optional.
func ReadLayout(ctx context.Context, client git.Client, commit string, withSizes bool) (*Layout, error) {
	if commit == "" {
		return nil, errors.New("its branch has no commit yet")
	}
	files, err := client.ListTree(ctx, commit, withSizes)
	if err != nil {
		return nil, err
	}
	return newLayout(files), nil
}

func newLayout(files []git.TreeFile) *Layout {
	layout := &Layout{Files: files, subdirs: map[string][]string{".": nil}}
	for _, file := range files {
		layout.addDir(path.Dir(file.Path))
	}
	return layout
}

func (l *Layout) addDir(dir string) {
	if l.HasDir(dir) {
		return
	}
	parent := path.Dir(dir)
	l.addDir(parent)
	l.subdirs[dir] = nil
	l.subdirs[parent] = append(l.subdirs[parent], dir)
}

// LayoutCache maps commits to their layouts, so that each is read once.
type LayoutCache map[string]*Layout

// ReadHeadLayout returns the layout of the HEAD of w, with sizes.
func (c LayoutCache) ReadHeadLayout(ctx context.Context, w *scan.Worktree) (*Layout, error) {
	if c[w.Head] == nil {
		layout, err := ReadLayout(ctx, w.Git(), w.Head, true)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.Path, err)
		}
		c[w.Head] = layout
	}
	return c[w.Head], nil
}

// HasDir reports whether the commit has dir, a path relative to the root.
func (l *Layout) HasDir(dir string) bool {
	_, exists := l.subdirs[dir]
	return exists
}

func (l *Layout) hasFilesIn(dir string) bool {
	return slices.ContainsFunc(l.Files, func(file git.TreeFile) bool { return path.Dir(file.Path) == dir })
}

// Dirs yields every directory of the commit, including ".".
func (l *Layout) Dirs() iter.Seq[string] { return maps.Keys(l.subdirs) }

// Totals is a number of tracked files, and the space that they allocate when checked out.
type Totals struct {
	FileCount int
	Bytes     int64
}

// listDifference returns the files that are in the cone included and not in the cone excluded.
func (l *Layout) listDifference(included, excluded Cone) []git.TreeFile {
	return slices.DeleteFunc(slices.Clone(l.Files), func(file git.TreeFile) bool {
		return !included.ContainsFile(file.Path) || excluded.ContainsFile(file.Path)
	})
}

func sumFiles(files []git.TreeFile) Totals {
	const blockBytes = 4096
	totals := Totals{FileCount: len(files)}
	for _, file := range files {
		totals.Bytes += (file.Size + blockBytes - 1) / blockBytes * blockBytes
	}
	return totals
}

// MissingDirError reports that a commit does not have a requested directory.
type MissingDirError struct {
	Dir string
	// NearestDir is the most similar directory of the commit.
	NearestDir string
}

func (e *MissingDirError) Error() string {
	return fmt.Sprintf("the commit has no directory %q; the nearest is %q", e.Dir, e.NearestDir)
}

// ResolveDirs converts command-line arguments to paths relative to root, the root of a worktree. A relative argument
// starts at workingDir if that is within root, and otherwise at root. A directory that is neither in the commit
// nor in allowedDirs gives a *MissingDirError.
func (l *Layout) ResolveDirs(arguments []string, root, workingDir string, allowedDirs ...string) ([]string, error) {
	if !disk.IsWithin(workingDir, root) {
		workingDir = root
	}
	var dirs []string
	for _, argument := range arguments {
		absolutePath := filepath.Join(workingDir, argument)
		if filepath.IsAbs(argument) {
			absolutePath = disk.ResolvePath(argument)
		}
		if !disk.IsWithin(absolutePath, root) {
			return nil, fmt.Errorf("%q is outside %s", argument, root)
		}
		dir, _ := filepath.Rel(root, absolutePath) // both paths are absolute
		if !l.HasDir(dir) && !slices.Contains(allowedDirs, dir) {
			nearestDir, _ := filepath.Rel(workingDir, filepath.Join(root, l.findNearestDir(dir)))
			return nil, &MissingDirError{Dir: dir, NearestDir: nearestDir}
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// ListMissingDirs returns the directories of cone that the commit does not have.
func (l *Layout) ListMissingDirs(cone Cone) []*MissingDirError {
	var missing []*MissingDirError
	for _, dir := range cone.Dirs {
		if !l.HasDir(dir) {
			missing = append(missing, &MissingDirError{Dir: dir, NearestDir: l.findNearestDir(dir)})
		}
	}
	return missing
}

// findNearestDir returns the parent of dir if dir is a file. Otherwise it returns the
// directory with the smallest edit distance, in its full path or in its base name.
func (l *Layout) findNearestDir(dir string) string {
	if slices.ContainsFunc(l.Files, func(file git.TreeFile) bool { return file.Path == dir }) {
		return path.Dir(dir)
	}
	const maxComparedLength = 256
	query := strings.ToLower(dir[:min(len(dir), maxComparedLength)])
	nearestDir := "."
	var minDistance int
	for _, candidate := range slices.Sorted(l.Dirs()) {
		if candidate == "." {
			continue
		}
		lowercase := strings.ToLower(candidate)
		pathDistance := levenshtein.ComputeDistance(query, lowercase)
		baseDistance := levenshtein.ComputeDistance(path.Base(query), path.Base(lowercase))
		distance := min(pathDistance, 1+baseDistance)
		if nearestDir == "." || distance < minDistance {
			nearestDir = candidate
			minDistance = distance
		}
	}
	return nearestDir
}
