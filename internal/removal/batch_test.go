package removal_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
)

func TestEachJobOfBatchFailsAlone(t *testing.T) {
	repo := createRepository(t, 7)
	jobs := listJobs(7, repo.newRemovalJob)
	errRejected := errors.New("rejected")
	repo.runShell(`echo edited >w0/.env`)
	jobs[2].Check = func([]string) error { return errRejected }
	jobs[3].Save.Pin = strings.Repeat("1", len(jobs[3].Save.Pin))
	// Only the ctime shows this edit, which follows the write to the store.
	jobs[4].IsArtifact = func(*disk.Dir) bool { return true }
	fixture.InterceptStep(t, "stored", func() {
		repo.runShell(`cd w4/deps/lib; cp -p index.js ../../../old; echo W4 >index.js; touch -r ../../../old index.js`)
	})
	checkCount := 0
	options := removal.Options{CheckBatch: func(_ context.Context, quarantined []removal.QuarantinedJob) []error {
		checkCount++
		errs := make([]error, len(quarantined))
		for i, job := range quarantined {
			if job.Index == 1 && readFiles(job.Paths[0]) == "w1\nw1\n" {
				errs[i] = errRejected
			}
		}
		return errs
	}}
	for index, result := range repo.acquireLock().DiscardAll(t.Context(), jobs, options) {
		isKept := index <= 4
		if result.Committed == isKept || (result.Err != nil) != isKept || disk.Exists(repo.getPath(getWorktreeName(index))) != isKept {
			t.Errorf("result %d = %+v, expected kept = %v", index, result, isKept)
		}
	}
	requireEqual(t, "CheckBatch calls", 1, checkCount)
	requireEqual(t, "record count", 2, len(repo.listRecords()))
	requireEqual(t, "ref count", "2", repo.runShell(`git -C main for-each-ref refs/wtjanitor | grep -c .`))
	repo.requireNoLeftovers()
}

func TestWorktreeWithoutDirectoryIsRemovedWithItsPack(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 1)
	repo.discardJob(repo.newPackJob("w0"))
	job := repo.newRemovalJob("w0")
	repo.runShell(`rm -r w0`)
	job.Items = nil
	job.Save = &record.Contents{Record: job.Save.Record}
	repo.discardJob(job)
	requireEqual(t, "stored files", "w0\n", repo.readStoredFiles(repo.listRecords()[0]))
	requireEqual(t, "admin directories", "", repo.runShell(`ls main/.git/worktrees`))
}

func TestMakeRoomUnlinksStoredFileOnlyWithSubstitute(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 1)
	repo.runShell(`cp -R w0/deps main/`)
	job := repo.newRemovalJob("w0")
	source := &job.Save.ArtifactSources[0].Source
	file, _ := source.Root.FileAtPath("lib/index.js")
	lock := repo.acquireLock()
	requireRefused := func() {
		t.Helper()
		if err := lock.MakeRoom(t.Context(), job, []disk.File{file}); !errors.Is(err, removal.ErrNoSubstitute) || !disk.Exists(file.Path()) {
			t.Fatalf("MakeRoom returned %v, expected ErrNoSubstitute", err)
		}
	}
	requireRefused()
	source.Substitutes = map[disk.File]disk.File{file: file}
	requireRefused()
	source.Substitutes[file], _ = repo.walkTree(repo.getPath("main/deps")).FileAtPath("lib/index.js")
	repo.runShell(`touch -t 200001010000 main/deps/lib/index.js`)
	requireRefused()
	source.Substitutes[file], _ = repo.walkTree(repo.getPath("main/deps")).FileAtPath("lib/index.js")
	fixture.RequireNoError(t, lock.MakeRoom(t.Context(), job, []disk.File{file}))
	requireEqual(t, "file exists", false, disk.Exists(file.Path()))
	_, err := lock.Discard(t.Context(), job)
	fixture.RequireNoError(t, err)
	requireEqual(t, "stored files", "w0\nw0\n", repo.readStoredFiles(repo.listRecords()[0]))
}

func TestReplaceDirKeepsChangedOriginal(t *testing.T) {
	repo := createRepository(t, 1)
	staging, err := repo.acquireWorktreeLock("w0").NewStagingDir(t.Context(), repo.getPath("w0"))
	fixture.RequireNoError(t, err)
	stagedPath := staging.NewPath()
	fixture.RequireNoError(t, os.Mkdir(stagedPath, 0o777))
	fixture.InterceptStep(t, "staged", func() { repo.runShell(`test -e w0/deps/late || touch w0/deps/late`) })
	err = staging.ReplaceDir(t.Context(), repo.walkTree(repo.getPath("w0/deps")), stagedPath)
	requireEqual(t, "ErrChanged", true, errors.Is(err, disk.ErrChanged))
	requireEqual(t, "kept files", "late\nlib", repo.runShell(`ls w0/deps`))
	fixture.RequireNoError(t, staging.ReplaceDir(t.Context(), repo.walkTree(repo.getPath("w0/deps")), stagedPath))
	requireEqual(t, "replaced files", "", repo.runShell(`ls w0/deps`))
}

