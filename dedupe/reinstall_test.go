package dedupe

import (
	"testing"
	"time"

	"wtjanitor/internal/fixture"
)

func TestHardlinkedWorktreeStaysIdleAfterReinstallElsewhere(t *testing.T) {
	t.Parallel()
	repoDir, worktreeDir := createInstalledRepository(t)
	fixture.RunShell(t, worktreeDir, `rm -rf "$(print_admin_dir)/logs"`)
	fixture.RequireNoError(t, fixture.ShiftMtimes(worktreeDir, 60*24*time.Hour))
	before := fixture.InspectRepository(t, repoDir).Worktrees[1]
	if mustApplyPlan(t, buildPlan(t, repoDir, Hardlink)) == 0 {
		t.Fatal("no file was linked")
	}
	fixture.RunShell(t, repoDir, `rm -r node_modules; install_dependencies`)
	after := fixture.InspectRepository(t, repoDir).Worktrees[1]
	if after.LastActive.Sub(before.LastActive).Abs() > time.Minute {
		t.Errorf("LastActive is %v, expected %v", after.LastActive, before.LastActive)
	}
	if edits := after.Artifacts[0].ListEdits(); len(edits) > 0 {
		t.Errorf("%s counts as edited, expected no edits", edits[0].Path())
	}
}
