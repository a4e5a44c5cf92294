package main

import (
	"fmt"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/units"
	"wtjanitor/internal/view"

	"github.com/google/go-cmp/cmp"
)

// These tests measure the filesystem's free space, so none is parallel.

// createCompressibleRepository is createLargeRepository with 30 MiB more of identical, compressible files in each checkout.
func createCompressibleRepository(t *testing.T, names ...string) string {
	t.Helper()
	mainPath := createLargeRepository(t, names...)
	fixture.RunShell(t, mainPath, `for dir in . .claude/worktrees/*; do
		for i in $(seq 10); do yes "line $i" | head -c 3145728 >$dir/node_modules/lodash/text$i; done; done`)
	for _, name := range names {
		fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(mainPath, name), fixture.CommitAge))
	}
	disk.SyncFilesystem(mainPath)
	return mainPath
}

func TestMinFreePacksBeforeItRemoves(t *testing.T) {
	mainPath := createCompressibleRepository(t, "clean", "dirty")
	fixture.RunShell(t, fixture.GetWorktreePath(mainPath, "dirty"), `write_file draft`)
	assertSweep := func(gainBytes int64, expectedExitCode int, expected string) {
		t.Helper()
		space, err := disk.StatFilesystem(mainPath)
		fixture.RequireNoError(t, err)
		_, stderr, exitCode := runCommand(t, mainPath, "sweep", "--yes", "--pack-after", "0", "--min-free", fmt.Sprint(space.FreeBytes+gainBytes, "B"))
		actual := fixture.RunShell(t, mainPath, `cd .claude/worktrees; ls; find . -name text1`)
		if exitCode != expectedExitCode || actual != expected {
			t.Errorf("sweep exited %d and left %q, expected %d and %q\n%s", exitCode, actual, expectedExitCode, expected, stderr)
		}
	}
	// Packing the longest idle worktree meets the target, so it stays although it is removable.
	assertSweep(10<<20, exitSuccess, "clean\ndirty\n./dirty/node_modules/lodash/text1")
	assertSweep(200<<20, exitPartial, "dirty")
}

func TestCommandsStoreSharedDependenciesOnFullDisk(t *testing.T) {
	fixture.RequireCapabilities(t, "permissions", "fallocate")
	for name, testCase := range map[string]struct{ args, undoArgs []string }{
		"pack":          {args: []string{"pack", "w"}, undoArgs: []string{"unpack", "w"}},
		"sweep packs":   {args: []string{"sweep", "--older-than", "9999d", "--pack-after", "0"}, undoArgs: []string{"unpack", "w"}},
		"sweep removes": {args: []string{"sweep", "--older-than", "0"}, undoArgs: []string{"restore", "w"}},
	} {
		t.Run(name, func(t *testing.T) {
			mainPath := createCompressibleRepository(t, "w")
			modulesPath := fixture.GetWorktreePath(mainPath, "w") + "/node_modules"
			expected := fixture.SnapshotTree(t, modulesPath, nil)
			fixture.RunShell(t, mainPath, fillScript)
			result := runJSON[view.Outcome](t, mainPath, append(testCase.args, "--yes")...)
			if result.GetFreedBytes() < 20<<20 {
				t.Errorf("freed %s, expected at least 20 MiB", units.FormatSize(result.GetFreedBytes()))
			}
			fixture.RunShell(t, mainPath, `rm -r ../filler node_modules; sync -f .`)
			runJSON[view.Outcome](t, mainPath, testCase.undoArgs...)
			if diff := cmp.Diff(expected, fixture.SnapshotTree(t, modulesPath, nil)); diff != "" {
				t.Errorf("node_modules (-expected +actual):\n%s", diff)
			}
		})
	}
}
