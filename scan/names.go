package scan

import (
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// widestFolding equates all names that a case-insensitive, normalizing filesystem does.
var widestFolding = git.Folding{IgnoresCase: true, NormalizesUnicode: true}

// NameResolver maps the names that git records to the entries of a walked tree, which
// can differ in case or Unicode normalization. It is not safe for concurrent use.
type NameResolver struct {
	folding git.Folding
	// namesByDir maps folded names to names on disk. A directory is added when an exact lookup fails.
	namesByDir map[*disk.Dir]map[string]string
}

// NewNameResolver returns a resolver for the worktree's Tree.
func (w *Worktree) NewNameResolver() *NameResolver {
	return &NameResolver{folding: w.Repo.Config.GetFolding(), namesByDir: map[*disk.Dir]map[string]string{}}
}

// ResolveName returns the name of the entry of dir that is equivalent to name, or name
// itself if there is none. Both git's configuration and the filesystem can make names
// equivalent: a repository that was copied between filesystems has the wrong configuration.
func (r *NameResolver) ResolveName(dir *disk.Dir, name string) string {
	if dir.Contains(name) {
		return name
	}
	if r.namesByDir[dir] == nil {
		r.namesByDir[dir] = indexFoldedNames(dir)
	}
	nameOnDisk, found := r.namesByDir[dir][widestFolding.Fold(name)]
	if found && (r.folding.Fold(nameOnDisk) == r.folding.Fold(name) || disk.Exists(filepath.Join(dir.Path(), name))) {
		return nameOnDisk
	}
	return name
}

// ResolvePath applies ResolveName to each component of relativePath, starting at root.
func (r *NameResolver) ResolvePath(root *disk.Dir, relativePath string) string {
	names := strings.Split(relativePath, "/")
	dir := root
	for i := 0; i < len(names) && dir != nil; i++ {
		names[i] = r.ResolveName(dir, names[i])
		dir = dir.Child(names[i])
	}
	return strings.Join(names, "/")
}

func indexFoldedNames(dir *disk.Dir) map[string]string {
	names := map[string]string{}
	for file := range dir.Files() {
		names[widestFolding.Fold(file.Name())] = file.Name()
	}
	for _, child := range dir.Dirs {
		names[widestFolding.Fold(child.Name)] = child.Name
	}
	return names
}
