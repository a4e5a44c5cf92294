package backup

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

// createWorktree returns a worktree in which script has run, and where git ignores every new file.
func createWorktree(t *testing.T, script string) string {
	t.Helper()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, mainPath, `echo '*' >>.git/info/exclude`)
	worktreePath := fixture.GetWorktreePath(mainPath, "w")
	fixture.RunShell(t, worktreePath, script)
	return worktreePath
}

// newTestPlan selects every artifact of the worktree.
func newTestPlan(t *testing.T, worktreePath string, options Options) *Plan {
	t.Helper()
	options.Snapshot = fixture.InspectRepository(t, worktreePath)
	worktree := options.Snapshot.Get(options.Snapshot.Repo.FindWorktreeContaining(worktreePath))
	options.Artifacts = worktree.Artifacts
	return NewPlan(worktree, options)
}

func listStoredPaths(plan *Plan) []string {
	var paths []string
	for _, artifact := range plan.Artifacts {
		for file := range artifact.selectStored(artifact.Root.AllFiles()) {
			paths = append(paths, file.Rel(plan.Worktree.Tree))
		}
	}
	slices.Sort(paths)
	return paths
}

// discardArtifacts strips the artifacts of plan. check may be nil.
func discardArtifacts(t *testing.T, plan *Plan, check func([]string) error) removal.Result {
	t.Helper()
	lock := fixture.AcquireLock(t, plan.Worktree.Repo)
	defer lock.Release()
	job, err := plan.NewJob(t.Context(), removal.Job{Items: plan.ListItems(), Check: check})
	fixture.RequireNoError(t, err)
	return Discard(t.Context(), lock, []Job{job}, removal.Options{})[0]
}

// extractArtifacts writes the artifacts of the only record into a new directory, and returns both.
func extractArtifacts(t *testing.T, plan *Plan) (record.Record, string) {
	t.Helper()
	gitDir := plan.Worktree.Repo.Git.GitDir
	records, errs := record.List(gitDir)
	if len(records) != 1 || len(errs) > 0 {
		t.Fatalf("found %d records and errors %v, expected one record", len(records), errs)
	}
	blobs := record.OpenStore(gitDir)
	defer blobs.Close()
	destination := fixture.CreateTempDir(t)
	for _, artifact := range records[0].Artifacts {
		fixture.RequireNoError(t, artifact.Extract(t.Context(), blobs, filepath.Join(destination, string(artifact.Path)), progress.Discard))
	}
	return records[0], destination
}

func assertEqual[T any](t *testing.T, label string, expected, actual T) {
	t.Helper()
	if difference := cmp.Diff(expected, actual); difference != "" {
		t.Errorf("%s (-expected +actual):\n%s", label, difference)
	}
}
