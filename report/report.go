// Package report combines snapshots with their disk usage and the sweep's evaluation, for the
// report and explain commands. It writes nothing.
package report

import (
	"cmp"
	"context"
	"sync"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep"

	"github.com/sourcegraph/conc"
)

// Options selects what Build measures.
type Options struct {
	Effort usage.Effort
	// FindsUnownedOrphans searches the agents' directories for orphans that belong to none of Locations.
	FindsUnownedOrphans bool
	Locations           []scan.Location
}

// Report describes a set of repositories.
type Report struct {
	Repositories   []Repository
	Usage          *usage.Usage
	UnownedOrphans []scan.Orphan
	Savings        Savings
	// Packing is what packing every worktree that qualifies would do.
	Packing *pack.Plan
}

// Repository is the part of a Report that describes one repository.
type Repository struct {
	Evaluation *sweep.RepositoryEvaluation
	// SweepableBytes is what a sweep without flags would free.
	SweepableBytes        int64
	Orphans               []scan.Orphan
	RecordCount           int
	RecordBytes           int64
	PendingOperationCount int
	StoreBytes            int64
	Packs                 *record.Packs
	// Errors lists what makes the figures incomplete.
	Errors []error
}

// Build measures and evaluates snapshots.
func Build(ctx context.Context, snapshots []*scan.Snapshot, options Options, reporter progress.Reporter) (*Report, error) {
	observeProcesses := sync.OnceValue(func() *inuse.Snapshot { return inuse.Observe(ctx, inuse.Unattended) })
	measure := newMeasureFunc(ctx, snapshots, options.Effort, reporter)
	var hardlinkBytes int64
	var packing *pack.Plan
	var estimates conc.WaitGroup
	estimates.Go(func() { hardlinkBytes = dedupe.EstimateHardlinkBytes(snapshots, observeProcesses().AsExplicit()) })
	estimates.Go(func() { packing = estimatePacking(ctx, snapshots, observeProcesses(), measure) })
	evaluations, measured, err := evaluateAndMeasure(ctx, snapshots, observeProcesses, measure)
	if err != nil {
		estimates.Wait()
		return nil, err
	}
	savings := estimateSavings(ctx, evaluations, measured)
	estimates.Wait()
	savings.HardlinkBytes = hardlinkBytes
	report := &Report{Usage: measured, Savings: savings, Packing: packing}
	for _, evaluation := range evaluations {
		report.Repositories = append(report.Repositories, newRepository(ctx, evaluation, measured))
	}
	if options.FindsUnownedOrphans {
		report.UnownedOrphans = scan.FindUnownedOrphans(ctx, options.Locations)
	}
	return report, ctx.Err()
}

// Explanation describes one worktree, with its tracked files verified.
type Explanation struct {
	Repository *sweep.RepositoryEvaluation
	// Exactly one of Worktree and Orphan is set.
	Worktree *sweep.Evaluation
	Orphan   *scan.WorktreeSnapshot
	Usage    *usage.Usage
	Packs    *record.Packs
}

// ListErrors returns what makes the explanation incomplete.
func (e *Explanation) ListErrors() []error {
	if e.Orphan != nil {
		return e.Orphan.Errors
	}
	return e.Worktree.Errors
}

// GetExplainScope returns what Explain needs of the repository of worktree.
func GetExplainScope(worktree *scan.Worktree) scan.Scope {
	// A count of worktrees to keep ranks all of them by their activity.
	if resolution, _ := sweep.ResolvePolicy(worktree.Repo); resolution.Policy.KeepCount != nil {
		return scan.Scope{}
	}
	return scan.Scope{Targets: []*scan.Worktree{worktree}, FindsDuplicates: true}
}

// Explain measures snapshot, and reads every tracked file of worktree.
func Explain(ctx context.Context, snapshot *scan.Snapshot, worktree *scan.Worktree, reporter progress.Reporter) (*Explanation, error) {
	observeProcesses := func() *inuse.Snapshot { return inuse.Observe(ctx, inuse.Unattended) }
	snapshots := []*scan.Snapshot{snapshot}
	measure := newMeasureFunc(ctx, snapshots, usage.Sampled, reporter)
	evaluations, measured, err := evaluateAndMeasure(ctx, snapshots, observeProcesses, measure)
	if err != nil {
		return nil, err
	}
	packs, _ := record.ListPacks(snapshot.Repo.Git.GitDir) // report and unpack name the invalid ones
	if worktree.IsOrphan {
		return &Explanation{Repository: evaluations[0], Orphan: snapshot.Get(worktree), Usage: measured, Packs: packs}, nil
	}
	verified := evaluations[0].Verify(ctx, worktree)
	return &Explanation{Repository: verified, Worktree: verified.Get(worktree), Usage: measured, Packs: packs}, ctx.Err()
}

// measureFunc measures on its first call. Concurrent and later calls get the same result.
type measureFunc func() (*usage.Usage, error)

func newMeasureFunc(ctx context.Context, snapshots []*scan.Snapshot, effort usage.Effort, reporter progress.Reporter) measureFunc {
	return sync.OnceValues(func() (*usage.Usage, error) {
		return usage.Measure(ctx, scan.ListPartsToMeasure(snapshots), effort, reporter)
	})
}

// evaluateAndMeasure runs the sweep's checks, under each repository's policy, concurrently with the measurement.
func evaluateAndMeasure(
	ctx context.Context, snapshots []*scan.Snapshot, observeProcesses func() *inuse.Snapshot, measure measureFunc,
) ([]*sweep.RepositoryEvaluation, *usage.Usage, error) {
	var evaluations []*sweep.RepositoryEvaluation
	var group conc.WaitGroup
	group.Go(func() {
		processes := observeProcesses()
		for _, snapshot := range snapshots {
			evaluations = append(evaluations, sweep.Evaluate(ctx, snapshot, processes, sweep.Options{}))
		}
	})
	measured, err := measure()
	group.Wait()
	return evaluations, measured, cmp.Or(err, ctx.Err())
}

func newRepository(ctx context.Context, evaluation *sweep.RepositoryEvaluation, measured *usage.Usage) Repository {
	repo := evaluation.Snapshot.Repo
	packs, packErrs := record.ListPacks(repo.Git.GitDir)
	summary := Repository{
		Packs:                 packs,
		StoreBytes:            record.OpenStore(repo.Git.GitDir).GetAllocatedBytes(),
		Evaluation:            evaluation,
		SweepableBytes:        sweep.EstimateSweep(ctx, measured, []*sweep.RepositoryEvaluation{evaluation}, nil).FreedBytes,
		Orphans:               evaluation.Snapshot.SummarizeOrphans(),
		PendingOperationCount: repolock.CountPending(repo.Git.GitDir),
		Errors:                append(listErrors(evaluation.Snapshot), packErrs...),
	}
	records, _ := record.List(repo.Git.GitDir) // restore reports the invalid ones
	summary.RecordCount = len(records)
	for _, restoreRecord := range records {
		summary.RecordBytes += restoreRecord.AllocatedBytes
	}
	return summary
}

// listErrors omits a missing worktree whose path does not exist, because it uses no space.
func listErrors(snapshot *scan.Snapshot) []error {
	errs := snapshot.ListErrors()
	for _, worktree := range snapshot.Repo.Worktrees {
		if worktree.IsMissing() && disk.Exists(worktree.Path) {
			errs = append(errs, worktree.CheckPresent())
		}
	}
	return errs
}
