package sweep

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// discardBatch applies removals and strips of one repository.
func (e *execution) discardBatch(ctx context.Context, steps []Step) []Attempt {
	attempts := make([]Attempt, len(steps))
	lock, err := e.locks.Get(steps[0].Worktree.Repo.Git.GitDir)
	for index, step := range steps {
		attempts[index] = Attempt{Step: step, Err: err}
		if step.Backup != nil {
			e.reporter.AddTotalBytes(step.Backup.GetRawBytes())
		}
	}
	if err != nil {
		return attempts
	}
	// Each chunk is logged before the next starts, so a kill leaves at most one out of the audit log.
	for chunk := range slices.Chunk(attempts, removal.MaxBatchJobCount) {
		e.discardChunk(ctx, lock, chunk)
		// An interrupt must not leave a committed step incomplete.
		deleteBranches(context.WithoutCancel(ctx), chunk)
	}
	return attempts
}

// discardChunk sets the outcome of each of attempts.
func (e *execution) discardChunk(ctx context.Context, lock *repolock.Lock, attempts []Attempt) {
	type preparedJob struct {
		job removal.Job
		err error
	}
	var jobs []backup.Job
	var started []*Attempt
	for index, prepared := range mapConcurrently(attempts, func(attempt Attempt) preparedJob {
		job, err := attempt.newJob(ctx, lock)
		return preparedJob{job: job, err: err}
	}) {
		attempts[index].Err = prepared.err
		if prepared.err == nil {
			jobs = append(jobs, backup.Job{Job: prepared.job, Plan: attempts[index].Backup})
			started = append(started, &attempts[index])
		}
	}
	checkBatch := func(ctx context.Context, quarantined []removal.QuarantinedJob) []error {
		return e.recheckBatch(ctx, started, quarantined)
	}
	for index, result := range backup.Discard(ctx, lock, jobs, removal.Options{CheckBatch: checkBatch, Reporter: e.reporter}) {
		attempt := started[index]
		attempt.Outcome = result.Outcome
		attempt.Err = result.Err
		if !attempt.Committed {
			continue
		}
		lock.Log(auditlog.Entry{Action: string(attempt.Kind), Path: attempt.Worktree.Path, Bytes: attempt.PredictedBytes, Detail: attempt.RecordID})
		if attempt.Kind == ActionRemove {
			attempt.Err = errors.Join(attempt.Err, cleanUpAfterRemoval(context.WithoutCancel(ctx), attempt.Worktree.Worktree))
		}
	}
}

// recheckBatch returns one error for each of jobs, whose Index refers to attempts. It checks
// the processes first and HEAD second: a process that has exited by then cannot move HEAD.
func (e *execution) recheckBatch(ctx context.Context, attempts []*Attempt, jobs []removal.QuarantinedJob) []error {
	processes := inuse.Observe(ctx, e.plan.caller)
	errs := make([]error, len(jobs))
	var removals []*scan.Worktree
	var removalIndexes []int
	for index, job := range jobs {
		attempt := attempts[job.Index]
		errs[index] = recheckUse(processes, attempt.Worktree, job.Paths)
		if errs[index] == nil && attempt.Kind != ActionStrip {
			removals = append(removals, attempt.Worktree.Worktree)
			removalIndexes = append(removalIndexes, index)
		}
	}
	if len(removals) > 0 {
		for i, err := range removals[0].Repo.VerifyHeads(ctx, removals) {
			errs[removalIndexes[i]] = err
		}
	}
	return errs
}

func (a *Action) newJob(ctx context.Context, lock *repolock.Lock) (removal.Job, error) {
	if a.Kind == ActionStrip {
		return a.newStripJob(ctx, lock)
	}
	return a.newRemovalJob(ctx)
}

// recheckUse passes for a missing worktree, which has no file that a process could use.
func recheckUse(processes *inuse.Snapshot, worktree *scan.WorktreeSnapshot, quarantinedPaths []string) error {
	if worktree.IsMissing() {
		return nil
	}
	return processes.Recheck(inuse.Target{Worktree: worktree, RespectPins: true}, quarantinedPaths)
}

// packBatch applies packs of one repository.
func (e *execution) packBatch(ctx context.Context, steps []Step) []Attempt {
	stepByWorktree := map[*scan.WorktreeSnapshot]Step{}
	for _, step := range steps {
		stepByWorktree[step.Worktree] = step
	}
	selected := e.plan.packs.Select(func(step pack.Step) bool { return stepByWorktree[step.Worktree].Action != nil })
	var attempts []Attempt
	for _, outcome := range selected.Apply(ctx, e.locks, e.reporter).Outcomes {
		attempts = append(attempts, Attempt{
			Step:      stepByWorktree[outcome.Worktree],
			Committed: outcome.IsPacked,
			RecordID:  outcome.RecordID,
			Err:       outcome.Err,
		})
	}
	return attempts
}

func isOutOfSpace(err error) bool {
	_, isOutOfSpaceError := errors.AsType[*backup.OutOfSpaceError](err)
	return isOutOfSpaceError || disk.IsOutOfSpace(err)
}
