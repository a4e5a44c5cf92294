package sweep

import (
	"context"
	"errors"
	"maps"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/git"
	"wtjanitor/scan"
)

// evaluateRegistration evaluates the removal of the admin directory of a worktree whose
// directory is absent. A lock prevents that, as it is how git protects a worktree on an
// unmounted drive. So does a moved directory that still uses the admin directory. So do
// staged changes, unfinished operations and unpushed commits on no branch, whose objects
// only the admin directory references, and work in the git directories of its submodules.
func (r *RepositoryEvaluation) evaluateRegistration(ctx context.Context, unverified *Evaluation) *Evaluation {
	evaluation := *unverified
	var commits commitBackup
	var detachedCount int
	snapshot, err := r.Snapshot.InspectRegistration(ctx, evaluation.Worktree)
	if err == nil {
		search := newCommitSearch(ctx, r.Snapshot.Repo, []*scan.WorktreeSnapshot{snapshot})
		commits, err = search.findCommitsToSave(ctx, evaluation.Worktree)
		if err == nil && !evaluation.History.IsPushed {
			detachedCount, err = search.countDetachedCommits(ctx, evaluation.Worktree)
		}
	}
	if err := errors.Join(err, r.Threshold.Err); err != nil {
		evaluation.Checks = []Check{{Code: CodeUnknown, Status: StatusKeep, Evidence: ErrorEvidence{Errors: []error{err}}}}
		return &evaluation
	}
	evaluation.Snapshot = snapshot
	c := &checkContext{Evaluation: &evaluation, repository: r, claims: r.processes.ListClaims(evaluation.Worktree)}
	locks := c.findGitLockAndPins()
	working := c.listClaims(agent.Working)
	evaluation.Checks = []Check{
		{Code: CodeLocked, Status: keepIf(locks.isLocked()), Evidence: locks},
		{Code: CodeInUse, Status: keepIf(len(working) > 0), Evidence: UseEvidence{Claims: working}},
		{Code: CodeChanges, Status: keepIf(len(snapshot.ChangedPaths) > 0), Evidence: ChangesEvidence{Paths: snapshot.ChangedPaths}},
		{Code: CodeOperation, Status: keepIf(len(snapshot.Operations) > 0), Evidence: OperationEvidence{Operations: snapshot.Operations}},
	}
	if movedPath := evaluation.Worktree.FindMovedPath(); movedPath != "" {
		evaluation.Checks = append(evaluation.Checks, Check{Code: CodeMissing, Status: StatusKeep, Evidence: MovedEvidence{Path: movedPath}})
	}
	if detachedCount > 0 {
		evidence := DetachedCommitsEvidence{CommitCount: detachedCount}
		evaluation.Checks = append(evaluation.Checks, Check{Code: CodeUnpushed, Status: StatusKeep, Evidence: evidence})
	}
	if len(snapshot.Submodules) > 0 {
		status, evidence := checkNested(c)
		evaluation.Checks = append(evaluation.Checks, Check{Code: CodeNested, Status: status, Evidence: evidence})
	}
	evaluation.approveIfSafe(commits)
	return &evaluation
}

// countDetachedCommits counts the unpushed commits of worktree's HEAD that no branch contains.
func (s commitSearch) countDetachedCommits(ctx context.Context, worktree *scan.Worktree) (int, error) {
	if s.isPushed(worktree.Head) {
		return 0, nil
	}
	branches, err := worktree.Repo.Git.ListRefs(ctx, "refs/heads")
	if err != nil {
		return 0, err
	}
	branchTips := make([]string, len(branches))
	for index, branch := range branches {
		branchTips[index] = branch.ID
	}
	detached, err := worktree.Repo.Git.ListCommitsExcluding(ctx, []string{worktree.Head}, branchTips)
	maps.DeleteFunc(detached, func(id string, _ git.Commit) bool { return s.isPushed(id) })
	return len(detached), err
}

// hasOnlyRegistration reports whether worktree's directory is absent, and its HEAD can be saved.
func hasOnlyRegistration(worktree *scan.Worktree) bool {
	return worktree.Missing == scan.MissingDirectory && worktree.Head != ""
}
