package disk

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Dir is one directory of a walked tree. Its files and subdirectories are sorted by
// name. A directory flagged Mount, Pruned or Dataless was not entered.
type Dir struct {
	Entry
	Dev    uint64
	Name   string // the absolute path, for the root of a walk
	Parent *Dir
	Dirs   []*Dir
	Err    error // why the listing is missing or incomplete
	files  []Entry
	names  string // every file's name, each symlink's followed by its target
	// fileBytes is the sum of the sizes of files.
	fileBytes int64
}

// File is anything in a walked tree that is not a directory.
type File struct {
	*Entry
	Dir *Dir
}

// Name returns the file's name within its directory.
func (f File) Name() string {
	return f.Dir.names[f.nameOffset : f.nameOffset+uint32(f.nameLength)]
}

// Target returns a symlink's target, unresolved.
func (f File) Target() string {
	start := int64(f.nameOffset) + int64(f.nameLength)
	return f.Dir.names[start : start+f.Size]
}

// ID returns the inode's identity.
func (f File) ID() ID { return ID{Dev: f.Dir.Dev, Ino: f.Ino} }

// Path returns the file's absolute path.
func (f File) Path() string { return f.Rel(nil) }

// Rel returns the file's path relative to root, or its absolute path if root is nil.
func (f File) Rel(root *Dir) string {
	var buffer [256]byte
	return string(append(f.Dir.appendPrefix(buffer[:0], root), f.Name()...))
}

// Path returns the directory's absolute path.
func (d *Dir) Path() string { return d.Rel(nil) }

// Rel returns the directory's path relative to root, which is empty for root itself.
func (d *Dir) Rel(root *Dir) string {
	return strings.TrimSuffix(string(d.appendPrefix(nil, root)), "/")
}

func (d *Dir) appendPrefix(path []byte, root *Dir) []byte {
	if d == root || d == nil {
		return path
	}
	var buffer [32]*Dir
	ancestors := buffer[:0]
	for ; d != root && d != nil; d = d.Parent {
		ancestors = append(ancestors, d)
	}
	for _, ancestor := range slices.Backward(ancestors) {
		path = append(append(path, ancestor.Name...), '/')
	}
	return path
}

// HashRel returns a hash of Rel(root), without building that path. A nil root means that of the walk.
func (d *Dir) HashRel(root *Dir) uint64 {
	var hash uint64
	for ; d != root && d.Parent != nil; d = d.Parent {
		hash = MixHash(hash, xxhash.Sum64String(d.Name))
	}
	return hash
}

// IsWithin reports whether d is root or lies below it.
func (d *Dir) IsWithin(root *Dir) bool {
	for d != nil && d != root {
		d = d.Parent
	}
	return d != nil
}

// WasEntered reports whether the walk tried to list the directory.
func (d *Dir) WasEntered() bool { return !d.Has(Mount | Pruned | Dataless) }

// FileCount returns the number of files directly in the directory.
func (d *Dir) FileCount() int { return len(d.files) }

// FileAt returns the directory's i-th file.
func (d *Dir) FileAt(i int) File { return File{Entry: &d.files[i], Dir: d} }

// Files yields the files directly in the directory.
func (d *Dir) Files() iter.Seq[File] {
	return func(yield func(File) bool) {
		for i := range d.files {
			if !yield(d.FileAt(i)) {
				return
			}
		}
	}
}

// File returns the file of that name directly in the directory.
func (d *Dir) File(name string) (File, bool) {
	i, found := sort.Find(len(d.files), func(i int) int { return strings.Compare(name, d.FileAt(i).Name()) })
	if !found {
		return File{}, false
	}
	return d.FileAt(i), true
}

// StatFile reads the metadata of the regular file of that name in d, which the walk may have omitted.
func (d *Dir) StatFile(name string) (File, bool) {
	info, err := Lstat(d.Path() + "/" + name)
	if err != nil || !info.IsRegular() {
		return File{}, false
	}
	info.nameLength = uint16(len(name))
	single := &Dir{Entry: d.Entry, Dev: d.Dev, Name: d.Name, Parent: d.Parent, files: []Entry{info.Entry}, names: name}
	return single.FileAt(0), true
}

