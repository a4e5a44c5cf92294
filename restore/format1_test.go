package restore_test

import (
	"errors"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/restore"
)

// restoreFormat1Record runs setup in a worktree, saves notes/ in place of .env, and restores that record.
func restoreFormat1Record(t *testing.T, setup string) *restore.Plan {
	t.Helper()
	mainPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(mainPath, "w")
	fixture.RunShell(t, worktreePath, "write_file notes/plan; "+setup)
	fixture.RunShell(t, mainPath, strings.Replace(format1Script, "files.tar .env", "files.tar notes", 1))
	plan, err := restore.NewPlan(fixture.OpenRepository(t, mainPath), restore.Request{Name: worktreePath})
	fixture.RequireNoError(t, err)
	result := plan.Apply(t.Context(), fixture.AcquireLock(t, plan.Repo), progress.Discard)
	fixture.RequireNoError(t, errors.Join(result.Err, result.IncompleteErr))
	return plan
}

func assertOutput(t *testing.T, dir, script, expected string) {
	t.Helper()
	if actual := fixture.RunShell(t, dir, script); actual != expected {
		t.Errorf("%s printed %q, expected %q", script, actual, expected)
	}
}

func TestFormat1IndexFlagsAreRestored(t *testing.T) {
	t.Parallel()
	plan := restoreFormat1Record(t, `git update-index --skip-worktree README.md; git update-index --assume-unchanged package.json`)
	assertOutput(t, plan.Path, `git ls-files -v | grep -v ^H`, "S README.md\nh package.json")
}

func TestFormat1LFSContentIsRestoredUnderSkipSmudge(t *testing.T) {
	t.Parallel()
	fixture.RequireCapabilities(t, "git-lfs")
	plan := restoreFormat1Record(t, `git lfs install --local --skip-smudge --skip-repo; git lfs track '*.bin'; write_large_file a.bin a; commit_all`)
	assertOutput(t, plan.Path, `tail -n 1 a.bin; git status --porcelain`, "a line 03999")
}

func TestFormat1NestedEntriesAreRestored(t *testing.T) {
	t.Parallel()
	plan := restoreFormat1Record(t, `write_file notes/a/b/c/file deep; write_file notes/ab/file sibling
		ln notes/a/b/c/file notes/ab/hardlink; ln -s ../ab/file notes/a/symlink; chmod 750 notes/a/b`)
	assertOutput(t, plan.Path, `cat notes/ab/hardlink notes/a/symlink; ls -ld notes/a/b | cut -c 1-10`, "deep\nsibling\ndrwxr-x---")
}

func TestFormat1RecordIsCheckedAndExported(t *testing.T) {
	t.Parallel()
	plan := planFormat1Restore(t)
	export, err := restore.NewExportPlan(plan.Repo, "w", plan.Repo.Path+"/../w.tar")
	fixture.RequireNoError(t, err)
	fixture.RequireNoError(t, export.Apply(t.Context(), progress.Discard).Err)
	assertOutput(t, plan.Repo.Path, `tar -xOf ../w.tar worktree/.env; tar -xOf ../w.tar admin/commondir`, "secret\n../..")

	fixture.RunShell(t, plan.Record.Dir, `echo junk >>files.tar`)
	checked, err := restore.Check(t.Context(), plan.Repo, progress.Discard)
	fixture.RequireNoError(t, err)
	if len(checked.DamagedRecords) != 1 {
		t.Errorf("DamagedRecords = %v, expected one", checked.DamagedRecords)
	}
	err = plan.Apply(t.Context(), fixture.AcquireLock(t, plan.Repo), progress.Discard).Err
	if _, ok := errors.AsType[*record.ChecksumError](err); !ok {
		t.Errorf("Apply returned %v, expected a ChecksumError", err)
	}
	assertOutput(t, plan.Repo.Path, `ls -A .claude/worktrees; git worktree list | sed 1d`, "")
}
