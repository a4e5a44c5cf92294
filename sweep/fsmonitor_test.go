package sweep

import (
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/sweep/retention"
)

func TestRemovalStopsFsmonitorDaemon(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(repoPath, "w")
	if fixture.NewShellCommand(worktreePath, `git fsmonitor--daemon start`).Run() != nil {
		t.Skip("requires git with fsmonitor--daemon")
	}
	t.Cleanup(func() { _ = fixture.NewShellCommand(worktreePath, `git fsmonitor--daemon stop`).Run() })
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	fixture.RunShell(t, worktreePath, `git fsmonitor--daemon status`)
	if requireApply(t, plan) != 1 || disk.Exists(worktreePath) {
		t.Fatal("the worktree was kept")
	}
	restoreWorktree(t, repoPath, worktreePath)
	if disk.Exists(repoPath + "/.git/worktrees/w/fsmonitor--daemon.ipc") {
		t.Error("the daemon's socket was saved, so the daemon was still running")
	}
}
