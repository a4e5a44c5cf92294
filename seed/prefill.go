package seed

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"
	"wtjanitor/sparse"
)

// clockTick bounds the granularity of ctime. A write is detectable by ctime only
// if the previous write was at least one tick earlier.
const clockTick = 20 * time.Millisecond

// cloneCandidate is a file to check out, and the file at the same path in the source.
type cloneCandidate struct {
	git.CheckedOutFile
	source      disk.File
	matchesBlob bool
	isCloned    bool
}

// prefillWorktree clones into an empty worktree the files of source that are
// identical to what a checkout would write, adds them to the index, and returns
// them. It hashes each file, because a clean filter can hide a secret in a file
// that git reports as unchanged.
func prefillWorktree(ctx context.Context, destination git.Client, source *scan.WorktreeSnapshot, cone sparse.Cone) (map[disk.File]bool, error) {
	entries, err := destination.ListUnconvertedFiles(ctx)
	if err != nil {
		return nil, err
	}
	startTime := time.Now()
	format := source.Repo.Config.GetObjectFormat()
	candidates := listCloneCandidates(entries, source.Tree, cone, startTime.Add(-clockTick))
	hashers := iter.Iterator[*cloneCandidate]{MaxGoroutines: disk.WorkerCount()}
	hashers.ForEach(candidates, func(element **cloneCandidate) {
		if candidate := *element; ctx.Err() == nil {
			// Git writes a file whose source cannot be read.
			candidate.matchesBlob, _ = scan.MatchesBlob(candidate.source, &candidate.IndexEntry, format)
		}
	})
	candidates = slices.DeleteFunc(candidates, func(candidate *cloneCandidate) bool { return !candidate.matchesBlob })
	// Git rereads a file whose mtime is in the same second as the index's.
	cloneAll(ctx, candidates, destination.WorkTree, startTime.Add(-time.Second))

	var indexFiles []git.CheckedOutFile
	clonedFiles := map[disk.File]bool{}
	for _, candidate := range candidates {
		if candidate.isCloned {
			indexFiles = append(indexFiles, candidate.CheckedOutFile)
			clonedFiles[candidate.source] = true
		}
	}
	return clonedFiles, destination.WriteIndex(format, indexFiles)
}

// listCloneCandidates returns the entries in cone for which sourceRoot has a file
// with the permissions that git would set and a ctime before ctimeLimit.
func listCloneCandidates(entries []git.IndexEntry, sourceRoot *disk.Dir, cone sparse.Cone, ctimeLimit time.Time) []*cloneCandidate {
	var candidates []*cloneCandidate
	for _, entry := range entries {
		file, found := sourceRoot.FileAtPath(entry.Path)
		if !found || !file.IsReadable() {
			continue
		}
		expectedPermissions := (0o666 | entry.Mode&0o111) &^ disk.Umask
		if file.Perm() == expectedPermissions && file.Ctime < ctimeLimit.UnixNano() && cone.ContainsFile(entry.Path) {
			candidates = append(candidates, &cloneCandidate{IndexEntry: entry, source: file})
		}
	}
	return candidates
}

// cloneAll clones the candidates under destinationRoot with the given mtime. One
// worker handles each directory.
func cloneAll(ctx context.Context, candidates []*cloneCandidate, destinationRoot string, mtime time.Time) {
	var batches [][]*cloneCandidate
	batchIndexes := map[*disk.Dir]int{}
	for _, candidate := range candidates {
		index, found := batchIndexes[candidate.source.Dir]
		if !found {
			index = len(batches)
			batchIndexes[candidate.source.Dir] = index
			batches = append(batches, nil)
		}
		batches[index] = append(batches[index], candidate)
	}
	copier := &disk.Copier{AdjustMtime: func(int64) int64 { return mtime.UnixNano() }}
	writers := iter.Iterator[[]*cloneCandidate]{MaxGoroutines: disk.WriterCount()}
	writers.ForEach(batches, func(batch *[]*cloneCandidate) {
		if ctx.Err() != nil {
			return
		}
		dir := filepath.Join(destinationRoot, path.Dir((*batch)[0].Path))
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return
		}
		for _, candidate := range *batch {
			candidate.cloneTo(destinationRoot+"/"+candidate.Path, copier)
		}
	})
}

// cloneTo sets isCloned if it cloned the source and the source has not changed.
// After any failure the file is absent from the index, so git overwrites it.
func (c *cloneCandidate) cloneTo(destinationPath string, copier *disk.Copier) {
	if err := copier.CopyFile(c.source, destinationPath); err != nil {
		return
	}
	current, err := disk.Lstat(c.source.Path())
	if err != nil || !c.source.IsUnchanged(&current.Entry) || current.Ctime != c.source.Ctime {
		return
	}
	c.Info, err = disk.Lstat(destinationPath)
	c.isCloned = err == nil
}
