package sweep

import (
	"context"
	"slices"
	"time"

	"wtjanitor/backup"
	"wtjanitor/internal/agent"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/sweep/retention"
)

// Options configure a sweep. The zero value follows each repository's git config.
type Options struct {
	// Flags override each repository's policy keys.
	Flags retention.Flags
	// ExcludedPaths are the root directories of the worktrees to leave unchanged.
	ExcludedPaths []string
	// DiscardArtifacts makes removals and strips delete artifacts without storing them.
	DiscardArtifacts bool
}

func (o Options) getBackupMode() backup.Mode {
	if o.DiscardArtifacts {
		return backup.DiscardArtifacts
	}
	return backup.StoreUnreproducible
}

// Evaluation is the result of every check on one worktree.
type Evaluation struct {
	Worktree *scan.Worktree
	// Snapshot is nil if the worktree is missing or was not walked.
	Snapshot *scan.WorktreeSnapshot
	History  scan.History
	Checks   []Check
	// Backup is what a removal would store. It is nil for the main checkout and an incomplete snapshot.
	Backup *backup.Plan
	// LimitedBytes is the part of Backup that the save limit counts.
	LimitedBytes int64
	// CommitBytes is the size of the commits that a removal would save. It is zero before Verify.
	CommitBytes int64
	// Errors lists the failures to inspect or verify this worktree.
	Errors []error

	decision retention.Decision
	// approval is set by Verify, and only if every safety check passed.
	approval *approval
}

// IsRemovable reports whether every check passed. Before Verify, that relies on file timestamps.
func (e *Evaluation) IsRemovable() bool {
	return len(e.Checks) > 0 && !slices.ContainsFunc(e.Checks, func(check Check) bool { return check.Status != StatusPass })
}

func (e *Evaluation) passesSafetyChecks() bool {
	return len(e.Checks) > 0 && !slices.ContainsFunc(e.Checks, func(check Check) bool {
		return check.Status != StatusPass && !check.Code.IsRetention()
	})
}

// ListKeepReasons returns the checks with StatusKeep. A check with StatusUnknown
// is omitted, since CodeMissing or CodeUnknown then gives the cause.
func (e *Evaluation) ListKeepReasons() []Check {
	return slices.DeleteFunc(slices.Clone(e.Checks), func(check Check) bool { return check.Status != StatusKeep })
}

// ListReadErrors returns what could not be read of a worktree that the policy would
// otherwise consider for removal. Such a worktree stays until someone repairs it.
func (e *Evaluation) ListReadErrors() []error {
	var errs []error
	for _, check := range e.ListKeepReasons() {
		if check.Code == CodeMain || check.Code.IsRetention() {
			return nil
		}
		if evidence, ok := check.Evidence.(ErrorEvidence); ok {
			errs = evidence.listReadErrors()
		}
	}
	return errs
}

// isPrimary reports whether worktree is the main checkout, or has that role in a bare repository.
func isPrimary(worktree *scan.Worktree) bool {
	return worktree.IsMain || worktree.Repo.GetMain() == nil && worktree.Repo.GetPrimary() == worktree
}

// HasArtifacts reports whether the worktree has an artifact that is not packed already.
func (e *Evaluation) HasArtifacts() bool { return hasArtifacts(e.Snapshot) }

func (e *Evaluation) isComplete() bool { return e.Snapshot != nil && e.Snapshot.IsComplete }

// RepositoryEvaluation holds the evaluations of one repository's worktrees.
type RepositoryEvaluation struct {
	Snapshot *scan.Snapshot
	// Resolution is the repository's policy. It is zero if Threshold.Err is set.
	Resolution retention.Resolution
	Threshold  IdleThreshold
	// Worktrees is in the order of the repository's worktrees.
	Worktrees []*Evaluation

	options   Options
	processes *inuse.Snapshot
	now       time.Time
}

// Evaluate runs every check on every worktree of snapshot. It reads no tracked
// file, so its result can be reported but cannot remove anything: see Verify.
func Evaluate(ctx context.Context, snapshot *scan.Snapshot, processes *inuse.Snapshot, options Options) *RepositoryEvaluation {
	resolution, err := retention.Resolve(options.Flags, snapshot.Repo.Config)
	return evaluateUnderPolicy(ctx, snapshot, processes, options, resolution, err)
}

