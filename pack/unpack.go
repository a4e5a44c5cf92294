package pack

import (
	"context"
	"errors"
	"slices"
	"time"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
)

// unpackLockTimeout outlasts a pack or another unpack of the same worktree.
const unpackLockTimeout = 10 * time.Minute

// UnpackOptions adjusts Unpack. The zero value extracts all that is stored.
type UnpackOptions struct {
	// SkipStripped extracts only what is packed, and reads no other record.
	SkipStripped bool
}

// UnpackResult describes what Unpack did with one worktree.
type UnpackResult struct {
	Worktree  *scan.Worktree
	Artifacts []Extraction
	// Recoveries lists the interrupted operations that were resolved first.
	Recoveries []removal.Recovery
	// Errors lists the failures that belong to no artifact, such as an unreadable record.
	Errors []error
}

// Err returns every failure, or nil.
func (r *UnpackResult) Err() error {
	errs := slices.Clone(r.Errors)
	for _, extraction := range r.Artifacts {
		errs = append(errs, extraction.Err)
	}
	return errors.Join(errs...)
}

// Unpack extracts the artifacts that pack or strip stored for worktree, which may be an
// orphan. It acquires the worktree's lock, which the caller must not hold. It walks
// neither the worktree nor its siblings, and syncs no filesystem.
func Unpack(ctx context.Context, worktree *scan.Worktree, options UnpackOptions, reporter progress.Reporter) (*UnpackResult, error) {
	if err := worktree.CheckPresent(); err != nil {
		return nil, err
	}
	gitDir := worktree.Repo.Git.GitDir
	result := &UnpackResult{Worktree: worktree}
	// A pack is pending until its record is published, so this order misses none.
	if repolock.CountPending(gitDir) == 0 {
		records, errs := listRecords(worktree, options)
		if len(records) == 0 {
			result.Errors = errs
			return result, nil
		}
	}
	lock, err := repolock.AcquireWorktree(ctx, gitDir, worktree.Path, unpackLockTimeout)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	result.Recoveries = lock.Recoveries
	records, errs := listRecords(worktree, options)
	result.Errors = errs
	if len(records) > 0 {
		result.extractAll(ctx, lock, records, reporter)
	}
	return result, ctx.Err()
}

// listRecords returns the worktree's records that have an active artifact: its packs,
// and then the others, each newest first.
func listRecords(worktree *scan.Worktree, options UnpackOptions) ([]record.Record, []error) {
	gitDir := worktree.Repo.Git.GitDir
	packs, errs := record.ListPacks(gitDir)
	records := packs.Find(worktree.Path)
	if !options.SkipStripped {
		others, _ := record.List(gitDir) // restore reports the invalid ones
		for _, other := range others {
			if !other.HasWorktree() && len(other.ListActiveArtifacts()) > 0 && other.BelongsTo(worktree.Path) {
				records = append(records, other)
			}
		}
	}
	return records, errs
}

func (r *UnpackResult) extractAll(ctx context.Context, lock *repolock.Lock, records []record.Record, reporter progress.Reporter) {
	blobs := record.OpenStore(r.Worktree.Repo.Git.GitDir)
	defer blobs.Close()
	combinations, _, err := CombineTrees(blobs, records) // A replaced install stays active for a later unpack.
	if err != nil {
		r.Errors = append(r.Errors, err)
		return
	}
	staging, err := lock.NewStagingDir(ctx, r.Worktree.Path)
	if err != nil {
		r.Errors = append(r.Errors, err)
		return
	}
	for _, combination := range combinations {
		reporter.AddTotalBytes(combination.SizeBytes)
	}
	var extractedBytes int64
	for _, combination := range combinations {
		extractor := Extractor{Store: blobs, Root: r.Worktree.Path, Staging: staging, ChecksDestination: !r.Worktree.IsOrphan}
		extraction := extractor.unpackCombination(ctx, combination, reporter)
		removal.AfterStep("unpack-marked")
		r.Artifacts = append(r.Artifacts, extraction)
		extractedBytes += extraction.AllocatedBytes
	}
	if extractedBytes > 0 {
		lock.Log(auditlog.Entry{Action: "unpack", Path: r.Worktree.Path, Bytes: -extractedBytes})
	}
	if err := staging.Close(ctx); err != nil {
		r.Errors = append(r.Errors, err)
	}
}

// unpackCombination extracts the trees of one directory, and updates their records.
func (e Extractor) unpackCombination(ctx context.Context, combination Combination, reporter progress.Reporter) Extraction {
	additions := combination.Additions
	// A pack returns exactly as it was. Older trees stay active for a later unpack.
	if source := combination.Record; combination.IsWhole && source.IsPacked() && !source.IsFromRestore {
		additions = nil
	}
	// A strip leaves secrets in place, and a restore extracts the saved files of an artifact.
	for _, stored := range append([]StoredTree{combination.StoredTree}, additions...) {
		hasLeftovers := stored.Record.Operation == record.Strip || stored.Record.IsFromRestore
		if hasLeftovers && stored.Record.Time.After(e.StoredAt) {
			e.StoredAt = stored.Record.Time
		}
	}
	extraction := e.extractArtifact(ctx, combination.Artifact, reporter)
	if extraction.Status == Failed {
		return extraction
	}
	isComplete := extraction.Status == Extracted && len(extraction.OverriddenPaths) == 0
	extraction.Err = errors.Join(extraction.Err, combination.updateRecord(isComplete))
	for _, addition := range additions {
		isComplete := false
		if extraction.Status == Extracted || extraction.Status == Damaged {
			err := addition.ExtractAbsentFiles(ctx, e.Store, e.Root)
			if err != nil {
				extraction.Err = errors.Join(extraction.Err, err)
				continue
			}
			omittedPaths := addition.ListOmittedPaths(e.Store, e.Root)
			extraction.OverriddenPaths = append(extraction.OverriddenPaths, omittedPaths...)
			isComplete = len(omittedPaths) == 0
		}
		extraction.Err = errors.Join(extraction.Err, addition.updateRecord(isComplete))
	}
	return extraction
}

// updateRecord releases the stored tree only if all of it is in the worktree. A packed
// tree that can no longer be unpacked whole becomes an ordinary record.
func (s StoredTree) updateRecord(isComplete bool) error {
	switch {
	case isComplete:
		return s.Record.MarkUnpacked(s.Artifact)
	case s.Record.IsPacked():
		return s.Record.Supersede(s.Artifact)
	default:
		return nil
	}
}