func TestImmutableFileIsReportedOnce(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 2)
	if output, err := exec.Command("chattr", "+i", repo.getPath("w0/.env")).CombinedOutput(); err != nil {
		t.Skipf("chattr +i needs root and a Linux filesystem that supports it: %v: %s", err, output)
	}
	clearFlag := func() { repo.runShell(`find . -name .env -exec chattr -i {} +`) }
	t.Cleanup(clearFlag)
	lock := repo.acquireLock()
	results := lock.DiscardAll(t.Context(), listJobs(2, repo.newRemovalJob), removal.Options{})
	undeletable, isUndeletable := errors.AsType[*removal.UndeletableError](results[0].Err)
	if !isUndeletable || !results[0].Committed || results[1].Err != nil {
		t.Fatalf("results = %+v, expected an UndeletableError for w0 only", results)
	}
	lock.Release()
	requireEqual(t, "pending count", 0, repolock.CountPending(repo.getGitDir()))
	requireEqual(t, "undeletable directories", []string{undeletable.Dir}, repolock.ListUndeletable(repo.getGitDir()))
	repo.acquireWorktreeLock("w0").Release()
	repo.collectGarbage()
	requireEqual(t, "record count", 2, len(repo.listRecords()))
	clearFlag()
	repo.acquireLock()
	repo.requireNoLeftovers()
}

func TestAnotherUsersStateIsLeftAlone(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("chown needs root")
	}
	repo := createRepository(t, 2)
	repo.discardJob(repo.newRemovalJob("w0"))
	repo.runShell(`chown -R 61001 main/.git/wtjanitor`)
	before := fixture.SnapshotTree(t, repo.getGitDir()+"/wtjanitor", nil)
	repo.discardJob(repo.newRemovalJob("w1"))
	repo.collectGarbage()
	records := repo.listRecords()
	requireEqual(t, "record count", 1, len(records))
	requireEqual(t, "stored files", "w1\nw1\n", repo.readStoredFiles(records[0]))
	requireEqual(t, "the other user's state", before, fixture.SnapshotTree(t, repo.getGitDir()+"/wtjanitor", nil))
	requireEqual(t, "files open to other users", "", repo.runShell(`find main/.git/wtjanitor-0 -perm -040 -o -perm -004`))
}

func FuzzRecoveryWithoutQuarantinedItemsDeletesNothing(f *testing.F) {
	f.Add(`{"format": 1, "moves": [{"from": "ROOT/kept", "inode": 1}]}`, true)
	f.Add(`{"format": 1, "moves": [{"from": "ROOT/kept", "replacement": true}]}`, false)
	f.Add(`{"format": 1, "holding": "ROOT/kept"}`, true)
	f.Add(`{"format": 1, "worktree": "ROOT/kept", "creation": {}}`, false)
	f.Add(`{"format": 1, "worktree": "ROOT/kept", "holding": "ROOT/.wtjanitor-id", "creation": {}}`, false)
	f.Add(`{"format": 1, "moves": [{"from": "kept"}], "admin_dir": "ROOT/kept"}`, false)
	f.Add(`{"format": 2, "moves": 7}`, true)
	f.Fuzz(func(t *testing.T, text string, isCommitted bool) {
		root := fixture.CreateTempDir(t)
		operationDir := root + "/.git/wtjanitor/pending/id"
		fixture.RequireNoError(t, errors.Join(
			os.MkdirAll(operationDir+"/held", 0o700),
			os.WriteFile(operationDir+"/intent.json", []byte(strings.ReplaceAll(text, "ROOT", root)), 0o600),
			os.MkdirAll(root+"/kept/subdirectory", 0o700)))
		if isCommitted {
			fixture.RequireNoError(t, os.Mkdir(operationDir+"/committed", 0o700))
		}
		journal, err := removal.OpenJournal(t.Context(), root+"/.git", 0)
		fixture.RequireNoError(t, err)
		defer journal.Close()
		recoveries := journal.Recover(t.Context())
		if len(recoveries) != 1 || !disk.Exists(root+"/kept/subdirectory") || disk.Exists(operationDir) != (recoveries[0].Err != nil) {
			t.Errorf("recoveries = %+v, expected one that keeps %s/kept, and stays pending only if it fails", recoveries, root)
		}
	})
}
