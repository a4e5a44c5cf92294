package scan_test

import (
	"errors"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
)

// inspectLinked runs script in a new repository's only linked worktree, and returns its snapshot.
func inspectLinked(t *testing.T, script string) (*scan.Snapshot, *scan.WorktreeSnapshot) {
	t.Helper()
	mainPath := fixture.CreateRepository(t, "task")
	path := fixture.GetWorktreePath(mainPath, "task")
	fixture.RunShell(t, path, script)
	snapshot := fixture.InspectRepository(t, mainPath)
	fixture.RequireNoError(t, errors.Join(snapshot.ListErrors()...))
	return snapshot, snapshot.Get(snapshot.Repo.FindWorktreeContaining(path))
}

func TestTrackedFileWithAnotherSpellingIsNotInAnArtifact(t *testing.T) {
	t.Parallel()
	for key, names := range map[string][2]string{
		"core.ignoreCase":        {"Build", "build"},
		"core.precomposeUnicode": {"caf\u00e9/build", "cafe\u0301/build"},
	} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			_, w := inspectLinked(t, `in_index=`+names[0]+` on_disk=`+names[1]+`
				write_file $in_index/release.sh; commit_all; rm -r ${in_index%/*}
				git config `+key+` true; echo build/ >>.gitignore; git commit -qm ignore .gitignore
				write_file $on_disk/release.sh edited; write_file $on_disk/../build.gradle`)
			assertEqual(t, "artifacts", nil, listArtifactPaths(w))
			assertEqual(t, "changed paths", []string{names[0] + "/release.sh"}, w.ChangedPaths)
		})
	}
}

func TestVerifyUntrackedFoldsCase(t *testing.T) {
	t.Parallel()
	_, w := inspectLinked(t, `git config core.ignoreCase true; install_dependencies`)
	fixture.RunShell(t, w.Path, `git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:README.md),Node_Modules/patched.js`)
	tracked, _ := errors.AsType[*scan.TrackedPathError](w.VerifyUntracked(t.Context(), w.Artifacts))
	assertEqual(t, "error", &scan.TrackedPathError{Path: "Node_Modules/patched.js"}, tracked)
}

func TestOnlyConfiguredLinksToThePrimaryCheckoutAreNotUntracked(t *testing.T) {
	t.Parallel()
	_, w := inspectLinked(t, `main=$(run_in_main pwd)
		write_file $main/.claude/settings.json '{"worktree": {"symlinkDirectories": [".cache/", "elsewhere"]}}'
		mkdir $main/.cache $main/unlisted
		ln -s $main/.cache $main/unlisted .; ln -s $main/apps elsewhere`)
	assertEqual(t, "untracked paths", []string{"elsewhere", "unlisted"}, w.UntrackedPaths)
}
