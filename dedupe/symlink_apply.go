package dedupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wtjanitor/backup"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// symlinkReplacement replaces the destination tree with a symlink to the source tree.
type symlinkReplacement struct {
	treePair
	fileCount int
	backup    *backup.Plan
}

// symlinkStep applies replacements with the same source tree in batches. They are
// therefore in different worktrees of one repository, as a batch requires.
type symlinkStep struct {
	replacements []symlinkReplacement
}

func splitIntoSymlinkSteps(replacements []symlinkReplacement) []symlinkStep {
	var steps []symlinkStep
	for _, group := range groupBy(replacements, func(r symlinkReplacement) *scan.Artifact { return r.source }) {
		steps = append(steps, symlinkStep{replacements: group})
	}
	return steps
}

func (s symlinkStep) listPaths() []string {
	paths := make([]string, len(s.replacements))
	for i, replacement := range s.replacements {
		paths[i] = replacement.destination.Worktree.Path
	}
	return paths
}

func (s symlinkStep) listRepositories() []*scan.Repository {
	return []*scan.Repository{s.replacements[0].destination.Worktree.Repo}
}

func (s symlinkStep) apply(ctx context.Context, locks lockMap, recorder *recorder) {
	var jobs []backup.Job
	var started []symlinkReplacement
	for _, replacement := range s.replacements {
		job, err := replacement.prepareJob(ctx, locks)
		if err != nil {
			recorder.recordFailure(replacement.destination.Root.Path(), err)
			continue
		}
		jobs = append(jobs, job)
		started = append(started, replacement)
	}
	checkBatch := func(ctx context.Context, quarantined []removal.QuarantinedJob) []error {
		return recheckReplacements(ctx, started, quarantined)
	}
	lock := locks[s.listRepositories()[0]]
	for i, result := range backup.Discard(ctx, lock, jobs, removal.Options{CheckBatch: checkBatch}) {
		recorder.recordFailure(started[i].destination.Root.Path(), result.Err)
		if result.Committed {
			recorder.recordReplaced(started[i].fileCount)
		}
	}
}

// prepareJob also adds the symlink's ignore rule, and preserves the worktree's last activity.
func (r symlinkReplacement) prepareJob(ctx context.Context, locks lockMap) (backup.Job, error) {
	tree := r.destination
	err := errors.Join(tree.Worktree.Repo.Git.AddExcludeRule(tree.RelativePath), preserveLastActivity(locks, &tree.Part))
	if err != nil {
		return backup.Job{}, err
	}
	return r.backup.NewJob(ctx, removal.Job{
		Items:      []removal.Item{{Dir: tree.Root, LinkTo: r.source.Root.Path()}},
		IsArtifact: matchEveryDir,
		Check:      func([]string) error { return r.verifyIgnored(ctx) },
	})
}

func matchEveryDir(*disk.Dir) bool { return true }

// verifyIgnored runs while the destination is quarantined and the symlink is at its path.
func (r symlinkReplacement) verifyIgnored(ctx context.Context) error {
	isIgnored, err := r.destination.Worktree.Git().IsIgnored(ctx, r.destination.RelativePath)
	if err == nil && !isIgnored {
		return fmt.Errorf("git would not ignore the symlink %s", r.destination.RelativePath)
	}
	return err
}

// recheckReplacements returns one error for each of jobs, whose Index refers to replacements.
// A job fails if the common source has changed since the walk, or if its worktree is in use.
func recheckReplacements(ctx context.Context, replacements []symlinkReplacement, jobs []removal.QuarantinedJob) []error {
	source := replacements[0].source.Root
	sourceErr := disk.Comparison{IgnoreCtime: matchEveryDir}.VerifyUnchanged(ctx, source, source.Path())
	processes := inuse.Observe(ctx, inuse.Explicit)
	errs := make([]error, len(jobs))
	for i, job := range jobs {
		target := inuse.Target{Worktree: replacements[job.Index].destination.Worktree}
		errs[i] = cmp.Or(sourceErr, processes.Recheck(target, job.Paths))
	}
	return errs
}
