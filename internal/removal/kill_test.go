package removal_test

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
)

// halfCommitted is a step between the commit points of a batch's second and third job.
const halfCommitted = "half committed"

// committedCountByStep tells how many jobs of a batch are committed after each step.
var committedCountByStep = map[string]int{
	"stored": 0, "intent": 0, "locked": 0, "quarantined": 0, "checked": 0, "saved": 0, halfCommitted: 2,
	"committed": groupedJobCount, "published": groupedJobCount, "deleted": groupedJobCount,
}

// TestKilledProcess is the process that killScenario starts.
func TestKilledProcess(t *testing.T) {
	repo := testRepository{t: t, root: os.Getenv("KILL_ROOT")}
	if repo.root == "" {
		t.Skip("only killScenario runs this")
	}
	fixture.InterceptStep(t, os.Getenv("KILL_AFTER"), func() {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	})
	newJob := repo.newRemovalJob
	switch os.Getenv("KILL_SCENARIO") {
	case "create":
		fixture.RequireNoError(t, repo.createWorktree(repo.acquireWorktreeLock("new"), "new"))
		return
	case "pack":
		newJob = repo.newPackJob
	}
	jobs := listJobs(groupedJobCount, newJob)
	jobs[2].BeforeCommit = func() error {
		removal.AfterStep(halfCommitted)
		return nil
	}
	repo.acquireLock().DiscardAll(t.Context(), jobs, removal.Options{})
}

func TestKilledRemovalBatchLosesNothing(t *testing.T) {
	t.Parallel()
	steps := map[string]int{"pinned": 0}
	maps.Copy(steps, committedCountByStep)
	for step, committedCount := range steps {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			repo := createRepository(t, groupedJobCount)
			repo.discardJob(repo.newPackJob("w0"))
			repo.killScenario("remove", step)
			repo.runShell(`git -C main worktree prune`)
			// Without a recovery, only the drafts refer to the stored trees.
			fixture.RequireNoError(t, record.CollectGarbage(t.Context(), repo.getGitDir()))
			repo.collectGarbage()
			repo.requireNoLeftovers()
			records := repo.listRecords()
			requireEqual(t, "record count", committedCount, len(records))
			requireEqual(t, "ref count", committedCount, len(strings.Fields(
				repo.runShell(`git -C main for-each-ref --format='%(refname)' refs/wtjanitor`))))
			for index := range groupedJobCount {
				name := getWorktreeName(index)
				actual := readFiles(repo.getPath(name))
				for _, pack := range repo.findPacks(name) {
					actual += repo.readStoredFiles(pack)
				}
				if i := slices.IndexFunc(records, func(r record.Record) bool { return r.GetWorktreeName() == name }); i >= 0 {
					actual += repo.readStoredFiles(records[i])
				}
				requireEqual(t, "files of "+name, name+"\n"+name+"\n", actual)
			}
		})
	}
}

func TestKilledPackBatchLosesNothing(t *testing.T) {
	t.Parallel()
	for step, committedCount := range committedCountByStep {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			repo := createRepository(t, groupedJobCount)
			repo.killScenario("pack", step)
			repo.acquireWorktreeLock("w0").Release()
			repo.requireNoLeftovers()
			repo.collectGarbage()
			for index := range groupedJobCount {
				name := getWorktreeName(index)
				actual := readFiles(repo.getPath(name))
				for _, pack := range repo.findPacks(name) {
					actual += repo.readStoredFiles(pack)
				}
				requireEqual(t, "files of "+name, name+"\n"+name+"\n", actual)
				requireEqual(t, "stub of "+name, index < committedCount, disk.Exists(repo.getPath(name)+"/deps/stub"))
			}
		})
	}
}

func TestRollbackKeepsFilesWrittenIntoReplacement(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, groupedJobCount)
	repo.killScenario("pack", "quarantined")
	repo.runShell(`echo mine >w1/deps/notes`)
	lock, err := repolock.Acquire(t.Context(), repo.getGitDir(), 0)
	fixture.RequireNoError(t, err)
	lock.Release()
	failed := slices.DeleteFunc(lock.Recoveries, func(r removal.Recovery) bool { return r.Err == nil })
	requireEqual(t, "failed recoveries", 1, len(failed))
	if _, isRollbackError := errors.AsType[*removal.RollbackError](failed[0].Err); !isRollbackError {
		t.Fatalf("error = %v, expected a RollbackError", failed[0].Err)
	}
	requireEqual(t, "the user's file", "mine", repo.runShell(`cat w1/deps/notes; mv w1/deps w1/moved`))
	repo.acquireLock()
	requireEqual(t, "files", "w1\nw1\n", readFiles(repo.getPath("w1")))
}

func TestKilledCreationIsRolledBackOrFinished(t *testing.T) {
	t.Parallel()
	steps := map[string]bool{"intent": false, "registered": false, "prepared": false, "moved": true, "linked": true, "deleted": true}
	for step, isCommitted := range steps {
		for destination, script := range map[string]string{"absent": ":", "empty": "mkdir new"} {
			t.Run(step+" "+destination, func(t *testing.T) {
				t.Parallel()
				repo := createRepository(t, 0)
				repo.runShell(script)
				repo.killScenario("create", step)
				repo.runShell(`git -C main worktree prune; mkdir -p new; echo mine >new/notes`)
				lock := repo.acquireWorktreeLock("new")
				repo.requireNoLeftovers()
				requireEqual(t, "the user's file", "mine", repo.runShell(`cat new/notes; rm new/notes`))
				if !isCommitted {
					requireEqual(t, "branches and files", "", repo.runShell(`git -C main branch --list new; ls -A new`))
					fixture.RequireNoError(t, repo.createWorktree(lock, "new"))
				}
				repo.requireCreated("new")
			})
		}
	}
}
