package sweep

import (
	"context"
	"errors"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
)

// Result describes what Apply did.
type Result struct {
	// Attempts is in execution order. It omits the steps that were skipped because
	// their target was met or the context ended.
	Attempts []Attempt
	Dedupe   dedupe.Result
	// ForgottenIDs are the expired records that were deleted.
	ForgottenIDs  []string
	CleanupErrors []error
	// FreedBytes is the measured change in free space.
	FreedBytes int64
	// ShortfallBytes is the free space that the targets still lack.
	ShortfallBytes int64
}

// Attempt is the outcome of one step. Err can be set even if the step was committed.
type Attempt struct {
	Step
	removal.Outcome
	IsBranchDeleted bool
	Err             error
}

// IsKept reports whether the step was abandoned without a fault: the worktree
// changed after planning, or the context was canceled.
func (a Attempt) IsKept() bool {
	return !a.Committed && (errors.Is(a.Err, disk.ErrChanged) || errors.Is(a.Err, context.Canceled))
}

// execution is the mutable state of one call to Apply.
type execution struct {
	plan     *Plan
	locks    *repolock.Set
	reporter progress.Reporter
	// gainByPool is the predicted gain of the completed work on each filesystem.
	gainByPool map[uint64]int64
	result     Result
}

// Apply executes the plan. A step fails if locks lacks the lock of its repository,
// and one failure never stops the remaining steps.
func (p *Plan) Apply(ctx context.Context, locks *repolock.Set, reporter progress.Reporter) Result {
	e := &execution{plan: p, locks: locks, reporter: reporter, gainByPool: map[uint64]int64{}}
	if len(p.Targets) > 0 {
		// Deduplication is the least disruptive, and may meet the targets by itself.
		e.applyDedupe(ctx)
		e.applyDeletions(ctx)
	} else {
		// Deletion frees the space that deduplication needs.
		e.applyDeletions(ctx)
		e.applyDedupe(ctx)
	}
	for _, target := range p.Targets {
		e.result.ShortfallBytes += max(0, target.RequiredBytes-target.FreeBytes-target.measureGain(e.gainByPool[target.PoolID]))
	}
	return e.result
}

func (e *execution) applyDedupe(ctx context.Context) {
	if e.plan.Dedupe == nil {
		return
	}
	e.result.Dedupe = e.plan.Dedupe.Apply(ctx, e.locks, e.reporter)
	e.result.FreedBytes += e.result.Dedupe.FreedBytes
	if len(e.result.Dedupe.Skipped) > 0 {
		return
	}
	for _, target := range e.plan.Targets {
		e.gainByPool[target.PoolID] += e.plan.Dedupe.GetPredictedBytesInPool(target.PoolID)
	}
}

func (e *execution) applyDeletions(ctx context.Context) {
	var dirs []string
	for _, step := range e.plan.Steps {
		dirs = append(dirs, findPersistentDir(step.Worktree.Worktree), step.Worktree.Repo.Git.GitDir)
	}
	for _, cleanup := range e.plan.Cleanups {
		dirs = append(dirs, cleanup.Repository.Git.GitDir)
	}
	if len(dirs) == 0 {
		return
	}
	meter := disk.NewFreeSpaceMeter(dirs...)
	// The steps' estimates rely on stored content that a cleanup may delete, so they come first.
	e.applySteps(ctx)
	for _, cleanup := range e.plan.Cleanups {
		if ctx.Err() == nil {
			forgottenIDs, err := cleanup.apply(ctx, e.locks)
			e.result.ForgottenIDs = append(e.result.ForgottenIDs, forgottenIDs...)
			if err != nil {
				e.result.CleanupErrors = append(e.result.CleanupErrors, err)
			}
		}
	}
	e.result.FreedBytes += meter.MeasureGain()
}

func (e *execution) applySteps(ctx context.Context) {
	// A step that had no space for its record is retried once, after the later batches have freed some.
	var retries []Attempt
	batches := groupIntoBatches(e.plan.Steps)
	for _, batch := range batches {
		for _, attempt := range e.applyBatch(ctx, batch) {
			if len(batches) > 1 && !attempt.Committed && isOutOfSpace(attempt.Err) {
				retries = append(retries, attempt)
			} else {
				e.result.Attempts = append(e.result.Attempts, attempt)
			}
		}
	}
	for _, failed := range retries {
		e.result.Attempts = append(e.result.Attempts, e.applyBatch(ctx, []Step{failed.Step})...)
	}
}

// groupIntoBatches puts the steps of one repository that one package applies into one batch. A step
// that a free-space target may make unnecessary is alone, so that the space is measured before it.
func groupIntoBatches(steps []Step) [][]Step {
	type batchKey struct {
		repo   *scan.Repository
		isPack bool
	}
	var batches [][]Step
	indexByKey := map[batchKey]int{}
	for _, step := range steps {
		key := batchKey{repo: step.Worktree.Repo, isPack: step.Kind == ActionPack}
		if index, found := indexByKey[key]; found && step.getMinFree() == nil {
			batches[index] = append(batches[index], step)
			continue
		}
		indexByKey[key] = len(batches)
		batches = append(batches, []Step{step})
	}
	return batches
}

func (e *execution) applyBatch(ctx context.Context, batch []Step) []Attempt {
	if ctx.Err() != nil || !e.isRequired(batch[0]) {
		return nil
	}
	apply := e.discardBatch
	if batch[0].Kind == ActionPack {
		apply = e.packBatch
	}
	attempts := apply(ctx, batch)
	for _, attempt := range attempts {
		if attempt.Committed {
			attempt.addGain(e.gainByPool)
		}
	}
	return attempts
}

func (e *execution) isRequired(step Step) bool {
	target := e.plan.Targets.find(step.getVolume().PoolID)
	if target == nil || step.getMinFree() == nil {
		return true
	}
	return e.plan.Targets.requiresMore(step.getMinFree(), target.PoolID, target.measureGain(e.gainByPool[target.PoolID]))
}
