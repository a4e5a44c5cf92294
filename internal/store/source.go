package store

import (
	"cmp"
	"iter"
	"path/filepath"

	"wtjanitor/internal/disk"
)

// Source is a walked tree to store.
type Source struct {
	Root *disk.Dir
	// Path is where Root is now, if it has been renamed since the walk.
	Path string
	// IncludeDir and IncludeFile, if set, select the entries to store. Nothing
	// below an excluded directory is stored.
	IncludeDir  func(*disk.Dir) bool
	IncludeFile func(disk.File) bool
	// Substitutes maps a file to a copy elsewhere that is read in its place. The
	// caller has verified that content and extended attributes are equal.
	Substitutes map[disk.File]disk.File
	// ExternalPaths maps a regular file to the absolute path of a lasting copy outside
	// the store. The file is not read, and becomes an entry of kind External.
	ExternalPaths map[disk.File]string
}

func (s *Source) getCurrentPath(dir *disk.Dir) string {
	return filepath.Join(cmp.Or(s.Path, s.Root.Path()), dir.Rel(s.Root))
}

func (s *Source) includesDir(dir *disk.Dir) bool {
	return dir == s.Root || s.IncludeDir == nil || s.IncludeDir(dir)
}

// listDirs returns the included directories, parents first.
func (s *Source) listDirs() []*disk.Dir {
	var dirs []*disk.Dir
	s.Root.Visit(func(dir *disk.Dir) bool {
		isIncluded := s.includesDir(dir)
		if isIncluded {
			dirs = append(dirs, dir)
		}
		return isIncluded
	})
	return dirs
}

// listFiles yields the included files directly in dir.
func (s *Source) listFiles(dir *disk.Dir) iter.Seq[disk.File] {
	return func(yield func(disk.File) bool) {
		for file := range dir.Files() {
			if (s.IncludeFile == nil || s.IncludeFile(file)) && !yield(file) {
				return
			}
		}
	}
}

// classifyFile returns false for a socket or a device.
func classifyFile(file disk.File) (Kind, bool) {
	switch {
	case file.IsRegular():
		return RegularFile, true
	case file.IsSymlink():
		return Symlink, true
	case file.IsFIFO():
		return FIFO, true
	}
	return 0, false
}
