package git

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// ErrNotFetched reports that a command requires objects that a partial clone has not fetched.
var ErrNotFetched = errors.New("this partial clone has not fetched the required files, and wtjanitor never fetches")

// TreeFile is one file, symlink or submodule of a commit.
type TreeFile struct {
	Blob
	// Size is zero for a submodule, and for a blob that is absent from a partial clone.
	Size     int64
	IsAbsent bool

	isBlob bool
}

// ListTree returns every file of a commit. Size and IsAbsent are set only if withSizes is true.
func (g Client) ListTree(ctx context.Context, commit string, withSizes bool) ([]TreeFile, error) {
	args := []string{"ls-tree", "-r", "-z", "--full-tree", commit}
	if withSizes {
		args = slices.Insert(args, 1, "--long")
	}
	lines, err := g.buildCommand(ctx, args...).readRecords("\x00")
	// Newer versions of git print BAD for an absent blob's size. Older ones fail.
	if withSizes && errors.Is(err, ErrNotFetched) {
		return g.listPartialTree(ctx, commit)
	}
	files := make([]TreeFile, 0, len(lines))
	for _, line := range lines {
		metadata, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(metadata); len(fields) >= 3 {
			file := TreeFile{ID: fields[2], Path: path, isBlob: fields[1] == "blob"}
			if len(fields) > 3 {
				file.setSize(fields[3])
			}
			files = append(files, file)
		}
	}
	return files, err
}

func (f *TreeFile) setSize(text string) {
	size, err := strconv.ParseInt(text, 10, 64)
	f.Size = size
	f.IsAbsent = f.isBlob && err != nil
}

func (g Client) listPartialTree(ctx context.Context, commit string) ([]TreeFile, error) {
	files, listErr := g.ListTree(ctx, commit, false)
	presentIDs, err := g.buildCommand(ctx, "rev-list", "--objects", "--no-object-names", "--missing=allow-any", commit+"^{tree}").readOutput()
	if err := errors.Join(listErr, err); err != nil {
		return nil, err
	}
	lines, err := g.buildCommand(ctx, "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)").withInput(presentIDs).readRecords("\n")
	sizes := make(map[string]string, len(lines))
	for _, line := range lines {
		id, size, _ := strings.Cut(line, " ")
		sizes[id] = size
	}
	for i := range files {
		files[i].setSize(sizes[files[i].ID])
	}
	return files, err
}
