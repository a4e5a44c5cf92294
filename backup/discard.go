package backup

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
)

// Job is a removal whose Save is nil or comes from Plan.NewRecordContents.
type Job struct {
	removal.Job
	// Plan is nil if there is no directory to plan for. No space is then reclaimed.
	Plan *Plan
}

// Discard runs jobs as lock.DiscardAll does. A job that has no space for its record is
// retried after deleting reproducible files; if there are too few, it fails with an
// *OutOfSpaceError. Before such a deletion, the checks run with no quarantined paths.
func Discard(ctx context.Context, lock *repolock.Lock, jobs []Job, options removal.Options) []removal.Result {
	removalJobs := make([]removal.Job, len(jobs))
	for i, job := range jobs {
		removalJobs[i] = job.Job
	}
	results := lock.DiscardAll(ctx, removalJobs, options)
	var pending []int
	for i, job := range jobs {
		if job.Plan != nil && job.Plan.isOutOfSpace(results[i]) {
			pending = append(pending, i)
		}
	}
	// A job that was refused may fit once a later one has freed space.
	for hasProgress := true; hasProgress; {
		hasProgress = false
		pending = slices.DeleteFunc(pending, func(i int) bool {
			results[i] = discardReclaimingSpace(ctx, lock, jobs[i].Plan, includeBatchCheck(ctx, jobs[i].Job, i, options))
			hasProgress = hasProgress || results[i].Committed
			_, isRefused := errors.AsType[*OutOfSpaceError](results[i].Err)
			return !isRefused || hasDeletedFiles(lock, jobs[i].Plan)
		})
	}
	return results
}

// hasDeletedFiles reports whether space was reclaimed from plan, whose walk is then outdated.
func hasDeletedFiles(lock *repolock.Lock, plan *Plan) bool {
	for file := range plan.Worktree.Tree.AllFiles() {
		if lock.WasDeleted(file) {
			return true
		}
	}
	return false
}

// includeBatchCheck returns job with a Check that first runs options.CheckBatch for it alone.
func includeBatchCheck(ctx context.Context, job removal.Job, index int, options removal.Options) removal.Job {
	checkJob := job.Check
	job.Check = func(quarantinedPaths []string) error {
		if options.CheckBatch != nil {
			errs := options.CheckBatch(ctx, []removal.QuarantinedJob{{Index: index, Paths: quarantinedPaths}})
			if len(errs) > 0 && errs[0] != nil {
				return errs[0]
			}
		}
		if checkJob == nil {
			return nil
		}
		return checkJob(quarantinedPaths)
	}
	return job
}

// isOutOfSpace reports whether free space could resolve the failure of result. Git
// reports a full filesystem in many ways, so its errors are classified by the free space.
func (p *Plan) isOutOfSpace(result removal.Result) bool {
	const nearlyFullBytes = 16 << 20
	if result.Committed || result.Err == nil || errors.Is(result.Err, disk.ErrChanged) {
		return false
	}
	if _, isQuarantined := errors.AsType[*removal.RollbackError](result.Err); isQuarantined {
		return false
	}
	if disk.IsOutOfSpace(result.Err) {
		return true
	}
	filesystem, err := disk.StatFilesystem(p.Worktree.Repo.Git.GitDir)
	_, isGitError := errors.AsType[*git.Error](result.Err)
	return isGitError && err == nil && filesystem.FreeBytes < nearlyFullBytes
}
