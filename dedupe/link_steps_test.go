package dedupe

import (
	"slices"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
)

func TestLinkStepSkipsOnlyTheWorktreeThatCameIntoUse(t *testing.T) {
	t.Parallel()
	const listLinkedScript = `for w in *; do
		if test -L $w/node_modules || test -n "$(find $w/node_modules -type f -links +1)"; then printf %s $w; fi; done`
	for _, mode := range []Mode{Hardlink, Symlink} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			repoDir := fixture.CreateRepository(t, "a", "b", "c", "d", "e")
			fixture.RunShell(t, repoDir, `install_dependencies; for w in .claude/worktrees/*; do (cd $w; install_dependencies); done`)
			plan := buildPlan(t, repoDir, mode)
			if stepCount := len(plan.listSteps()); stepCount != 1 {
				t.Fatalf("the plan has %d steps, expected 1", stepCount)
			}
			fixture.StartBackground(t, fixture.GetWorktreePath(repoDir, "a"), `wait_for_test_end`)
			result := applyPlan(t, plan)
			if len(result.Skipped) != 1 || result.Skipped[0].Count != 1 {
				t.Errorf("skipped: %+v, expected one worktree", result.Skipped)
			}
			if actual := fixture.RunShell(t, repoDir+"/.claude/worktrees", listLinkedScript); actual != "bcde" {
				t.Errorf("linked worktrees are %q, expected bcde", actual)
			}
		})
	}
}

func TestSymlinkStepKeepsEveryTreeIfTheSourceChanged(t *testing.T) {
	t.Parallel()
	repoDir := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, repoDir, `install_dependencies; for w in .claude/worktrees/*; do (cd $w; install_dependencies); done`)
	plan := buildPlan(t, repoDir, Symlink)
	fixture.RunShell(t, repoDir, `echo edit >>.`+lodashIndexPath)
	result := applyPlan(t, plan)
	if symlinks := fixture.RunShell(t, repoDir, `find .claude -type l`); symlinks != "" || result.FileCount != 0 || len(result.Skipped) == 0 {
		t.Errorf("symlinks: %q; result: %+v", symlinks, result)
	}
}

func TestHardlinkStepsAreBoundedByFileCountAndMount(t *testing.T) {
	t.Parallel()
	tree := &scan.Artifact{Worktree: &scan.WorktreeSnapshot{Worktree: &scan.Worktree{}}}
	newMatch := func(mountID uint64, fileCount int) treeMatch {
		packages := []packageMatch{{destination: installedPackage{key: packageKey{mountID: mountID}}}}
		return treeMatch{source: tree, destination: tree, packages: packages, fileCount: fileCount}
	}
	trees := []treeMatch{newMatch(1, maxHardlinkStepFiles-1), newMatch(2, 1), newMatch(1, 1), newMatch(1, 1), newMatch(1, maxHardlinkStepFiles+1)}
	var treeCounts []int
	for _, step := range splitIntoHardlinkSteps(trees) {
		treeCounts = append(treeCounts, len(step.trees))
	}
	if expected := []int{2, 1, 1, 1}; !slices.Equal(treeCounts, expected) {
		t.Errorf("the steps have %v trees, expected %v", treeCounts, expected)
	}
}
