package restore_test

import (
	"errors"
	"os"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/restore"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

// format1Script builds a record without wtjanitor, as docs/record-format.md describes format 1.
// Every later release must restore it, so the record that it writes never changes.
const format1Script = `
cd .claude/worktrees/w
write_file .env secret
record=../../../.git/wtjanitor/records/20270101-aaaaaaaa
mkdir -p $record
tar -cf $record/files.tar .env
(cd "$(print_admin_dir)"; tar -cf - *) >$record/admin.tar
print_checksum() { { sha256sum 2>/dev/null || shasum -a 256; } <"$record/$1" | cut -d ' ' -f 1; }
cat >$record/record.json <<END
{
  "format": 1, "id": "20270101-aaaaaaaa", "time": "2027-01-01T00:00:00Z",
  "path": "$PWD", "branch": "worktree-w", "head": "$(git rev-parse HEAD)", "file_count": 1, "edit_count": 0,
  "rebuilds": [{"artifact": "node_modules", "command": "npm ci", "dir": "."}],
  "sha256": {"files.tar": "$(print_checksum files.tar)", "admin.tar": "$(print_checksum admin.tar)"}
}
END
git update-ref refs/wtjanitor/20270101-aaaaaaaa HEAD
cd ../../..
git worktree remove .claude/worktrees/w
`

// planFormat1Restore plans to restore the worktree that format1Script removes.
func planFormat1Restore(t *testing.T) *restore.Plan {
	t.Helper()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, mainPath, format1Script)
	request := restore.Request{Name: fixture.GetWorktreePath(mainPath, "w")}
	plan, err := restore.NewPlan(fixture.OpenRepository(t, mainPath), request)
	fixture.RequireNoError(t, err)
	return plan
}

func TestFormat1RecordIsRestored(t *testing.T) {
	t.Parallel()
	plan := planFormat1Restore(t)
	result := plan.Apply(t.Context(), fixture.AcquireLock(t, plan.Repo), progress.Discard)
	fixture.RequireNoError(t, result.Err)
	if result.Branch != "worktree-w" {
		t.Errorf("branch = %q, expected worktree-w", result.Branch)
	}
	if output := fixture.RunShell(t, plan.Path, `cat .env; git status --porcelain`); output != "secret" {
		t.Errorf("output = %q, expected the saved file and no changes", output)
	}
}

func TestApplyRequiresTheLock(t *testing.T) {
	t.Parallel()
	plan := planFormat1Restore(t)
	if err := plan.Apply(t.Context(), nil, progress.Discard).Err; !errors.Is(err, removal.ErrNotLocked) || disk.Exists(plan.Path) {
		t.Errorf("restore returned %v, expected ErrNotLocked and no worktree", err)
	}
	forgetPlan, err := restore.NewForgetPlan(t.Context(), plan.Repo, restore.ForgetRequest{})
	fixture.RequireNoError(t, err)
	err = errors.Join(forgetPlan.Apply(t.Context(), nil).Errors...)
	if !errors.Is(err, removal.ErrNotLocked) || !disk.Exists(plan.Record.Dir) {
		t.Errorf("forget returned %v, expected ErrNotLocked and an intact record", err)
	}
}

func TestApplyKeepsADestinationCreatedAfterThePlan(t *testing.T) {
	t.Parallel()
	plan := planFormat1Restore(t)
	fixture.RunShell(t, plan.Repo.Path, `write_file .claude/worktrees/w/new-file`)
	err := plan.Apply(t.Context(), fixture.AcquireLock(t, plan.Repo), progress.Discard).Err
	if _, ok := errors.AsType[*restore.DestinationExistsError](err); !ok || !disk.Exists(plan.Path+"/new-file") {
		t.Errorf("Apply returned %v, expected DestinationExistsError and an intact file", err)
	}
}
