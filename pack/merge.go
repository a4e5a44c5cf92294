package pack

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/store"
)

// displacedDirName, in an artifact's root, receives the existing files whose paths the stored tree requires.
const displacedDirName = ".wtjanitor-displaced"

// merge combines a stored tree with the files at its destination, and loses none of those.
// An existing file or installed package overrides the stored one at its path. It is
// displaced instead if it is an edited part of a stub, or if the file types conflict.
type merge struct {
	// tree is the stored tree without the overridden entries.
	tree *store.Tree
	// files and dirs are the existing entries to keep, with their paths in the merged tree.
	files map[disk.File]string
	dirs  map[*disk.Dir]string
	// These are relative to the worktree's root.
	overriddenPaths []string
	displacedPaths  []string
}

// merger is the state of one call to planMerge.
type merger struct {
	merge
	target       destination
	entries      map[string]*store.Entry
	isExcluded   map[string]bool
	displacedDir string
}

func planMerge(tree *store.Tree, target destination) merge {
	if target.existing == nil {
		return merge{tree: tree}
	}
	m := &merger{target: target, entries: map[string]*store.Entry{}, isExcluded: map[string]bool{}, displacedDir: displacedDirName}
	m.files = map[disk.File]string{}
	m.dirs = map[*disk.Dir]string{}
	for i := range tree.Entries {
		m.entries[tree.Entries[i].Path] = &tree.Entries[i]
	}
	for m.entries[m.displacedDir] != nil || target.existing.Contains(m.displacedDir) {
		m.displacedDir += "_"
	}
	var installedPackages []*disk.Dir
	if target.stub != nil {
		installedPackages = target.stub.ListInstalledPackages()
	}
	m.mergeDir(target.existing, installedPackages)
	m.tree = tree
	if len(m.isExcluded) > 0 {
		m.tree = tree.Filter(func(entry *store.Entry) bool { return !m.isExcluded[entry.Path] })
	}
	return m.merge
}

func (m *merger) mergeDir(dir *disk.Dir, installedPackages []*disk.Dir) {
	for file := range dir.Files() {
		m.mergeFile(file)
	}
	for _, child := range dir.Dirs {
		relativePath := child.Rel(m.target.existing)
		entry := m.entries[relativePath]
		switch {
		case entry != nil && slices.Contains(installedPackages, child):
			m.overrideEntry(relativePath)
			m.keepTree(child, "")
		case entry == nil:
			m.keepTree(child, "")
		case entry.Kind == store.Directory:
			m.mergeDir(child, installedPackages)
		default:
			m.keepTree(child, m.displacedDir)
		}
	}
}

func (m *merger) mergeFile(file disk.File) {
	if m.isGenerated(file) {
		return
	}
	relativePath := file.Rel(m.target.existing)
	entry := m.entries[relativePath]
	isEditedStubFile := m.target.stub != nil && m.target.stub.IsGeneratedPath(file) && !file.IsSymlink()
	switch {
	// A symlink in place of a package is a deliberate override, as npm link makes.
	case isEditedStubFile, entry != nil && entry.Kind == store.Directory && !file.IsSymlink():
		m.keepFile(file, m.displacedDir)
		return
	case entry != nil:
		m.overrideEntry(relativePath)
	}
	m.keepFile(file, "")
}

func (m *merger) isGenerated(file disk.File) bool {
	return m.target.stub != nil && m.target.stub.OwnsFile(file)
}

func (m *merger) overrideEntry(relativePath string) {
	m.isExcluded[relativePath] = true
	m.overriddenPaths = append(m.overriddenPaths, path.Join(m.target.relativePath, relativePath))
}

// keepTree keeps all of root but the generated files, below the directory prefix.
func (m *merger) keepTree(root *disk.Dir, prefix string) {
	for dir := range root.AllDirs() {
		isKept := dir.FileCount() == 0 && len(dir.Dirs) == 0
		for file := range dir.Files() {
			if !m.isGenerated(file) {
				m.keepFile(file, prefix)
				isKept = true
			}
		}
		for ancestor := dir; isKept && ancestor != root.Parent; ancestor = ancestor.Parent {
			m.dirs[ancestor] = path.Join(prefix, ancestor.Rel(m.target.existing))
		}
	}
}

func (m *merger) keepFile(file disk.File, prefix string) {
	m.files[file] = path.Join(prefix, file.Rel(m.target.existing))
	if prefix != "" {
		m.displacedPaths = append(m.displacedPaths, path.Join(m.target.relativePath, m.files[file]))
	}
}

// linkExistingFiles adds the existing entries to the tree at stagedPath. Hard links leave
// the originals intact until the exchange, and keep the files that a process has open.
func (m merge) linkExistingFiles(stagedPath string) error {
	for _, relativePath := range m.dirs {
		if err := os.MkdirAll(filepath.Join(stagedPath, relativePath), 0o777); err != nil {
			return err
		}
	}
	for file, relativePath := range m.files {
		linkPath := filepath.Join(stagedPath, relativePath)
		if err := os.MkdirAll(filepath.Dir(linkPath), 0o777); err != nil {
			return err
		}
		if err := disk.Link(file.Path(), linkPath); errors.Is(err, os.ErrNotExist) {
			return &disk.ChangedError{Path: file.Path()}
		} else if err != nil {
			return err
		}
	}
	for dir, relativePath := range m.dirs {
		dirPath := filepath.Join(stagedPath, relativePath)
		if err := errors.Join(disk.SetMtime(dirPath, dir.Mtime), disk.SetPerm(dirPath, dir.Perm())); err != nil {
			return err
		}
	}
	return nil
}
