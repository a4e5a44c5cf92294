package sweep

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/restore"
	"wtjanitor/scan"
)

// Cleanup deletes one repository's expired and unpacked records, and the stored content that only they use.
type Cleanup struct {
	Repository *scan.Repository
	// ExpiredRecords are those of worktrees that were removed Policy.ExpireAfter ago or earlier.
	ExpiredRecords []record.Record
	PredictedBytes int64

	poolID uint64
}

// planCleanup returns nil if there is nothing to delete.
func (r *RepositoryEvaluation) planCleanup(ctx context.Context) *Cleanup {
	if r.Threshold.Err != nil {
		return nil
	}
	gitDir := r.Snapshot.Repo.Git.GitDir
	cleanup := &Cleanup{Repository: r.Snapshot.Repo, poolID: r.Snapshot.GitPart.Volume.PoolID}
	if policy := r.Resolution.Policy; policy.ExpireAfter != nil {
		records, _ := record.List(gitDir) // a record that cannot be read never expires
		cleanup.ExpiredRecords = restore.SelectExpired(r.Snapshot.Repo, records, func(saved record.Record) bool {
			isExcluded := slices.Contains(r.options.ExcludedPaths, string(saved.Path))
			return !isExcluded && policy.IsRecordExpired(r.now.Sub(saved.Time))
		})
	}
	if len(cleanup.ExpiredRecords) == 0 && !record.HasPackCleanup(gitDir) {
		return nil
	}
	// If this fails, so does the collection, which reports the cause.
	cleanup.PredictedBytes, _ = record.EstimateGarbageBytes(ctx, gitDir, cleanup.ExpiredRecords)
	for _, expired := range cleanup.ExpiredRecords {
		cleanup.PredictedBytes += expired.AllocatedBytes
	}
	return cleanup
}

// apply returns the IDs of the expired records that it deleted.
func (c Cleanup) apply(ctx context.Context, locks *repolock.Set) ([]string, error) {
	lock, err := locks.Get(c.Repository.Git.GitDir)
	if err != nil {
		return nil, err
	}
	if len(c.ExpiredRecords) == 0 {
		return nil, lock.CleanUpPacks(ctx)
	}
	// A restore since the plan may have retained a record.
	records, _ := record.List(c.Repository.Git.GitDir) // a record that cannot be read never expires
	expired := restore.SelectExpired(c.Repository, records, func(saved record.Record) bool {
		return slices.ContainsFunc(c.ExpiredRecords, func(planned record.Record) bool { return planned.ID == saved.ID })
	})
	forgottenIDs, errs := restore.Forget(ctx, lock, c.Repository, expired)
	return forgottenIDs, errors.Join(errs...)
}
