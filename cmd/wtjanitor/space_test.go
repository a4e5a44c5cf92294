package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/units"
	"wtjanitor/internal/view"
)

// These tests measure the filesystem's free space, so none is parallel.

// sweepOutput is the part of sweep's JSON that these tests read.
type sweepOutput struct {
	Remove []struct {
		Path string `json:"path"`
	} `json:"remove"`
	Dedupe struct {
		ChangedFileCount int `json:"files_changed"`
	} `json:"dedupe"`
}

// createLargeRepository returns a repository whose checkouts each contain 24 MiB, of which 20 MiB are identical.
func createLargeRepository(t *testing.T, names ...string) string {
	t.Helper()
	fixture.RequirePrivateFilesystem(t)
	mainPath := fixture.CreateRepository(t, names...)
	checkouts, _ := filepath.Glob(fixture.GetWorktreePath(mainPath, "*"))
	for index, checkout := range append(checkouts, mainPath) {
		fixture.RunShell(t, checkout, `install_dependencies; write_file .env`)
		for i := range 24 {
			seed := [32]byte{byte(i), byte(index * (i / 20))}
			content := make([]byte, 1<<20)
			_, _ = rand.NewChaCha8(seed).Read(content)
			path := fmt.Sprint(checkout, "/node_modules/", []string{"lodash/", "left-pad/"}[i/20], i)
			fixture.RequireNoError(t, os.WriteFile(path, content, 0o666))
		}
		fixture.RequireNoError(t, fixture.ShiftMtimes(checkout, fixture.CommitAge))
	}
	disk.SyncFilesystem(mainPath)
	return mainPath
}

func assertNear(t *testing.T, label string, actual, expected int64) {
	t.Helper()
	const tolerance = 24 << 20 * 3 / 100
	if actual < expected-tolerance || actual > expected+tolerance {
		t.Errorf("%s: %s, expected about %s", label, units.FormatSize(actual), units.FormatSize(expected))
	}
}

func TestPredictionsMatchFreeSpace(t *testing.T) {
	mainPath := createLargeRepository(t, "a", "b", "c", "d", "e")
	assertFreed := func(expected int64, args ...string) {
		t.Helper()
		meter := disk.NewFreeSpaceMeter(mainPath)
		result := runJSON[view.Outcome](t, mainPath, append(args, "--yes")...)
		assertNear(t, args[0]+" predicted", result.PredictedBytes, expected)
		assertNear(t, args[0]+" measured", *result.FreedBytes, expected)
		assertNear(t, args[0]+" really freed", meter.MeasureGain(), expected)
	}
	assertNear(t, "duplicates", runJSON[view.ReportDocument](t, mainPath, "report").Repositories[0].Totals.DuplicateBytes, 100<<20+5*130<<10)
	// The files do not compress, so storing them frees nothing.
	assertFreed(0, "remove", "e")
	assertFreed(24<<20, "restore", "--forget", "e")
	assertFreed(24<<20, "remove", "d", "--discard-artifacts")
	if fixture.HasReflinks() {
		assertFreed(60<<20, "dedupe")
	} else {
		assertFreed(60<<20, "dedupe", "--mode", "hardlink", "--accept-isolation-risk")
	}
	assertFreed(0, "dedupe")
	assertNear(t, "exclusive", runJSON[view.ExplainDocument](t, mainPath, "explain", "c").ExclusiveBytes, 4<<20)
	assertFreed(4<<20, "strip", "c", "--discard-artifacts")
	assertFreed(4<<20, "strip", ".", "--discard-artifacts")
	assertFreed(28<<20, "sweep", "--discard-artifacts")
}

func TestPredictionIncludesSmallFiles(t *testing.T) {
	fixture.RequirePrivateFilesystem(t)
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, fixture.GetWorktreePath(mainPath, "w"), `install_dependencies
		for i in $(seq 1500); do printf '%2000s' $i >node_modules/lodash/$i; done; sync`)
	result := runJSON[view.Outcome](t, mainPath, "remove", "w", "--yes")
	assertNear(t, "predicted", result.PredictedBytes, *result.FreedBytes)
}

