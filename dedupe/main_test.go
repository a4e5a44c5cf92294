package dedupe

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
)

func TestMain(m *testing.M) {
	// The property tests are seeded and short, unless the command line overrides these defaults.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(fixture.RunTests(m))
}

// cloneOnly is Reflink on a filesystem that can clone but cannot deduplicate in place, such as APFS or ZFS.
const cloneOnly Mode = "clone"

const lodashIndexPath = "/node_modules/lodash/lib/index.js"

func buildPlan(t fixture.T, repoDir string, mode Mode) *Plan {
	t.Helper()
	snapshot := fixture.InspectRepository(t, repoDir)
	if mode == cloneOnly {
		mode = Reflink
		snapshot.GitPart.Volume.Sharing = disk.SharingClone
	}
	plan, err := NewPlan(context.Background(), []*scan.Snapshot{snapshot}, Options{Mode: mode}, progress.Discard)
	fixture.RequireNoError(t, err)
	return plan
}

func buildUnsharePlan(t fixture.T, repoDir string) *Plan {
	t.Helper()
	snapshot := fixture.InspectRepository(t, repoDir)
	plan, err := NewUnsharePlan(context.Background(), []*scan.Snapshot{snapshot}, snapshot.Repo.Worktrees)
	fixture.RequireNoError(t, err)
	return plan
}

// applyPlan holds the locks that plan requires while it applies it.
func applyPlan(t fixture.T, plan *Plan) Result {
	t.Helper()
	locks := repolock.NewSet()
	defer locks.Release()
	for _, step := range plan.listSteps() {
		for _, repo := range step.listRepositories() {
			if _, err := locks.Get(repo.Git.GitDir); err != nil {
				lock, err := repolock.Acquire(context.Background(), repo.Git.GitDir, 0)
				fixture.RequireNoError(t, err)
				locks.Add(lock)
			}
		}
	}
	return plan.Apply(context.Background(), locks, progress.Discard)
}

// mustApplyPlan fails the test if a path is skipped, and returns the number of changed files.
func mustApplyPlan(t fixture.T, plan *Plan) int {
	t.Helper()
	result := applyPlan(t, plan)
	if len(result.Skipped) > 0 {
		t.Fatalf("skipped: %+v", result.Skipped)
	}
	return result.FileCount
}

// createInstalledRepository returns a main checkout and its one worktree, both with dependencies installed.
func createInstalledRepository(t fixture.T) (repoDir, worktreeDir string) {
	t.Helper()
	repoDir = fixture.CreateRepository(t, "w")
	fixture.RunShell(t, repoDir, `install_dependencies; cd .claude/worktrees/w; install_dependencies`)
	return repoDir, fixture.GetWorktreePath(repoDir, "w")
}

// repeatInMain returns a script for a worktree that runs script in the main checkout and then in the worktree.
func repeatInMain(script string) string { return "(cd ../../..; " + script + "); " + script }

// hasOnlyRefusal reports whether plan has exactly one refusal, with the expected Kind and RelativePath.
func hasOnlyRefusal(plan *Plan, expected RefusalError) bool {
	if len(plan.Refusals) != 1 {
		return false
	}
	actual, ok := errors.AsType[*RefusalError](plan.Refusals[0].Reason)
	return ok && actual.Kind == expected.Kind && actual.RelativePath == expected.RelativePath
}
