package sweep

import (
	"context"
	"errors"
	"flag"
	"os"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/restore"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/sweep/retention"
)

func TestMain(m *testing.M) {
	// Property tests are seeded and short, unless the command line overrides these flags.
	err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "6"), flag.Set("rapid.nofailfile", "true"))
	if err != nil {
		panic(err)
	}
	os.Exit(fixture.RunTests(m))
}

func newTestPlan(t fixture.T, repoPath string, policy retention.Policy) *Plan {
	t.Helper()
	return planUnderPolicy(t, fixture.InspectRepository(t, repoPath), policy)
}

func planUnderPolicy(t fixture.T, snapshot *scan.Snapshot, policy retention.Policy) *Plan {
	t.Helper()
	ctx := context.Background()
	repository := evaluateUnderPolicy(ctx, snapshot, inuse.Observe(ctx, inuse.Unattended), Options{}, retention.Resolution{Policy: policy}, nil)
	plan, err := newSweepPlan(ctx, []*RepositoryEvaluation{repository}, progress.Discard)
	fixture.RequireNoError(t, err)
	return plan
}

// applyPlan holds the lock of the plan's one repository only while it applies the plan.
func applyPlan(t fixture.T, plan *Plan) []Attempt {
	t.Helper()
	lock := fixture.AcquireLock(t, plan.Repositories[0].Snapshot.Repo)
	defer lock.Release()
	return plan.Apply(context.Background(), repolock.NewSet(lock), progress.Discard).Attempts
}

// requireApply returns the number of applied steps, all of which must succeed.
func requireApply(t fixture.T, plan *Plan) int {
	t.Helper()
	attempts := applyPlan(t, plan)
	for _, attempt := range attempts {
		fixture.RequireNoError(t, attempt.Err)
	}
	return len(attempts)
}

func listKeepCodes(plan *Plan, worktreePath string) []Code {
	var codes []Code
	for _, evaluation := range plan.Kept {
		if evaluation.Worktree.Path == worktreePath {
			for _, reason := range evaluation.ListKeepReasons() {
				codes = append(codes, reason.Code)
			}
		}
	}
	return codes
}

// restoreWorktree restores the newest record of worktreePath.
func restoreWorktree(t fixture.T, repoPath, worktreePath string) restore.Result {
	t.Helper()
	repo := fixture.OpenRepository(t, repoPath)
	_, recordErrors := record.List(repo.Git.GitDir)
	fixture.RequireNoError(t, errors.Join(recordErrors...))
	lock := fixture.AcquireLock(t, repo)
	defer lock.Release()
	plan, err := restore.NewPlan(repo, restore.Request{Name: worktreePath})
	fixture.RequireNoError(t, err)
	result := plan.Apply(context.Background(), lock, progress.Discard)
	fixture.RequireNoError(t, result.Err)
	return result
}

// isRebuildable matches the paths that a restore does not reproduce.
var isRebuildable = fixture.MatchNames(".git", "node_modules", ".next")
