package sweep

import (
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/sweep/retention"
)

func TestRecordRefReachesNoUnpushedCommit(t *testing.T) {
	t.Parallel()
	const commitAndDropSecret = `write_file key secret; commit_all; git rev-parse HEAD:key; rm key; write_file a; commit_all; `
	const advanceMain = `run_in_main write_file other; run_in_main commit_all; run_in_main push_head; git merge -q --no-edit main; `
	for name, setup := range map[string]string{
		"one fork point":  commitAndDropSecret + `squash_merge`,
		"two fork points": commitAndDropSecret + advanceMain + `squash_merge`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(repoPath, "w")
			secret := fixture.RunShell(t, worktreePath, setup)
			history := fixture.RunShell(t, worktreePath, `git log --format=%H`)
			if requireApply(t, newTestPlan(t, repoPath, retention.SelectAll())) != 1 {
				t.Fatal("the worktree was kept")
			}
			published := fixture.RunShell(t, repoPath, `git branch -qD worktree-w; git push -q --mirror origin
				git -C ../origin.git rev-list --objects --all`)
			if strings.Contains(published, secret) {
				t.Errorf("the remote has the blob %s", secret)
			}
			fixture.RunShell(t, repoPath, `git fetch -q --depth 2; git fetch -q --depth 1; git reflog expire --expire=now --all; git gc -q --prune=now`)
			restoreWorktree(t, repoPath, worktreePath)
			actual := fixture.RunShell(t, worktreePath, `git fsck --no-dangling --no-progress; git status --porcelain; git log --format=%H`)
			if actual != history {
				t.Errorf("the history is %s, expected %s", actual, history)
			}
		})
	}
}
