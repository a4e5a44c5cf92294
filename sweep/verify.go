package sweep

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/scan"
)

// approval is the permission to remove one worktree. It exists only after every
// safety check has passed on the content of the files, instead of their timestamps.
type approval struct {
	commits commitBackup
}

// Verify returns a copy of r in which worktrees are evaluated again, after reading
// all their tracked files and finding the commits that only they reference.
func (r *RepositoryEvaluation) Verify(ctx context.Context, worktrees ...*scan.Worktree) *RepositoryEvaluation {
	var snapshots []*scan.WorktreeSnapshot
	for _, evaluation := range r.Worktrees {
		// The file checks of an incomplete snapshot have StatusUnknown.
		if evaluation.isComplete() && slices.Contains(worktrees, evaluation.Worktree) {
			snapshots = append(snapshots, evaluation.Snapshot)
		}
	}
	search := newCommitSearch(ctx, r.Snapshot.Repo, snapshots)
	result := *r
	result.Worktrees = mapConcurrently(r.Worktrees, func(evaluation *Evaluation) *Evaluation {
		if !slices.Contains(snapshots, evaluation.Snapshot) {
			return evaluation
		}
		return r.verifyWorktree(ctx, *evaluation, search)
	})
	return &result
}

func (r *RepositoryEvaluation) verifyWorktree(ctx context.Context, evaluation Evaluation, search commitSearch) *Evaluation {
	var commits commitBackup
	verified, err := scan.Verify(ctx, evaluation.Snapshot)
	if err == nil {
		evaluation.Snapshot = verified.GetSnapshot()
		commits, err = search.findCommitsToSave(ctx, evaluation.Worktree)
	}
	if err != nil {
		evaluation.Errors = slices.Concat(evaluation.Errors, []error{err})
	}
	evaluation.Checks = runChecks(r, &evaluation)
	evaluation.approveIfSafe(commits)
	return &evaluation
}

// approveIfSafe is the only function that creates an approval. It runs before e is shared.
func (e *Evaluation) approveIfSafe(commits commitBackup) {
	e.CommitBytes = commits.packBytes
	e.approval = nil
	if e.passesSafetyChecks() {
		e.approval = &approval{commits: commits}
	}
}

// mapConcurrently returns the result of convert for each item, in the same order.
func mapConcurrently[From, To any](items []From, convert func(From) To) []To {
	mapper := iter.Mapper[From, To]{MaxGoroutines: scan.GetConcurrency()}
	return mapper.Map(items, func(item *From) To { return convert(*item) })
}
