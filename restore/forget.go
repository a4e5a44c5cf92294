package restore

import (
	"context"
	"slices"
	"time"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
)

// ForgetRequest selects records to delete. The zero value selects all of them, but
// never the pack record of a worktree.
type ForgetRequest struct {
	// Name, if set, selects the records of one worktree, as Request.Name does. Only its ID selects an unreadable record.
	Name string
	// MinAge excludes newer records.
	MinAge time.Duration
}

// ForgetPlan lists the records to delete permanently.
type ForgetPlan struct {
	Repo    *scan.Repository
	Records []record.Record
	// PredictedBytes includes the content of the store that no other record refers to.
	PredictedBytes int64
	// IsEstimated is true if PredictedBytes includes such content.
	IsEstimated bool
	// Errors lists the unreadable records, which are kept. It is empty if the request had a name.
	Errors []error
}

// NewForgetPlan selects the records of repo that request describes.
func NewForgetPlan(ctx context.Context, repo *scan.Repository, request ForgetRequest) (*ForgetPlan, error) {
	plan := &ForgetPlan{Repo: repo}
	candidates, readErrs := record.List(repo.Git.GitDir)
	if request.Name == "" {
		plan.Errors = readErrs
	} else if unreadable, isFound := record.FindUnreadable(repo.Git.GitDir, request.Name); isFound {
		candidates = []record.Record{unreadable}
	} else {
		selected, err := newSelection(candidates, readErrs, request.Name)
		if err != nil {
			return nil, err
		}
		candidates = selected.matches
	}
	plan.Records = filterRecords(candidates, func(candidate record.Record) bool {
		return max(0, time.Since(candidate.Time)) >= request.MinAge // A time in the future counts as now.
	})
	if !plan.HasWork() {
		return plan, nil
	}
	garbageBytes, _ := record.EstimateGarbageBytes(ctx, repo.Git.GitDir, plan.Records) // Apply reports what prevents a collection.
	plan.PredictedBytes = garbageBytes
	plan.IsEstimated = garbageBytes > 0
	for _, target := range plan.Records {
		plan.PredictedBytes += target.AllocatedBytes
	}
	return plan, ctx.Err()
}

// SelectExpired returns the removals among records, which are newest first, that isExpired
// accepts, and the strips and superseded packs that preceded them. A restore needs those
// as long as the removal's own record. It never selects a removal with an unpushed HEAD, or
// one with content that a restored worktree lacks, until that worktree's own removal expires.
func SelectExpired(repo *scan.Repository, records []record.Record, isExpired func(record.Record) bool) []record.Record {
	retainingTokens := record.ReadRegisteredTokens(repo.Git.GitDir)
	isSelected := map[string]bool{}
	isNeeded := map[string]bool{}
	for _, removed := range filterRecords(records, record.Record.HasWorktree) {
		ids := isSelected
		if !isExpired(removed) || removed.HasUnpushedHead() || removed.IsRetained(retainingTokens) {
			ids = isNeeded
			retainingTokens[removed.Owner.Token] = true
		}
		ids[removed.ID] = true
		for _, strip := range removed.ListPriorStrips(records) {
			ids[strip.ID] = true
		}
	}
	return filterRecords(records, func(candidate record.Record) bool {
		return isSelected[candidate.ID] && !isNeeded[candidate.ID] && !hasExistingOwner(repo, candidate)
	})
}

// hasExistingOwner finds a worktree that was moved away from the record's path after a strip.
func hasExistingOwner(repo *scan.Repository, source record.Record) bool {
	hasOwner := !source.HasWorktree() && source.Owner != record.Owner{}
	return hasOwner && slices.ContainsFunc(repo.ListPresent(), func(worktree *scan.Worktree) bool {
		return source.BelongsTo(worktree.Path)
	})
}

// HasWork reports whether Apply would delete a record.
func (p *ForgetPlan) HasWork() bool { return len(p.Records) > 0 }

// ForgetResult is the result of ForgetPlan.Apply.
type ForgetResult struct {
	DeletedCount int
	// FreedBytes is the measured change in free space.
	FreedBytes int64
	Errors     []error
}

// Apply calls Forget, and measures the gain.
func (p *ForgetPlan) Apply(ctx context.Context, lock *repolock.Lock) ForgetResult {
	meter := disk.NewFreeSpaceMeter(p.Repo.Git.GitDir)
	deletedIDs, errs := Forget(ctx, lock, p.Repo, p.Records)
	return ForgetResult{DeletedCount: len(deletedIDs), FreedBytes: meter.MeasureGain(), Errors: errs}
}

// Forget deletes records and their refs, and then the store's unreferenced content.
// One failure does not stop the rest.
func Forget(
	ctx context.Context, lock *repolock.Lock, repo *scan.Repository, records []record.Record,
) (deletedIDs []string, errs []error) {
	if err := lock.Require(repo.Git.GitDir); err != nil {
		return nil, []error{err}
	}
	deletedIDs, errs = deleteAndCollect(ctx, lock, repo, records)
	if len(errs) == 0 || ctx.Err() != nil {
		return deletedIDs, errs
	}
	// On a full filesystem, only the collection frees the space that git needs to delete a ref.
	disk.SyncFilesystem(repo.Git.GitDir)
	retriedIDs, errs := deleteAndCollect(ctx, lock, repo, records)
	return append(deletedIDs, retriedIDs...), errs
}

func deleteAndCollect(
	ctx context.Context, lock *repolock.Lock, repo *scan.Repository, records []record.Record,
) (deletedIDs []string, errs []error) {
	for _, target := range records {
		if ctx.Err() != nil {
			return deletedIDs, append(errs, ctx.Err())
		}
		if !disk.Exists(target.Dir) {
			continue // An earlier attempt or another process has deleted it.
		}
		if err := target.Delete(ctx, repo.Git); err != nil {
			errs = append(errs, err)
			continue
		}
		deletedIDs = append(deletedIDs, target.ID)
		lock.Log(auditlog.Entry{Action: "forget", Path: string(target.Path), Bytes: target.AllocatedBytes, Detail: target.ID})
	}
	for _, err := range splitErrors(lock.CollectGarbage(ctx)) {
		errs = append(errs, &GarbageError{Err: err})
	}
	return deletedIDs, errs
}
