package store

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"

	"github.com/sourcegraph/conc/pool"
)

// ExtractOptions adjusts Extract. The zero value reproduces the whole tree.
type ExtractOptions struct {
	// KeepRootMetadata leaves the mode, mtime and attributes of the destination as they are.
	KeepRootMetadata bool
	// BeforeFinalize, if set, runs when the files exist and every directory is still writable.
	BeforeFinalize func() error
}

// extraction is the state of one call of Extract.
type extraction struct {
	destination string
	reporter    progress.Reporter

	mutex   sync.Mutex
	damaged map[*Entry]bool
}

// Extract writes a tree to destination, creating that directory unless it exists.
// It replaces no file and follows no symlink. A DamageError means that every other
// entry was written and the damaged ones are absent; after any other error, the
// caller deletes the partial result. Nothing is synced.
func (s *Store) Extract(ctx context.Context, tree *Tree, destination string, options ExtractOptions, reporter progress.Reporter) error {
	loaded, err := s.loadIndex()
	if err != nil {
		return err
	}
	run := &extraction{destination: destination, reporter: reporter, damaged: map[*Entry]bool{}}
	levels := groupDirectoriesByDepth(tree)
	for _, level := range levels {
		if err := runInParallel(ctx, level, run.createDirectory); err != nil {
			return err
		}
	}
	if err := run.writeFiles(ctx, loaded, tree); err != nil {
		return err
	}
	// Symlinks come last, so that no other entry can be created through one.
	damagedPaths, err := run.createLinks(tree)
	if err != nil {
		return err
	}
	if options.BeforeFinalize != nil {
		if err := options.BeforeFinalize(); err != nil {
			return err
		}
	}
	if options.KeepRootMetadata {
		levels = levels[1:]
	}
	// Deepest first, so that a read-only mode blocks nothing and no file inherits a default ACL.
	for _, level := range slices.Backward(levels) {
		if err := runInParallel(ctx, level, run.finalizeDirectory); err != nil {
			return err
		}
	}
	return newDamageError(slices.Concat(damagedPaths, tree.LostDirectories))
}

// runInParallel stops at the first error.
func runInParallel[T any](ctx context.Context, items []T, process func(T) error) error {
	// Neighbouring items share a directory, whose lock would serialize the workers.
	groupSize := max(1, len(items)/(8*countWorkers()))
	tasks := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(countWorkers())
	for group := range slices.Chunk(items, groupSize) {
		tasks.Go(func(ctx context.Context) error {
			for _, item := range group {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := process(item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return tasks.Wait()
}

func groupDirectoriesByDepth(tree *Tree) [][]*Entry {
	levels := [][]*Entry{{&tree.Entries[0]}}
	for index := 1; index < len(tree.Entries); index++ {
		entry := &tree.Entries[index]
		if entry.Kind != Directory {
			continue
		}
		depth := 1 + strings.Count(entry.Path, "/")
		if depth == len(levels) {
			levels = append(levels, nil)
		}
		levels[depth] = append(levels[depth], entry)
	}
	return levels
}

func (x *extraction) resolvePath(relativePath string) string {
	if relativePath == "." {
		return x.destination
	}
	return x.destination + "/" + relativePath
}

// createDirectory accepts an existing directory, but not a symlink to one.
func (x *extraction) createDirectory(entry *Entry) error {
	directoryPath := x.resolvePath(entry.Path)
	err := disk.CreateDir(directoryPath, 0o700)
	if errors.Is(err, fs.ErrExist) {
		if info, statErr := disk.Lstat(directoryPath); statErr == nil && info.IsDir() {
			return nil
		}
	}
	return err
}

func (x *extraction) finalizeDirectory(entry *Entry) error {
	directoryPath := x.resolvePath(entry.Path)
	directory, err := disk.OpenDir(directoryPath)
	if err != nil {
		return err
	}
	defer directory.Close()
	if err := applyMetadata(directory.Handle(), entry); err != nil {
		return &fs.PathError{Op: "chmod", Path: directoryPath, Err: err}
	}
	return disk.SetMtime(directoryPath, entry.Mtime)
}

func applyMetadata(handle disk.Handle, entry *Entry) error {
	for name, value := range entry.Attributes {
		// Some attributes belong to the system, and some filesystems accept none.
		_ = handle.SetAttribute(name, value)
	}
	return handle.SetPerm(entry.Perm)
}

// createLinks creates the hard links, FIFOs and symlinks. It returns the path of
// every damaged file, under each of its names.
func (x *extraction) createLinks(tree *Tree) ([]string, error) {
	isDamaged := map[string]bool{}
	var damagedPaths []string
	cursor := directoryCursor{run: x}
	defer cursor.close()
	for index := range tree.Entries {
		entry := &tree.Entries[index]
		var err error
		switch {
		case x.damaged[entry] || isDamaged[entry.HardLinkTo]:
			isDamaged[entry.Path] = true
			damagedPaths = append(damagedPaths, entry.Path)
		case entry.HardLinkTo != "":
			err = disk.Link(x.resolvePath(entry.HardLinkTo), x.resolvePath(entry.Path))
		case entry.Kind == FIFO:
			err = createFIFO(x.resolvePath(entry.Path), entry)
		case entry.Kind == Symlink:
			err = cursor.createSymlink(entry)
		}
		if err != nil {
			return nil, err
		}
	}
	return damagedPaths, nil
}

func createFIFO(fifoPath string, entry *Entry) error {
	if err := disk.MakeFIFO(fifoPath); err != nil {
		return err
	}
	return errors.Join(disk.SetPerm(fifoPath, entry.Perm), disk.SetMtime(fifoPath, entry.Mtime))
}

// directoryCursor keeps the directory of the latest entry open, since consecutive
// entries mostly share one.
type directoryCursor struct {
	run          *extraction
	relativePath string // empty while no directory is open
	directory    disk.DirHandle
}

// openParent returns the directory that contains entry, and the entry's name in it.
func (c *directoryCursor) openParent(entry *Entry) (disk.DirHandle, string, error) {
	parentPath := path.Dir(entry.Path)
	if parentPath != c.relativePath {
		c.close()
		directory, err := disk.OpenDir(c.run.resolvePath(parentPath))
		if err != nil {
			return disk.DirHandle{}, "", err
		}
		c.directory = directory
		c.relativePath = parentPath
	}
	return c.directory, path.Base(entry.Path), nil
}

func (c *directoryCursor) close() {
	if c.relativePath != "" {
		c.directory.Close()
		c.relativePath = ""
	}
}

func (c *directoryCursor) createSymlink(entry *Entry) error {
	directory, name, err := c.openParent(entry)
	if err != nil {
		return err
	}
	if err := directory.CreateSymlink(name, entry.Target); err != nil {
		return err
	}
	return directory.SetMtime(name, entry.Mtime)
}