// Child returns the subdirectory of that name, or nil.
func (d *Dir) Child(name string) *Dir {
	i, found := slices.BinarySearchFunc(d.Dirs, name, func(c *Dir, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return nil
	}
	return d.Dirs[i]
}

// Contains reports whether a file or directory of that name is directly in d.
func (d *Dir) Contains(name string) bool {
	_, isFile := d.File(name)
	return isFile || d.Child(name) != nil
}

// DirAtPath returns the directory at a slash-separated path below d, or nil.
func (d *Dir) DirAtPath(relativePath string) *Dir {
	for name := range strings.SplitSeq(relativePath, "/") {
		if d != nil && name != "" && name != "." {
			d = d.Child(name)
		}
	}
	return d
}

// FindDeepestDir resolves the longest prefix of the slash-separated relativePath
// that names a directory, and returns that directory and the remainder of the path.
func (d *Dir) FindDeepestDir(relativePath string) (dir *Dir, remainder string) {
	for relativePath != "" {
		name, suffix, _ := strings.Cut(relativePath, "/")
		child := d.Child(name)
		if child == nil {
			break
		}
		d = child
		relativePath = suffix
	}
	return d, relativePath
}

// FileAtPath returns the file at a slash-separated path below d.
func (d *Dir) FileAtPath(relativePath string) (File, bool) {
	nameStart := strings.LastIndexByte(relativePath, '/') + 1
	parent := d.DirAtPath(relativePath[:nameStart])
	if parent == nil {
		return File{}, false
	}
	return parent.File(relativePath[nameStart:])
}

// Visit calls enter for d and the directories below it, parents first. Where
// enter returns false, that directory's subdirectories are skipped.
func (d *Dir) Visit(enter func(*Dir) bool) {
	if enter(d) {
		for _, child := range d.Dirs {
			child.Visit(enter)
		}
	}
}

// AllDirs yields d and every directory below it, parents first.
func (d *Dir) AllDirs() iter.Seq[*Dir] {
	return func(yield func(*Dir) bool) {
		shouldContinue := true
		d.Visit(func(dir *Dir) bool {
			shouldContinue = shouldContinue && yield(dir)
			return shouldContinue
		})
	}
}

// AllFiles yields every file below d.
func (d *Dir) AllFiles() iter.Seq[File] {
	return func(yield func(File) bool) {
		for dir := range d.AllDirs() {
			for i := range dir.files {
				if !yield(dir.FileAt(i)) {
					return
				}
			}
		}
	}
}

// AllUnusualFiles yields the files below d that are mounts, cloud placeholders, special
// files, unreadable or owned by another user. It skips the directories that have none.
func (d *Dir) AllUnusualFiles() iter.Seq[File] {
	return func(yield func(File) bool) {
		for dir := range d.AllDirs() {
			for i := 0; dir.Has(hasUnusualFile) && i < len(dir.files); i++ {
				if dir.files[i].isUnusual() && !yield(dir.FileAt(i)) {
					return
				}
			}
		}
	}
}

// SumFileSizes returns the number of files below d, and the sum of their sizes.
func (d *Dir) SumFileSizes() (fileCount int, sizeBytes int64) {
	for dir := range d.AllDirs() {
		fileCount += len(dir.files)
		sizeBytes += dir.fileBytes
	}
	return fileCount, sizeBytes
}

// FirstError returns the first Err in the tree, or nil if it was listed completely.
func (d *Dir) FirstError() error {
	for dir := range d.AllDirs() {
		if dir.Err != nil {
			return dir.Err
		}
	}
	return nil
}

// SumAllocatedBytes returns what du reports for the tree: each inode once.
func (d *Dir) SumAllocatedBytes() int64 {
	var total int64
	seenInodes := map[uint64]bool{}
	for dir := range d.AllDirs() {
		if dir.WasEntered() {
			total += dir.GetAllocatedBytes()
		}
		for file := range dir.Files() {
			if file.Has(Mount) || seenInodes[file.Ino] {
				continue
			}
			if file.LinkCount > 1 {
				seenInodes[file.Ino] = true
			}
			total += file.GetAllocatedBytes()
		}
	}
	return total
}
