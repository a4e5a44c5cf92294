package sparse

import (
	"errors"
	"os"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

// planRemoval runs setup in a new worktree, and plans the removal of apps/api from its cone.
func planRemoval(t *testing.T, setup string) (*Plan, *scan.Worktree) {
	t.Helper()
	repoDir := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, fixture.GetWorktreePath(repoDir, "w"), setup)
	snapshot := fixture.InspectRepository(t, repoDir)
	w := snapshot.Repo.Worktrees[1]
	request, err := NewRequest(t.Context(), w, Remove, []string{"apps/api"}, w.Path)
	fixture.RequireNoError(t, err)
	plan, err := NewPlan(t.Context(), snapshot, request, progress.Discard)
	fixture.RequireNoError(t, err)
	return plan, w
}

func TestRefusalListsTypedBlockers(t *testing.T) {
	t.Parallel()
	plan, _ := planRemoval(t, `cd apps/api; echo edit >>index.js; write_file draft; write_file .env`)
	if plan.HasWork() || len(plan.Refusals) != 1 {
		t.Fatalf("plan: %+v", plan)
	}
	expected := &BlockedError{Blockers: []Blocker{
		{Kind: ChangedFile, Path: "apps/api/index.js"},
		{Kind: UntrackedFile, Path: "apps/api/draft"},
		{Kind: IgnoredFile, Path: "apps/api/.env"},
	}}
	if diff := cmp.Diff(error(expected), plan.Refusals[0].Reason); diff != "" {
		t.Error(diff)
	}
}

func TestApplyRequiresLock(t *testing.T) {
	t.Parallel()
	plan, w := planRemoval(t, `true`)
	result := plan.Apply(t.Context(), repolock.NewSet(), progress.Discard)
	if !errors.Is(result.Attempts[0].Err, removal.ErrNotLocked) || !disk.Exists(w.Path+"/apps/api/index.js") {
		t.Errorf("result without the lock: %+v", result)
	}
	result = plan.Apply(t.Context(), fixture.AcquireLocks(t, w.Repo), progress.Discard)
	if result.Attempts[0].Err != nil || disk.Exists(w.Path+"/apps/api") {
		t.Errorf("result with the lock: %+v", result)
	}
}

func TestFileCreatedAfterPlanningIsKept(t *testing.T) {
	t.Parallel()
	plan, w := planRemoval(t, `true`)
	fixture.RunShell(t, w.Path, `write_file apps/api/.env`)
	result := plan.Apply(t.Context(), fixture.AcquireLocks(t, w.Repo), progress.Discard)
	if !errors.Is(result.Attempts[0].Err, disk.ErrChanged) || !disk.Exists(w.Path+"/apps/api/.env") {
		t.Errorf("result: %+v", result)
	}
}
