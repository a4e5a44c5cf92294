package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

// CheckResult is the result of verifying the records and the store of a repository.
type CheckResult struct {
	// RecordCount includes the pack records and the unreadable records.
	RecordCount int
	StoreBytes  int64
	// DamagedPacks lists the files of the store that have an invalid frame or blob.
	DamagedPacks   []string
	DamagedRecords []DamagedRecord
	// Errors has one error for each finding.
	Errors []error
}

// DamagedRecord is a record that cannot be restored completely.
type DamagedRecord struct {
	ID string
	// WorktreePath is empty if the record's metadata cannot be read.
	WorktreePath string
	// RelativePaths lists the lost files of the record's trees.
	RelativePaths []string
}

// Check reads every record and every blob of repo. It changes nothing, and needs no lock.
func Check(ctx context.Context, repo *scan.Repository, reporter progress.Reporter) (*CheckResult, error) {
	// A record is published after its blobs, so the store that is opened later has them all.
	records, readErrs := listRecordsAndPacks(repo.Git.GitDir)
	blobs := record.OpenStore(repo.Git.GitDir)
	defer blobs.Close()
	verification, err := blobs.Verify(ctx, reporter)
	if err != nil {
		return nil, err
	}
	result := &CheckResult{
		RecordCount:  len(records) + len(readErrs),
		StoreBytes:   blobs.GetAllocatedBytes(),
		DamagedPacks: verification.DamagedPacks,
		Errors:       readErrs,
	}
	for _, readErr := range readErrs {
		if unreadable, ok := errors.AsType[*record.ReadError](readErr); ok {
			result.DamagedRecords = append(result.DamagedRecords, DamagedRecord{ID: unreadable.ID})
		}
	}
	for _, packPath := range verification.DamagedPacks {
		result.Errors = append(result.Errors, &DamagedPackError{Path: packPath})
	}
	baseErrs, err := verifyBaseCommits(ctx, repo, records)
	if err != nil {
		return nil, err
	}
	for _, source := range records {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result.addFindings(source, append(splitErrors(source.Verify(verification)), baseErrs[source.ID]...))
	}
	return result, nil
}

// verifyBaseCommits returns, by record ID, an error if git has neither the record's ref nor the commit that it named.
func verifyBaseCommits(ctx context.Context, repo *scan.Repository, records []record.Record) (map[string][]error, error) {
	removals := filterRecords(records, record.Record.HasWorktree)
	var revisions []string
	for _, source := range removals {
		revisions = append(revisions, record.PinPrefix+source.ID, cmp.Or(source.Pin, source.Head))
	}
	commits, err := repo.Git.ResolveRevisions(ctx, revisions...)
	if err != nil {
		return nil, err
	}
	errsByID := map[string][]error{}
	for i, source := range removals {
		if commits[2*i] == "" && commits[2*i+1] == "" {
			errsByID[source.ID] = []error{fmt.Errorf("ref %s and its commit %s are missing", revisions[2*i], revisions[2*i+1])}
		}
	}
	return errsByID, nil
}

func (r *CheckResult) addFindings(source record.Record, errs []error) {
	// Another process may have forgotten the record, and collected its blobs, since the listing.
	if len(errs) == 0 || !disk.Exists(source.Dir) {
		return
	}
	damaged := DamagedRecord{ID: source.ID, WorktreePath: string(source.Path)}
	for _, err := range errs {
		if damage, ok := errors.AsType[*store.DamageError](err); ok {
			damaged.RelativePaths = damage.Paths
			r.Errors = append(r.Errors, &DamagedFilesError{RecordID: source.ID, RelativePaths: damage.Paths})
		} else {
			r.Errors = append(r.Errors, &record.ReadError{ID: source.ID, Err: err})
		}
	}
	r.DamagedRecords = append(r.DamagedRecords, damaged)
}

// splitErrors returns the errors that errors.Join combined into err.
func splitErrors(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if err == nil {
		return nil
	}
	return []error{err}
}
