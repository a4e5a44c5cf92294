package removal

import (
	"cmp"
	"context"
	"errors"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
)

// The limits of a batch. They bound the open descriptors, the time that a worktree
// spends in quarantine, and the work that an interruption rolls back.
const (
	MaxBatchJobCount  = 128
	maxBatchFileCount = 250_000
)

// Discard is DiscardAll for one job.
func (j *Journal) Discard(ctx context.Context, job Job) (Outcome, error) {
	result := j.DiscardAll(ctx, []Job{job}, Options{})[0]
	return result.Outcome, result.Err
}

// DiscardAll runs jobs in batches that share their syncs, and returns a result for each
// job. Unless a job is committed, its items are rolled back, which affects no other job.
// If that fails too, its error includes a *RollbackError.
func (j *Journal) DiscardAll(ctx context.Context, jobs []Job, options Options) []Result {
	results := make([]Result, len(jobs))
	if !j.HoldsRepository() {
		for index := range results {
			results[index].Err = ErrNotLocked
		}
		return results
	}
	options.Reporter = cmp.Or(options.Reporter, progress.Discard)
	hasStored := false
	runBatch := func(indexes []int) {
		next := &batch{journal: j, options: options}
		for _, index := range indexes {
			results[index] = Result{}
			next.tasks = append(next.tasks, &task{job: jobs[index], index: index, result: &results[index]})
		}
		next.run(ctx)
		hasStored = hasStored || next.hasStored
	}
	for _, indexes := range splitIntoBatches(jobs) {
		runBatch(indexes)
		// Alone, each job frees the space for the next.
		for _, index := range indexes {
			if len(indexes) > 1 && results[index].canRetryWithMoreSpace() {
				runBatch([]int{index})
			}
		}
	}
	if hasStored {
		// A failure leaves every blob in place, and the next discard tries again.
		_ = record.OpenStore(j.git.GitDir).Compact(ctx)
	}
	return results
}

func (r Result) canRetryWithMoreSpace() bool {
	_, isStillQuarantined := errors.AsType[*RollbackError](r.Err)
	return !r.Committed && !isStillQuarantined && disk.IsOutOfSpace(r.Err)
}

// splitIntoBatches returns the indexes of each batch's jobs.
func splitIntoBatches(jobs []Job) [][]int {
	maxJobCount := min(MaxBatchJobCount, max(1, disk.OpenFileLimit()/8))
	var batches [][]int
	batchFileCount := 0
	for index, job := range jobs {
		fileCount := job.countFiles()
		last := len(batches) - 1
		if last < 0 || len(batches[last]) == maxJobCount || batchFileCount+fileCount > maxBatchFileCount {
			batches = append(batches, nil)
			batchFileCount = 0
			last++
		}
		batches[last] = append(batches[last], index)
		batchFileCount += fileCount
	}
	return batches
}
