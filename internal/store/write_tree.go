package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"

	"github.com/sourcegraph/conc/pool"
)

// Summary describes a tree that was written.
type Summary struct {
	ID ID
	// FileCount and SizeBytes cover every entry that is not a directory.
	FileCount int
	SizeBytes int64
	// SkippedPaths holds the sockets and devices, relative to the root.
	SkippedPaths []string
}

// The limits of the work that a worker takes at a time. Neighbouring files go into
// one frame, where they compress well and are later extracted together.
const (
	batchBytes     = 2 << 20
	batchFileCount = 512
)

// sourceDirectory is a directory whose manifest is being filled in.
type sourceDirectory struct {
	dir      *disk.Dir
	files    []disk.File // parallel to manifest.files
	manifest directoryManifest
}

// fileRange is some consecutive files of one directory.
type fileRange struct {
	directory  *sourceDirectory
	start, end int
}

type batch struct {
	ranges    []fileRange
	sizeBytes int64
	fileCount int
}

// WriteTree stores a source, reporting the bytes that it reads. If a file differs
// from the walk, the error matches disk.ErrChanged and the Writer remains usable.
func (w *Writer) WriteTree(ctx context.Context, source Source, reporter progress.Reporter) (Summary, error) {
	directories, summary, err := describeSource(&source)
	if err != nil {
		return Summary{}, err
	}
	tasks := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(cap(w.workers))
	for _, next := range splitIntoBatches(directories) {
		tasks.Go(func(ctx context.Context) error {
			reader := <-w.workers
			defer func() { w.workers <- reader }()
			return reader.readBatch(ctx, w, &source, next, reporter)
		})
	}
	if err := tasks.Wait(); err != nil {
		return Summary{}, err
	}
	summary.ID, err = w.writeManifests(directories)
	return summary, err
}

// describeSource fills in everything that the walk already knows.
func describeSource(source *Source) ([]*sourceDirectory, Summary, error) {
	var directories []*sourceDirectory
	var summary Summary
	for _, dir := range source.listDirs() {
		if dir.Err != nil {
			return nil, Summary{}, dir.Err
		}
		if !dir.WasEntered() {
			return nil, Summary{}, fmt.Errorf("store %s: it is a mount point, another worktree or a cloud placeholder", dir.Path())
		}
		directory := &sourceDirectory{dir: dir, manifest: directoryManifest{perm: dir.Perm()}}
		for file := range source.listFiles(dir) {
			kind, isStorable := classifyFile(file)
			if !isStorable {
				summary.SkippedPaths = append(summary.SkippedPaths, file.Rel(source.Root))
				continue
			}
			entry := Entry{Path: file.Name(), Kind: kind, Perm: file.Perm()}
			if kind == Symlink {
				entry.Target = file.Target()
			}
			if externalPath, isExternal := source.ExternalPaths[file]; isExternal {
				entry.Kind = External
				entry.Target = externalPath
			}
			directory.files = append(directory.files, file)
			directory.manifest.files = append(directory.manifest.files, entry)
			summary.FileCount++
			summary.SizeBytes += file.Size
		}
		directories = append(directories, directory)
	}
	return directories, summary, nil
}

// splitIntoBatches gives each directory at least one range, so that its attributes are read.
func splitIntoBatches(directories []*sourceDirectory) []*batch {
	current := new(batch)
	batches := []*batch{current}
	for _, directory := range directories {
		start := 0
		for index, file := range directory.files {
			current.sizeBytes += file.Size
			current.fileCount++
			if current.sizeBytes >= batchBytes || current.fileCount >= batchFileCount {
				current.ranges = append(current.ranges, fileRange{directory: directory, start: start, end: index + 1})
				start = index + 1
				current = new(batch)
				batches = append(batches, current)
			}
		}
		if start < len(directory.files) || start == 0 {
			current.ranges = append(current.ranges, fileRange{directory: directory, start: start, end: len(directory.files)})
		}
	}
	// Very large files start first, so that one worker does not finish long after the others.
	const largeBatchBytes = 16 * batchBytes
	slices.SortStableFunc(batches, func(a, b *batch) int {
		return cmp.Compare(b.sizeBytes/largeBatchBytes, a.sizeBytes/largeBatchBytes)
	})
	return batches
}

// writeManifests stores each directory after its subdirectories, then the root blob.
func (w *Writer) writeManifests(directories []*sourceDirectory) (ID, error) {
	written := make(map[*disk.Dir]subdirectory, len(directories))
	for _, directory := range slices.Backward(directories) {
		manifest := &directory.manifest
		for _, child := range directory.dir.Dirs {
			if reference, isIncluded := written[child]; isIncluded {
				manifest.subdirectories = append(manifest.subdirectories, reference)
			}
		}
		id, err := w.addManifest(manifest.encode())
		if err != nil {
			return ID{}, fmt.Errorf("store %s: %w", directory.dir.Path(), err)
		}
		written[directory.dir] = subdirectory{name: directory.dir.Name, id: id, entryCount: manifest.countEntries()}
	}
	root := rootManifest{directoryID: written[directories[0].dir].id}
	firstIndexes := map[disk.ID]int{}
	for _, directory := range directories {
		root.mtimes = append(root.mtimes, directory.dir.Mtime)
		for _, file := range directory.files {
			entryIndex := len(root.mtimes)
			root.mtimes = append(root.mtimes, file.Mtime)
			if !file.IsRegular() || file.LinkCount == 1 {
				continue
			}
			if firstIndex, isKnown := firstIndexes[file.ID()]; isKnown {
				root.hardLinks = append(root.hardLinks, hardLink{entryIndex: entryIndex, firstIndex: firstIndex})
			} else {
				firstIndexes[file.ID()] = entryIndex
			}
		}
	}
	return w.addManifest(root.encode())
}
