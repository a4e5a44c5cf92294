package sweep

import (
	"testing"

	"golang.org/x/sys/unix"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"
	"wtjanitor/sweep/retention"
)

func TestRestoreKeepsShallowCloneConsistent(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `create_test_repository other; (cd shop/.claude/worktrees/other; write_file a; commit_all
			write_large_file b b; commit_all; push_head)
		git clone -q --depth 1 "file://$PWD/origin.git" shallow; cd shallow; add_worktrees w; cd .claude/worktrees/w
		git fetch -q --depth 1 origin worktree-other; git switch -q --detach FETCH_HEAD; git switch -q worktree-w`)
	repoPath := dir + "/shallow"
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	if backupBytes := plan.Steps[0].GetCommitBytes(); backupBytes == 0 || requireApply(t, plan) != 1 {
		t.Errorf("the plan counts %d bytes for the commit that it saves", backupBytes)
	}
	fixture.RunShell(t, repoPath, `git gc -q --prune=now`)
	restoreWorktree(t, repoPath, fixture.GetWorktreePath(repoPath, "w"))
	fixture.RunShell(t, repoPath, `git -C .claude/worktrees/w show 'HEAD@{1}:b'; git fsck; git gc -q`)
}

// removeLFSWorktree removes a worktree whose commit was pushed without its LFS content, which is then pruned.
func removeLFSWorktree(t *testing.T, extraSetup string) (repoPath, worktreePath string) {
	t.Helper()
	fixture.RequireCapabilities(t, "git-lfs")
	repoPath = fixture.CreateRepository(t, "w")
	worktreePath = fixture.GetWorktreePath(repoPath, "w")
	fixture.RunShell(t, worktreePath, `git lfs install --local --skip-repo; git lfs track '*.bin'; write_large_file a.bin a
			write_large_file copy.bin a; write_large_file apps/api/b.bin b; commit_all; git push -q --no-verify origin HEAD; write_file .env; `+extraSetup)
	requireApply(t, newTestPlan(t, repoPath, retention.SelectAll()))
	fixture.RunShell(t, repoPath, `rm -r .git/lfs/objects`)
	return repoPath, worktreePath
}

func TestLFSContentSurvivesPrune(t *testing.T) {
	t.Parallel()
	repoPath, worktreePath := removeLFSWorktree(t, `:`)
	if records, _ := record.List(fixture.OpenRepository(t, repoPath).Git.GitDir); records[0].AllocatedBytes < 52000 {
		t.Errorf("AllocatedBytes is %d, expected at least 52000", records[0].AllocatedBytes)
	}
	restored := restoreWorktree(t, repoPath, worktreePath)
	if restored.IncompleteErr != nil || fixture.RunShell(t, worktreePath, `tail -n 1 copy.bin`) != "a line 03999" {
		t.Errorf("restored as %+v", restored)
	}
}

func TestLFSContentOutsideConeSurvivesPrune(t *testing.T) {
	t.Parallel()
	repoPath, worktreePath := removeLFSWorktree(t, `git sparse-checkout set --cone apps/web`)
	restoreWorktree(t, repoPath, worktreePath)
	if last := fixture.RunShell(t, worktreePath, `git sparse-checkout disable; tail -n 1 apps/api/b.bin`); last != "b line 03999" {
		t.Errorf("it ends in %q", last)
	}
}

func TestRestoreReportsMissingLFSContent(t *testing.T) {
	t.Parallel()
	repoPath, worktreePath := removeLFSWorktree(t, `:`)
	fixture.RunShell(t, repoPath, `rm -r .git/wtjanitor/records/*/lfs`)
	restored := restoreWorktree(t, repoPath, worktreePath)
	if restored.IncompleteErr == nil || !disk.Exists(worktreePath+"/.env") {
		t.Errorf("restored as %+v", restored)
	}
}

func TestRestoreDetachesFromBranchBeingRebased(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	requireApply(t, newTestPlan(t, repoPath, retention.SelectAll()))
	fixture.RunShell(t, repoPath, `git switch -q worktree-w; GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i HEAD`)
	restored := restoreWorktree(t, repoPath, fixture.GetWorktreePath(repoPath, "w"))
	if restored.Branch != "" || restored.DetachReason == nil {
		t.Errorf("restored as %+v", restored)
	}
}

func TestExtendedAttributesAreRestored(t *testing.T) {
	t.Parallel()
	const name = "user.a=b%3D"
	const value = "one\x00two"
	repoPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(repoPath, "w")
	fixture.RunShell(t, worktreePath, `write_file .env; write_file notes/private/plan`)
	paths := []string{worktreePath + "/.env", worktreePath + "/notes/private"}
	for _, path := range paths {
		if err := unix.Setxattr(path, name, []byte(value), 0); err != nil {
			t.Skip("needs extended attributes: ", err)
		}
	}
	fixture.RunShell(t, worktreePath, `chmod 400 .env; chmod 500 notes/private`)
	requireApply(t, newTestPlan(t, repoPath, retention.SelectAll()))
	restoreWorktree(t, repoPath, worktreePath)
	for _, path := range paths {
		actual := make([]byte, len(value))
		if _, err := unix.Getxattr(path, name, actual); err != nil || string(actual) != value {
			t.Errorf("the attribute of %s is %q: %v", path, actual, err)
		}
	}
}
