package view

import (
	"fmt"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/sweep"
)

func TestProcessIsNamedWithoutItsArguments(t *testing.T) {
	fixture.IsolateHome(t)
	repoPath := fixture.CreateRepository(t, "w")
	pid := fixture.StartBackground(t, fixture.GetWorktreePath(repoPath, "w"), `exec sh -c 'echo ready; read -r _' sh --token=hunter2`)
	snapshot := fixture.InspectRepository(t, repoPath)
	worktrees := snapshot.Repo.Worktrees[1:]
	plan, err := sweep.NewRemovalPlan(t.Context(), sweep.NamedRequest{Snapshots: []*scan.Snapshot{snapshot}, Worktrees: worktrees, Caller: inuse.Unattended}, progress.Discard)
	fixture.RequireNoError(t, err)
	detail := newKeepReasonEntries(plan.Kept[0])[0].Detail
	if !strings.Contains(detail, fmt.Sprintf("(pid %d)", pid)) || strings.Contains(detail, "hunter2") {
		t.Errorf("detail is %q, expected pid %d and no argument", detail, pid)
	}
}
