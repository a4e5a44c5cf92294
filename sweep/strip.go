package sweep

import (
	"context"
	"path/filepath"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"
)

// newStrip returns nil if no artifact can be deleted, and a refusal for the
// worktree or for each artifact that is unsafe to strip.
func (r *RepositoryEvaluation) newStrip(evaluation *Evaluation) (*Action, []Refusal) {
	if index := slices.IndexFunc(evaluation.Checks, Check.blocksStrip); index >= 0 {
		reason := &CheckError{Evaluation: evaluation, Check: evaluation.Checks[index]}
		return nil, []Refusal{{Path: evaluation.Worktree.Path, Reason: reason}}
	}
	if !evaluation.isComplete() {
		return nil, []Refusal{{Path: evaluation.Worktree.Path, Reason: scan.ErrIncomplete}}
	}
	worktree := evaluation.Snapshot
	mode := r.options.getBackupMode()
	remainingBytes := worktree.Repo.Settings.SaveLimitBytes
	var artifacts []*scan.Artifact
	var refusals []Refusal
	for _, artifact := range worktree.Artifacts {
		plan := r.planArtifactBackup(worktree, mode, artifact)
		if artifact.IsStub || len(plan.ListItems()) == 0 {
			continue
		}
		blocker := plan.Artifacts[0].FindBlocker()
		var editBytes int64
		if plan.Mode == backup.DiscardArtifacts {
			editBytes = plan.GetRawBytes()
		}
		if blocker == nil && editBytes > remainingBytes {
			blocker = &SaveLimitError{EditBytes: editBytes}
		}
		if blocker != nil {
			refusals = append(refusals, Refusal{Path: artifact.Root.Path(), Reason: blocker})
			continue
		}
		artifacts = append(artifacts, artifact)
		remainingBytes -= editBytes
	}
	if len(artifacts) == 0 {
		return nil, refusals
	}
	return &Action{Kind: ActionStrip, Worktree: worktree, Backup: r.planArtifactBackup(worktree, mode, artifacts...), repository: r}, refusals
}

// evaluateOrphan runs the checks that apply to stripping a directory that git has forgotten.
func (r *RepositoryEvaluation) evaluateOrphan(orphan *scan.Worktree) *Evaluation {
	evaluation := r.newEvaluation(orphan, retention.Decision{})
	evaluation.Checks = runChecks(r, evaluation, CodeLocked, CodeInUse, CodeReferenced, CodeUnknown)
	return evaluation
}

func (a *Action) newStripJob(ctx context.Context, lock *repolock.Lock) (removal.Job, error) {
	job := removal.Job{
		Items:      a.Backup.ListItems(),
		IsArtifact: func(*disk.Dir) bool { return true },
		Check:      func([]string) error { return a.recheckStrip(ctx) },
	}
	// Deleting the newest file must not make the worktree appear idle for longer.
	if !a.Worktree.IsOrphan && slices.ContainsFunc(a.ListArtifacts(), (*scan.Artifact).HoldsLastActivity) {
		if err := lock.RecordLastActivity(a.Worktree.AdminDir, a.Worktree.LastActive); err != nil {
			return job, err
		}
	}
	if a.Backup.IsEmpty() {
		return job, nil
	}
	var err error
	job.Save, err = a.Backup.NewRecordContents(ctx)
	return job, err
}

// recheckStrip fails if the worktree has been locked, or git tracks a file in the
// artifacts, since the plan was made.
func (a *Action) recheckStrip(ctx context.Context) error {
	worktree := a.Worktree
	hasNewGitLock := !worktree.IsLocked && disk.Exists(filepath.Join(worktree.AdminDir, "locked"))
	if hasNewGitLock || disk.Exists(filepath.Join(worktree.Path, agent.KeepFileName)) {
		return errLockedSincePlan
	}
	return worktree.VerifyUntracked(ctx, a.ListArtifacts())
}
