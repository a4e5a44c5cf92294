package sweep

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/fixture"
	"wtjanitor/sweep/retention"
)

func TestSweepKeepsUnsafeWorktrees(t *testing.T) {
	t.Parallel()
	for _, testCase := range keptCases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			fixture.RequireCapabilities(t, testCase.capabilities...)
			repoPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(repoPath, "w")
			fixture.RunShell(t, worktreePath, testCase.setup)
			fixture.RequireNoError(t, fixture.ShiftMtimes(worktreePath, fixture.CommitAge))
			fixture.RunShell(t, worktreePath, testCase.afterAging)
			if testCase.background != "" {
				fixture.StartBackground(t, worktreePath, testCase.background)
			}
			assertKept(t, repoPath, worktreePath, testCase.expected...)
		})
	}
}

func assertKept(t *testing.T, repoPath, worktreePath string, expected ...Code) {
	t.Helper()
	plan := newTestPlan(t, repoPath, retention.Policy{})
	if diff := cmp.Diff(expected, listKeepCodes(plan, worktreePath)); diff != "" {
		t.Errorf("reasons to keep (-expected +actual):\n%s", diff)
	}
	if requireApply(t, plan) > 0 {
		t.Error("something was removed")
	}
	if _, err := os.Stat(worktreePath); err != nil {
		t.Error(err)
	}
}

func TestMainAndManualWorktreesAreKept(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t)
	fixture.RunShell(t, repoPath, `git worktree add -q ../shop-release; git worktree add -q -b mine .worktrees/mine
			write_file .git/info/exclude .worktrees`)
	for _, checkout := range []string{repoPath, repoPath + "-release", repoPath + "/.worktrees/mine"} {
		fixture.RequireNoError(t, fixture.ShiftMtimes(checkout, fixture.CommitAge))
	}
	assertKept(t, repoPath, repoPath+"-release", CodeManual)
	assertKept(t, repoPath, repoPath+"/.worktrees/mine", CodeManual)
	removedCount := requireApply(t, newTestPlan(t, repoPath, retention.SelectAll()))
	if removedCount != 2 {
		t.Errorf("--include-manual removed %d worktrees, expected 2", removedCount)
	}
	if actual := listKeepCodes(newTestPlan(t, repoPath, retention.SelectAll()), repoPath); !cmp.Equal(actual, []Code{CodeMain}) {
		t.Errorf("the main checkout is kept for %v", actual)
	}
}

func TestMovedWorktreeIsNeverPruned(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, repoPath, `mv .claude/worktrees/w ../moved`)
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	if actual := listKeepCodes(plan, fixture.GetWorktreePath(repoPath, "w")); !cmp.Equal(actual, []Code{CodeMissing}) || requireApply(t, plan) > 0 {
		t.Errorf("reasons are %v", actual)
	}
	fixture.RunShell(t, repoPath, `git worktree repair ../moved; git -C ../moved status`)
}

func TestBaseBranchIsNotComparedWithItself(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `create_test_repository; git clone -q --bare origin.git bare.git; cd bare.git
			git worktree add -q ../main main; git worktree add -q -b idle ../idle`)
	plan := newTestPlan(t, dir+"/bare.git", retention.SelectAll())
	if actual := listKeepCodes(plan, dir+"/main"); !cmp.Equal(actual, []Code{CodeMain, CodeUnpushed}) {
		t.Errorf("the default branch's worktree is kept for %v", actual)
	}
	if requireApply(t, plan) != 1 || restoreWorktree(t, dir+"/bare.git", dir+"/idle").Branch != "idle" {
		t.Error("expected a branch contained in the default branch to be removed and restored")
	}
}

