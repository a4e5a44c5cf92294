package sweep

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/sweep/retention"
)

func TestRemovedWorktreeIsRestoredUnchanged(t *testing.T) {
	t.Parallel()
	for _, testCase := range removableCases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			fixture.RequireCapabilities(t, testCase.capabilities...)
			repoPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(repoPath, "w")
			fixture.RunShell(t, worktreePath, testCase.setup)
			fixture.RequireNoError(t, fixture.ShiftMtimes(worktreePath, fixture.CommitAge))
			const printGitState = `git rev-parse HEAD; git branch --show-current; git status --porcelain; git log -g --format='%H %gs' HEAD`
			filesBefore := fixture.SnapshotTree(t, worktreePath, isRebuildable)
			gitState := fixture.RunShell(t, worktreePath, printGitState)

			plan := newTestPlan(t, repoPath, retention.Policy{})
			if requireApply(t, plan) != 1 || disk.Exists(worktreePath) || disk.Exists(repoPath+"/.git/worktrees/w") {
				t.Fatalf("it was kept: %v", plan.Kept[len(plan.Kept)-1].ListKeepReasons())
			}
			fixture.RunShell(t, repoPath, `git branch -qD worktree-w; git push -q origin :worktree-w 2>/dev/null || true; git gc -q --prune=now
			git fsck --no-dangling`)
			restoreWorktree(t, repoPath, worktreePath)

			after := fixture.SnapshotTree(t, worktreePath, isRebuildable)
			if diff := cmp.Diff(fixture.DropMtimes(filesBefore), fixture.DropMtimes(after)); diff != "" {
				t.Errorf("files (-before +after):\n%s", diff)
			}
			for path, before := range filesBefore {
				if (strings.HasPrefix(path, "notes") || path == ".env") && after[path].Mtime != before.Mtime {
					t.Errorf("%s lost its mtime", path)
				}
			}
			if diff := cmp.Diff(gitState, fixture.RunShell(t, worktreePath, printGitState)); diff != "" {
				t.Errorf("git state (-before +after):\n%s", diff)
			}
			fixture.RunShell(t, worktreePath, testCase.check)
		})
	}
}

func TestOnlyHeadIsPinned(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	secret := fixture.RunShell(t, fixture.GetWorktreePath(repoPath, "w"), `write_file a secret; commit_all; git rev-parse HEAD
			git reset -q --hard HEAD~`)
	requireApply(t, newTestPlan(t, repoPath, retention.SelectAll()))
	if refs := fixture.RunShell(t, repoPath, `git for-each-ref --contains `+secret); refs != "" {
		t.Errorf("git push --mirror would publish the dropped commit through %s", refs)
	}
	pinned := fixture.RunShell(t, repoPath, `git for-each-ref --format='%(objectname)' refs/wtjanitor`)
	if pinned != fixture.RunShell(t, repoPath, `git rev-parse worktree-w`) {
		t.Errorf("pinned %q", pinned)
	}
	if info, err := os.Stat(repoPath + "/.git/wtjanitor"); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("records are not private: %v, %v", info, err)
	}
}

func TestMirrorPushOmitsContentDroppedBySquash(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(repoPath, "w")
	secret := fixture.RunShell(t, worktreePath, `git checkout -q --detach; write_file key secret; commit_all; git rev-parse HEAD:key
			rm key; write_file a; commit_all; squash_merge; run_in_main git branch -qD worktree-w`)
	history := fixture.RunShell(t, worktreePath, `git log --format=%H`)
	if requireApply(t, newTestPlan(t, repoPath, retention.SelectAll())) != 1 {
		t.Fatal("it was kept")
	}
	if published := fixture.RunShell(t, repoPath, `git push -q --mirror origin
			git -C ../origin.git rev-list --objects --all`); strings.Contains(published, secret) {
		t.Error("the remote has the secret")
	}
	fixture.RunShell(t, repoPath, `git fetch -q --depth 1; git reflog expire --expire=now --all; git gc -q --prune=now`)
	restoreWorktree(t, repoPath, worktreePath)
	if actual := fixture.RunShell(t, worktreePath, `git fsck --no-dangling --no-progress; git status --porcelain
			git log --format=%H`); actual != history {
		t.Errorf("its history is %s, expected %s", actual, history)
	}
}

func TestEmptyCodexParentDirectoryIsRemoved(t *testing.T) {
	home := fixture.IsolateHome(t)
	repoPath := fixture.CreateRepository(t)
	fixture.RunShell(t, repoPath, `git worktree add -q --detach ~/.codex/worktrees/a3f9/shop`)
	if requireApply(t, newTestPlan(t, repoPath, retention.Policy{OlderThan: new(time.Duration)})) != 1 || fixture.RunShell(t, home, `ls .codex/worktrees`) != "" {
		t.Error("the worktree or its directory is still there")
	}
	if restored := restoreWorktree(t, repoPath, home+"/.codex/worktrees/a3f9/shop"); restored.Branch != "" || restored.DetachReason != nil {
		t.Errorf("restored as %+v", restored)
	}
}
