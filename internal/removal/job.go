package removal

import (
	"cmp"
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
)

// Item is a walked directory to discard or, if Dir is nil, a walked file.
type Item struct {
	Dir  *disk.Dir
	File disk.File
	// LinkTo, if set, is the target of a symlink that atomically replaces Dir.
	LinkTo string
	// BuildReplacement, if set, creates a directory at path, which atomically replaces
	// Dir. It is called again if the job is retried.
	BuildReplacement func(path string) error
}

func (item Item) getPath() string {
	if item.Dir != nil {
		return item.Dir.Path()
	}
	return item.File.Path()
}

func (item Item) getEntry() *disk.Entry {
	if item.Dir != nil {
		return &item.Dir.Entry
	}
	return item.File.Entry
}

// Job is a set of items that are discarded together or not at all.
type Job struct {
	// Items is empty only for a worktree whose directory no longer exists.
	Items []Item
	// Admin is the walked admin directory. It is set if the only item is a whole worktree.
	Admin *disk.Dir
	// IsArtifact, if set, selects the directories in which ctime is not compared. It
	// has no effect with Save, whose content is read before the quarantine.
	IsArtifact func(*disk.Dir) bool
	// Check, if set, runs once the items are quarantined, with one path for each item, and
	// concurrently with other jobs' checks. MakeRoom calls it with nil, since it moves
	// nothing. An error keeps the items.
	Check func(quarantinedPaths []string) error
	// Save, if set, is written as a restore record before anything is deleted.
	Save *record.Contents
	// BeforeCommit, if set, is the last step before the commit point. An error rolls the job back.
	BeforeCommit func() error
}

// getWorktreePath returns the root of the walk that the items are from.
func (job Job) getWorktreePath() string {
	if len(job.Items) == 0 {
		return ""
	}
	root := cmp.Or(job.Items[0].Dir, job.Items[0].File.Dir)
	for root.Parent != nil {
		root = root.Parent
	}
	return root.Path()
}

// findItem returns the index of the item that is or contains file, or -1.
func (job Job) findItem(file disk.File) int {
	return slices.IndexFunc(job.Items, func(item Item) bool {
		return item.File == file || item.Dir != nil && file.Dir.IsWithin(item.Dir)
	})
}

func (job Job) countFiles() int {
	count := 0
	for _, item := range job.Items {
		count++
		if item.Dir != nil {
			for dir := range item.Dir.AllDirs() {
				count += dir.FileCount()
			}
		}
	}
	return count
}

// Options adjusts DiscardAll.
type Options struct {
	// CheckBatch, if set, runs once for each batch, after the quarantine and before each
	// Job.Check, so that one process listing can serve all of its jobs. It returns nil, or
	// one error for each element of jobs. An error keeps that job's items.
	CheckBatch func(ctx context.Context, jobs []QuarantinedJob) []error
	// Reporter, if set, receives the files and bytes that are stored.
	Reporter progress.Reporter
}

// QuarantinedJob is a job whose items are in the quarantine directory.
type QuarantinedJob struct {
	// Index is the job's index in the argument of DiscardAll.
	Index int
	// Paths holds the current path of each item.
	Paths []string
}

// Result is the result of one job of DiscardAll.
type Result struct {
	Outcome
	Err error
}

// Outcome tells how far a job got.
type Outcome struct {
	// Committed means that the items are gone from their paths. If the job also
	// returned an error, the next recovery finishes deleting them.
	Committed bool
	// RecordID is set if a committed job saved a restore record.
	RecordID string
}