func TestBindMountKeepsWorktree(t *testing.T) {
	fixture.RequireCapabilities(t, "mounts")
	repoPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(repoPath, "w")
	fixture.RunShell(t, worktreePath, `install_dependencies; mkdir node_modules/data; write_file ../../../../data/preserved
			mount --bind ../../../../data node_modules/data`)
	t.Cleanup(func() { fixture.RunShell(t, worktreePath, `umount node_modules/data`) })
	fixture.RequireNoError(t, fixture.ShiftMtimes(worktreePath, fixture.CommitAge))
	assertKept(t, repoPath, worktreePath, CodeNested)
	if requireApply(t, newTestPlan(t, repoPath, retention.Policy{StripAfter: new(time.Duration)})) > 0 {
		t.Error("an artifact that holds a mount was stripped")
	}
}

func TestAgentClaimsKeepWorktree(t *testing.T) {
	writeJobFormat := `write_file ~/.claude/jobs/j1/state.json "{\"cwd\": \"$PWD/apps\", \"state\": \"%s\", \"new\": 1}"`
	writeCodexStatePrefix := `write_file "$(print_admin_dir)/codex-thread.json" '{"version":1,"ownerThreadId":"t1"}'
			write_file ~/.codex/.codex-global-state.json `
	for name, testCase := range map[string]struct {
		setup    string
		expected Code
	}{
		"a job waiting for an answer":    {setup: fmt.Sprintf(writeJobFormat, "blocked"), expected: CodeInUse},
		"a job in a state not yet known": {setup: fmt.Sprintf(writeJobFormat, "unrecognized"), expected: CodeInUse},
		"a pinned job": {
			setup:    fmt.Sprintf(writeJobFormat, "done") + `; write_file ~/.claude/jobs/pins.json '["j1"]'`,
			expected: CodeLocked,
		},
		"a truncated job file": {setup: `write_file ~/.claude/jobs/j1/state.json '{"cw'`, expected: CodeUnknown},
		"a live session": {
			setup:    `write_file ~/.claude/sessions/$PPID.json "{\"pid\": $PPID, \"cwd\": \"$PWD\"}"`,
			expected: CodeInUse,
		},
		"a pinned Codex chat":  {setup: writeCodexStatePrefix + `'{"pinned-thread-ids": ["t1"]}'`, expected: CodeLocked},
		"truncated Codex pins": {setup: writeCodexStatePrefix + `'{"pinned-thread-ids": ["t'`, expected: CodeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			home := fixture.IsolateHome(t)
			repoPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(repoPath, "w")
			fixture.RunShell(t, worktreePath, testCase.setup)
			fixture.RequireNoError(t, fixture.ShiftMtimes(worktreePath, fixture.CommitAge))
			assertKept(t, repoPath, worktreePath, testCase.expected)
			fixture.RunShell(t, home, `rm -rf .claude .codex`)
			fixture.RunShell(t, worktreePath, fmt.Sprintf(writeJobFormat, "done"))
			if requireApply(t, newTestPlan(t, repoPath, retention.Policy{})) != 1 {
				t.Error("a finished job should keep nothing")
			}
		})
	}
}

func TestInheritedVariablesDoNotRedirectGit(t *testing.T) {
	repoPath := fixture.CreateRepository(t, "w", "clean")
	worktreePath := fixture.GetWorktreePath(repoPath, "w")
	fixture.RunShell(t, worktreePath, `write_file a; commit_all; git worktree lock ../clean`)
	fixture.RequireNoError(t, fixture.ShiftMtimes(worktreePath, fixture.CommitAge))
	t.Setenv("GIT_DIR", repoPath+"/.git/worktrees/clean")
	t.Setenv("GIT_INDEX_FILE", repoPath+"/.git/worktrees/clean/index")
	t.Setenv("GIT_WORK_TREE", fixture.GetWorktreePath(repoPath, "clean"))
	assertKept(t, repoPath, worktreePath, CodeUnpushed)
}

func TestZeroEvaluationIsNotRemovable(t *testing.T) {
	t.Parallel()
	if new(Evaluation).IsRemovable() || (&Evaluation{Checks: []Check{{Status: StatusPass}, {}}}).IsRemovable() {
		t.Error("an evaluation with no checks or with StatusUnknown is removable")
	}
}
