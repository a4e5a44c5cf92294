package dedupe

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// writeRandomTrees writes the same files to each checkout and returns their paths.
// A few have one byte changed at an offset that the partial hash does not read.
func writeRandomTrees(t *rapid.T, checkouts []string) []string {
	var paths []string
	for i := range rapid.IntRange(1, 10).Draw(t, "fileCount") {
		dir := rapid.SampledFrom([]string{"lodash", "left-pad/deep/er", ".cache"}).Draw(t, "dir")
		size := rapid.SampledFrom([]int{0, 1, 3000, 4096, 20000, 70001}).Draw(t, "size")
		fillByte := rapid.ByteRange('a', 'b').Draw(t, "fillByte")
		mode := rapid.SampledFrom([]os.FileMode{0o644, 0o755, 0o444}).Draw(t, "mode")
		for _, checkout := range checkouts {
			content := bytes.Repeat([]byte{fillByte}, size)
			if size > 0 && rapid.IntRange(0, 11).Draw(t, "differs") == 7 {
				content[size/4] = '!'
			}
			path := fmt.Sprintf("%s/node_modules/%s/%d.js", checkout, dir, i)
			fixture.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
			fixture.RequireNoError(t, os.WriteFile(path, content, mode))
			paths = append(paths, path)
		}
	}
	return paths
}

// observableState is what sharing and unsharing must not change.
type observableState struct {
	// Packages has each checkout's dependency tree, as a program in that checkout reads it.
	Packages        []map[string]fixture.FileState
	LastActiveTimes []time.Time
}

func readObservableState(t fixture.T, checkouts []string) observableState {
	var state observableState
	for _, checkout := range checkouts {
		files := fixture.SnapshotTree(t, checkout+"/node_modules/", fixture.MatchNames(".cache"))
		state.Packages = append(state.Packages, fixture.DropMtimes(files))
	}
	for _, w := range fixture.InspectRepository(t, checkouts[0]).Worktrees {
		state.LastActiveTimes = append(state.LastActiveTimes, w.LastActive)
	}
	return state
}

func TestSharingPreservesObservableState(t *testing.T) {
	t.Parallel()
	for _, mode := range []Mode{Reflink, cloneOnly, Hardlink, Symlink} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			keepsIsolation := mode == Reflink || mode == cloneOnly
			if keepsIsolation {
				fixture.RequireReflinks(t)
			}
			sharedCount := 0
			rapid.Check(t, func(t *rapid.T) { sharedCount += checkSharing(t, mode, keepsIsolation) })
			if sharedCount == 0 {
				t.Error("no file was shared, so the property was not tested")
			}
		})
	}
}

// checkSharing returns the number of files that it shared.
func checkSharing(t *rapid.T, mode Mode, keepsIsolation bool) int {
	repoDir := fixture.CreateRepository(t, "a", "b")
	checkouts := []string{repoDir, fixture.GetWorktreePath(repoDir, "a"), fixture.GetWorktreePath(repoDir, "b")}
	for _, checkout := range checkouts {
		fixture.RunShell(t, checkout, `install_dependencies`)
	}
	paths := writeRandomTrees(t, checkouts)
	for _, checkout := range checkouts {
		fixture.RequireNoError(t, fixture.ShiftMtimes(checkout, fixture.CommitAge))
	}
	isGitDir := fixture.MatchNames(".git")
	filesBefore := fixture.SnapshotTree(t, repoDir, isGitDir)
	expectedState := readObservableState(t, checkouts)
	assertUnchanged := func(operation string) {
		diff := cmp.Diff(expectedState, readObservableState(t, checkouts))
		gitStatus := fixture.RunShell(t, repoDir, `for dir in . .claude/worktrees/*; do git -C "$dir" status --porcelain; done`)
		if diff != "" || gitStatus != "" {
			t.Fatalf("after %s:\n%s%s", operation, diff, gitStatus)
		}
	}

	sharedCount := mustApplyPlan(t, buildPlan(t, repoDir, mode))
	assertUnchanged("sharing")
	for path, state := range fixture.SnapshotTree(t, repoDir, isGitDir) {
		if (keepsIsolation || state.Mode.IsDir()) && state != filesBefore[path] {
			t.Fatalf("%s changed from %v to %v", path, filesBefore[path], state)
		}
	}
	if second := buildPlan(t, repoDir, mode); second.PredictedBytes != 0 || mustApplyPlan(t, second) != 0 {
		t.Fatalf("a second plan predicts %d bytes, or changes a file", second.PredictedBytes)
	}
	if !keepsIsolation {
		mustApplyPlan(t, buildUnsharePlan(t, repoDir))
		assertUnchanged("unsharing")
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, ".cache") })
	assertIsolated(t, append(paths, checkouts[0]+lodashIndexPath, checkouts[1]+lodashIndexPath))
	return sharedCount
}

// assertIsolated overwrites each file with its own path, and fails if a write changes another file.
func assertIsolated(t *rapid.T, paths []string) {
	for _, path := range paths {
		fixture.RequireNoError(t, os.Chmod(path, 0o644))
		fixture.RequireNoError(t, os.WriteFile(path, []byte(path), 0o644))
	}
	for _, path := range paths {
		if content, _ := os.ReadFile(path); string(content) != path {
			t.Fatalf("a write to %s changed %s", content, path)
		}
	}
}
