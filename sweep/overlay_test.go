package sweep

import (
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/sweep/retention"
)

func TestOverlayPlanHasOnlyPossibleSteps(t *testing.T) {
	fixture.RequireCapabilities(t, "mounts")
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `mkdir merged upper work; (cd merged; create_test_repository old rebuilt; cd shop/.claude/worktrees/old; install_dependencies)
		mv merged lower; mkdir merged`)
	const mount = `mount -t overlay -o "lowerdir=$PWD/lower,upperdir=$PWD/upper,workdir=$PWD/work,redirect_dir=off" overlay merged`
	if err := fixture.NewShellCommand(dir, mount).Run(); err != nil {
		t.Skip("requires overlayfs: ", err)
	}
	t.Cleanup(func() { fixture.RunShell(t, dir, `umount merged`) })
	repoPath := dir + "/merged/shop"
	fixture.RunShell(t, repoPath, `add_worktrees new; cd .claude/worktrees/rebuilt; install_dependencies`)
	policy := retention.SelectAll()
	policy.StripAfter = new(time.Duration)
	if stepCount := requireApply(t, newTestPlan(t, repoPath, policy)); stepCount != 2 {
		t.Errorf("applied %d steps, expected one removal and one strip", stepCount)
	}
	for path, expected := range map[string]bool{"new": false, "old/node_modules": true, "rebuilt": true, "rebuilt/node_modules": false} {
		if exists := disk.Exists(fixture.GetWorktreePath(repoPath, path)); exists != expected {
			t.Errorf("existence of %s is %t, expected %t", path, exists, expected)
		}
	}
}
