package main

import (
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/view"

	"github.com/google/go-cmp/cmp"
)

func TestRetryCompletesKilledRestore(t *testing.T) {
	t.Parallel()
	for _, step := range []string{
		"intent", "registered", "restore-branch", "restore-checkout", "unpack-extracted", "unpack-published", "prepared", "moved", "linked",
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(mainPath, "w")
			isExcluded := fixture.MatchNames(".git")
			fixture.RunShell(t, worktreePath, `install_dependencies; write_file .env`)
			before := fixture.DropMtimes(fixture.SnapshotTree(t, worktreePath, isExcluded))
			fixture.RunShell(t, mainPath, `wtjanitor remove w --yes; git branch -qD worktree-w
				if KILL_AFTER="`+step+`" wtjanitor restore w; then exit 1; fi`)

			if restored := runJSON[view.RestoreDocument](t, mainPath, "restore", "w"); restored.Branch != "worktree-w" {
				t.Errorf("branch = %q, expected worktree-w", restored.Branch)
			}
			after := fixture.DropMtimes(fixture.SnapshotTree(t, worktreePath, isExcluded))
			if diff := cmp.Diff(before, after) + fixture.RunShell(t, worktreePath, `git status --porcelain`); diff != "" {
				t.Errorf("(-before +after):\n%s", diff)
			}
			assertShellOutput(t, mainPath, `ls -A .claude/worktrees; ls .git/worktrees; `+listLeftoversScript, "w\nw")
		})
	}
}

func TestRestoreAndForgetOnFullFilesystem(t *testing.T) {
	fixture.RequirePrivateFilesystem(t)
	mainPath := fixture.CreateRepository(t, "old", "w")
	// The record that is written last has a pack file to itself, which can be deleted without a rewrite.
	fixture.RunShell(t, mainPath, `for name in w old; do
			(cd .claude/worktrees/$name; install_dependencies; head -c 20000000 /dev/urandom >node_modules/lodash/random)
			wtjanitor remove $name --yes
		done
		cat /dev/zero >../filler || true; sync; cat /dev/zero >>../filler || true`)

	if _, stderr, exitCode := runCommand(t, mainPath, "restore", "w"); exitCode != exitFailure || !strings.Contains(stderr, "is free") {
		t.Errorf("restore exited with %d and printed %q, expected a refusal for lack of space", exitCode, stderr)
	}
	forgotten := runJSON[view.ForgetDocument](t, mainPath, "restore", "--forget", "old", "--yes")
	// The measured gain does not show the blocks that return to ext4's reserve for root.
	storeBytes := runJSON[view.IntegrityDocument](t, mainPath, "restore", "--check").StoreBytes
	if forgotten.PredictedBytes < 19e6 || storeBytes > 21e6 {
		t.Errorf("predicted %d bytes and left %d in the store, expected about 20000000 each", forgotten.PredictedBytes, storeBytes)
	}
	fixture.RunShell(t, mainPath, `rm ../filler; sync; wtjanitor restore --check; wtjanitor restore w`)
}