func TestMinFreeRemovesLongestIdleFirstAndStopsAtTarget(t *testing.T) {
	mainPath := createLargeRepository(t, "newer", "older", "oldest")
	for name, days := range map[string]int{"newer": 40, "older": 60} {
		fixture.RequireNoError(t, disk.SetMtime(fixture.GetWorktreePath(mainPath, name), time.Now().AddDate(0, 0, -days).UnixNano()))
	}
	space, err := disk.StatFilesystem(mainPath)
	fixture.RequireNoError(t, err)
	result := runJSON[sweepOutput](t, mainPath, "sweep", "--yes", "--discard-artifacts", "--min-free", fmt.Sprint(space.FreeBytes+30<<20, "B"))
	remaining := fixture.RunShell(t, mainPath, `ls .claude/worktrees`)
	if remaining != "newer" || result.Remove[0].Path != fixture.GetWorktreePath(mainPath, "oldest") {
		t.Errorf("left %q after %+v", remaining, result.Remove)
	}
	if fixture.HasReflinks() {
		space, err = disk.StatFilesystem(mainPath)
		fixture.RequireNoError(t, err)
		result = runJSON[sweepOutput](t, mainPath, "sweep", "--yes", "--dedupe", "--min-free", fmt.Sprint(space.FreeBytes+10<<20, "B"))
		if len(result.Remove) > 0 || result.Dedupe.ChangedFileCount == 0 {
			t.Errorf("sharing should have been enough: %+v", result)
		}
	}
}

// fillScript allocates all the free space, in the directory ../filler.
const fillScript = `mkdir -p ../filler; cd ../filler; i=$(ls | wc -l)
	for round in 1 2; do
		for bytes in 256M 16M 1M 64K 4K; do while fallocate -l $bytes $((i += 1)) 2>/dev/null; do :; done; done
		while printf '%2000s' >$((i += 1)); do :; done 2>/dev/null; sync -f .
	done`

func TestSweepFreesSpaceOnFullDisk(t *testing.T) {
	fixture.RequireCapabilities(t, "permissions", "fallocate")
	mainPath := createLargeRepository(t, "clean", "dirty")
	fixture.RunShell(t, mainPath, `cd .claude/worktrees; write_large_file clean/notes/data preserved
		head -c 5000000 /dev/urandom >clean/notes/db; write_file dirty/draft`)
	fixture.RunShell(t, mainPath, fillScript)
	_, stderr, exitCode := runCommand(t, mainPath, "dedupe", "--yes")
	if exitCode != exitSuccess && (exitCode != exitPartial || !strings.Contains(stderr, "no space left")) {
		t.Errorf("dedupe should work or count what it skipped: %v, %s", exitCode, stderr)
	}
	fixture.RunShell(t, mainPath, `rm -r ../filler; for w in .claude/worktrees/*; do head -c 30000000 /dev/urandom >$w/node_modules/own; done`)
	for _, args := range [][]string{{"sweep", "--older-than", "0"}, {"strip", "dirty"}} {
		fixture.RunShell(t, mainPath, fillScript)
		result := runJSON[view.Outcome](t, mainPath, append(args, "--discard-artifacts", "--yes")...)
		if *result.FreedBytes < 20<<20 || fixture.RunShell(t, mainPath, listLeftoversScript) != "" {
			t.Errorf("%v freed %s", args, units.FormatSize(*result.FreedBytes))
		}
	}
	fixture.RunShell(t, mainPath, `wtjanitor restore clean
		cd .claude/worktrees; grep -q preserved clean/notes/data; test -f dirty/draft; test ! -e dirty/node_modules`)
}

func TestCommandsWorkWithLowOpenFileLimit(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, mainPath, `for dir in . .claude/worktrees/*; do (cd $dir; install_dependencies
		for i in $(seq 80); do mkdir -p node_modules/lodash/$i/a; printf '%9000s' >node_modules/lodash/$i/a/x; done); done
		ulimit -n 64; wtjanitor report --exact; wtjanitor dedupe --yes
		wtjanitor dedupe --mode hardlink --accept-isolation-risk --yes; test -n "$(find .claude/worktrees/a -name x -links 3)"
		wtjanitor sweep --older-than 0 --yes; test ! -e .claude/worktrees/a`)
}
