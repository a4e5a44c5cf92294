package sweep

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/removal"
	"wtjanitor/sweep/retention"
)

func TestWriteBetweenPlanAndApplyKeepsWorktree(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]string{
		"a new file":                   `write_file draft`,
		"an edit":                      `echo more >>README.md`,
		"an edit that preserves mtime": `cp -p .env ../was; echo b >.env; touch -r ../was .env`,
		"an ignored file":              `write_file notes/late`,
		"a dependency edit":            `echo debug >>node_modules/lodash/lib/index.js`,
		"a commit":                     `git commit -q --allow-empty -m late`,
		"a moved branch":               `git update-ref refs/heads/worktree-w "$(git commit-tree -m late -p HEAD 'HEAD^{tree}')"`,
		"a staged change":              `git rm -q --cached README.md`,
		"a lock":                       `git worktree lock .`,
		"a bisect":                     `git bisect start`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(repoPath, "w")
			fixture.RunShell(t, worktreePath, `install_dependencies; write_file .env a`)
			fixture.RequireNoError(t, fixture.ShiftMtimes(worktreePath, fixture.CommitAge))
			plan := newTestPlan(t, repoPath, retention.Policy{})
			fixture.RunShell(t, worktreePath, write)
			assertRolledBack(t, repoPath, worktreePath, plan)
		})
	}
}

func assertRolledBack(t *testing.T, repoPath, worktreePath string, plan *Plan) {
	t.Helper()
	before := fixture.SnapshotTree(t, worktreePath, nil)
	adminListing := fixture.RunShell(t, worktreePath, `ls "$(print_admin_dir)"`)
	attempts := applyPlan(t, plan)
	if len(attempts) != 1 || attempts[0].Committed || !errors.Is(attempts[0].Err, disk.ErrChanged) {
		t.Fatalf("attempts: %+v", attempts)
	}
	if diff := cmp.Diff(before, fixture.SnapshotTree(t, worktreePath, nil)); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}
	leftovers := fixture.RunShell(t, repoPath, `git for-each-ref refs/wtjanitor; ls .git/wtjanitor/pending 2>/dev/null || true`)
	if leftovers != "" || adminListing != fixture.RunShell(t, worktreePath, `ls "$(print_admin_dir)"`) {
		t.Errorf("the rollback left refs, pending operations or admin files: %s", leftovers)
	}
}

func TestProcessBetweenPlanAndApplyKeepsWorktree(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	fixture.StartBackground(t, fixture.GetWorktreePath(repoPath, "w"), `wait_for_test_end`)
	assertRolledBack(t, repoPath, fixture.GetWorktreePath(repoPath, "w"), plan)
}

func TestWriteAfterQuarantineKeepsWorktree(t *testing.T) {
	repoPath := fixture.CreateRepository(t, "w")
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	fixture.InterceptStep(t, "quarantined", func() { fixture.RunShell(t, repoPath, `cd .git/wtjanitor/pending/*/held/0; write_file late`) })
	attempts := applyPlan(t, plan)
	if attempts[0].Committed || !disk.Exists(fixture.GetWorktreePath(repoPath, "w")+"/late") {
		t.Errorf("the late file is lost: %+v", attempts)
	}
}

func TestRollbackReplacesNothing(t *testing.T) {
	repoPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(repoPath, "w")
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	fixture.InterceptStep(t, "quarantined", func() {
		fixture.RunShell(t, repoPath, `write_file .claude/worktrees/w/replacement; cd .git/wtjanitor/pending/*/held/0; write_file late`)
	})
	attempts := applyPlan(t, plan)
	if _, isRollbackError := errors.AsType[*removal.RollbackError](attempts[0].Err); attempts[0].Committed || !isRollbackError {
		t.Fatalf("attempts: %+v", attempts)
	}
	fixture.RunShell(t, repoPath, `mv .claude/worktrees/w ../replacement; test -f ../replacement/replacement; git worktree prune`)
	recoveries := fixture.AcquireLock(t, fixture.OpenRepository(t, repoPath)).Recoveries
	if len(recoveries) != 1 || recoveries[0].Err != nil {
		t.Fatalf("recoveries: %+v", recoveries)
	}
	if status := fixture.RunShell(t, worktreePath, `git status --porcelain`); status != "?? late" {
		t.Errorf("status is %q", status)
	}
}
