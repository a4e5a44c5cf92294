package dedupe

import (
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

func TestHardlinkEstimateEqualsPlan(t *testing.T) {
	t.Parallel()
	if fixture.HasReflinks() {
		t.Skip("requires a filesystem without reflinks")
	}
	repoDir := fixture.CreateRepository(t, "a", "b", "busy")
	// None of the duplicates within a tree, in a cache, in another version or in a worktree in use can be linked.
	fixture.RunShell(t, repoDir, `for dir in . .claude/worktrees/*; do (cd $dir
			write_large_file node_modules/lodash/copy.js lodash; write_large_file node_modules/.cache/data x
			[ "$dir" != . ] || write_file node_modules/left-pad/extra.js
			install_dependencies); done`)
	fixture.StartBackground(t, fixture.GetWorktreePath(repoDir, "busy"), `wait_for_test_end`)
	estimateBytes := func() int64 {
		return EstimateHardlinkBytes([]*scan.Snapshot{fixture.InspectRepository(t, repoDir)}, inuse.Observe(t.Context(), inuse.Explicit))
	}
	plan := buildPlan(t, repoDir, Hardlink)
	if actual := estimateBytes(); actual != plan.PredictedBytes || actual == 0 {
		t.Errorf("got %d bytes, expected %d", actual, plan.PredictedBytes)
	}
	mustApplyPlan(t, plan)
	if actual := estimateBytes(); actual != 0 {
		t.Errorf("got %d bytes after linking, expected 0", actual)
	}
}