// evaluateUnderPolicy is Evaluate with the result of retention.Resolve, and ignores options.Flags.
func evaluateUnderPolicy(
	ctx context.Context, snapshot *scan.Snapshot, processes *inuse.Snapshot, options Options, resolution retention.Resolution, policyErr error,
) *RepositoryEvaluation {
	r := &RepositoryEvaluation{Snapshot: snapshot, options: options, processes: processes, now: time.Now()}
	r.Threshold = resolveIdleThreshold(snapshot.Repo, resolution, policyErr)
	if r.Threshold.Err == nil {
		r.Resolution = resolution
	}
	for index, decision := range r.applyPolicy(r.Resolution.Policy, snapshot.Repo.Worktrees) {
		evaluation := r.newEvaluation(snapshot.Repo.Worktrees[index], decision)
		if evaluation.isComplete() && !evaluation.Worktree.IsMain {
			r.planBackup(ctx, evaluation)
		}
		evaluation.Checks = runChecks(r, evaluation)
		r.Worktrees = append(r.Worktrees, evaluation)
	}
	return r
}

// newEvaluation returns an evaluation without its backup and its checks.
func (r *RepositoryEvaluation) newEvaluation(worktree *scan.Worktree, decision retention.Decision) *Evaluation {
	evaluation := &Evaluation{Worktree: worktree, Snapshot: r.Snapshot.Get(worktree), History: r.Snapshot.GetHistory(worktree), decision: decision}
	if evaluation.Snapshot != nil {
		evaluation.Errors = slices.Clone(evaluation.Snapshot.Errors)
	}
	return evaluation
}

func (r *RepositoryEvaluation) planBackup(ctx context.Context, evaluation *Evaluation) {
	options := backup.Options{Mode: r.options.getBackupMode(), IsWholeWorktree: true, Snapshot: r.Snapshot}
	evaluation.Backup = backup.NewPlan(evaluation.Snapshot, options)
	var err error
	evaluation.LimitedBytes, err = evaluation.Backup.MeasureLimitedBytes(ctx, r.Snapshot.Repo.Settings.SaveLimitBytes)
	if err != nil {
		evaluation.Errors = append(evaluation.Errors, err)
	}
}

// Get returns the evaluation of worktree, which must be one of the repository's worktrees.
func (r *RepositoryEvaluation) Get(worktree *scan.Worktree) *Evaluation {
	return r.Worktrees[slices.Index(r.Snapshot.Repo.Worktrees, worktree)]
}

// filterOwn returns those of worktrees that belong to the repository, in the given order.
func (r *RepositoryEvaluation) filterOwn(worktrees []*scan.Worktree) []*scan.Worktree {
	return slices.DeleteFunc(slices.Clone(worktrees), func(worktree *scan.Worktree) bool { return worktree.Repo != r.Snapshot.Repo })
}

func (r *RepositoryEvaluation) isExcluded(worktree *scan.Worktree) bool {
	return slices.Contains(r.options.ExcludedPaths, worktree.Path)
}

// applyPolicy returns the decisions of policy, in the order of worktrees.
func (r *RepositoryEvaluation) applyPolicy(policy retention.Policy, worktrees []*scan.Worktree) []retention.Decision {
	facts := make([]retention.Worktree, len(worktrees))
	for index, worktree := range worktrees {
		facts[index] = retention.Worktree{
			IsMain:     isPrimary(worktree),
			IsManual:   worktree.Origin == agent.Manual,
			IsExcluded: r.isExcluded(worktree),
			IsMissing:  worktree.IsMissing(),
			IsMerged:   r.Snapshot.GetHistory(worktree).IsMerged,
		}
		if snapshot := r.Snapshot.Get(worktree); snapshot != nil {
			facts[index].IdleDuration = snapshot.GetIdleDuration(r.now)
		}
	}
	return retention.ApplyPolicy(policy, r.Threshold.Duration, facts)
}
