package repolock_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

func acquireLock(t *testing.T, gitDir string) *repolock.Lock {
	t.Helper()
	lock, err := repolock.Acquire(t.Context(), gitDir, 0)
	fixture.RequireNoError(t, err)
	t.Cleanup(lock.Release)
	return lock
}

// newDiscardJob creates .git and build/{a,b} in a new directory, and returns a job that discards build.
func newDiscardJob(t *testing.T) (gitDir string, job removal.Job) {
	t.Helper()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `write_file .git/HEAD; write_file build/a; write_file build/b`)
	tree, err := disk.WalkTree(t.Context(), dir+"/build")
	fixture.RequireNoError(t, err)
	return dir + "/.git", removal.Job{Items: []removal.Item{{Dir: tree}}, Check: func([]string) error { return nil }}
}

func TestLockIsExclusiveUntilReleased(t *testing.T) {
	gitDir := fixture.CreateTempDir(t)
	lock := acquireLock(t, gitDir)
	if _, err := repolock.Acquire(t.Context(), gitDir, 0); !errors.Is(err, disk.ErrLocked) {
		t.Fatalf("second Acquire returned %v, expected disk.ErrLocked", err)
	}
	lock.Release()
	acquireLock(t, gitDir)
}

func TestUnheldLockRefusesEveryChange(t *testing.T) {
	gitDir, job := newDiscardJob(t)
	tree := job.Items[0].Dir
	released := acquireLock(t, gitDir)
	released.Release()
	for name, lock := range map[string]*repolock.Lock{"nil": nil, "zero": {}, "released": released} {
		_, discardErr := lock.Discard(t.Context(), job)
		_, stagingErr := lock.NewStagingDir(t.Context(), tree.Path())
		for method, err := range map[string]error{
			"Require":            lock.Require(gitDir),
			"Discard":            discardErr,
			"NewStagingDir":      stagingErr,
			"MakeRoom":           lock.MakeRoom(t.Context(), job, []disk.File{tree.FileAt(0)}),
			"RecordLastActivity": lock.RecordLastActivity(gitDir, time.Now()),
		} {
			if !errors.Is(err, removal.ErrNotLocked) {
				t.Errorf("%s lock: %s returned %v, expected ErrNotLocked", name, method, err)
			}
		}
	}
	fixture.RequireNoError(t, disk.Comparison{}.VerifyUnchanged(t.Context(), tree, tree.Path()))
}

func TestLockCoversOnlyItsRepository(t *testing.T) {
	gitDir := fixture.CreateTempDir(t)
	otherGitDir := fixture.CreateTempDir(t)
	lock := acquireLock(t, gitDir)
	locks := repolock.NewSet(lock)
	if found, err := locks.Get(gitDir); found != lock || lock.Require(gitDir) != nil {
		t.Errorf("Get returned %v, %v, expected the held lock", found, err)
	}
	if _, err := locks.Get(otherGitDir); !errors.Is(err, removal.ErrNotLocked) || lock.Require(otherGitDir) == nil {
		t.Errorf("the lock was accepted for another repository; Get returned %v", err)
	}
	locks.Release()
	if _, err := locks.Get(gitDir); !errors.Is(err, removal.ErrNotLocked) {
		t.Errorf("Get after Release returned %v, expected ErrNotLocked", err)
	}
}

func TestAcquireRecoversAnAbandonedStagingDir(t *testing.T) {
	gitDir := fixture.CreateTempDir(t)
	lock := acquireLock(t, gitDir)
	staging, err := lock.NewStagingDir(t.Context(), gitDir)
	fixture.RequireNoError(t, err)
	lock.Release()
	if count := repolock.CountPending(gitDir); count != 1 {
		t.Fatalf("pending count = %d, expected 1", count)
	}
	recoveries := acquireLock(t, gitDir).Recoveries
	if len(recoveries) != 1 || recoveries[0].Err != nil || disk.Exists(staging.Path()) {
		t.Errorf("recoveries = %+v, expected one that deletes %s", recoveries, staging.Path())
	}
}

func TestFailedLogWriteIsKept(t *testing.T) {
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `write_file regular-file`)
	lock := acquireLock(t, dir)
	t.Setenv("XDG_STATE_HOME", dir+"/regular-file")
	lock.Log(auditlog.Entry{Action: "first"})
	t.Setenv("XDG_STATE_HOME", dir+"/state")
	lock.Log(auditlog.Entry{Action: "second"})
	if repolock.NewSet(lock).GetLogError() == nil {
		t.Error("the error of the first write was lost")
	}
	fixture.RunShell(t, dir, `grep -q second state/wtjanitor/log.jsonl`)
}
