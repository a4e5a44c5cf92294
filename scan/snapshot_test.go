package scan_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
)

// createPopulatedRepository returns a repository whose worktrees a and b have
// artifacts, changes, untracked files and cross-references.
func createPopulatedRepository(t *testing.T) *scan.Repository {
	t.Helper()
	mainPath := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, mainPath, `cd .claude/worktrees
		for name in a b; do
			(cd "$name"; install_dependencies; write_file draft; write_file debug.log; write_file README.md)
		done
		ln -s ../a/apps b/link
		git config core.hooksPath "$PWD/a/hooks"`)
	return fixture.OpenRepository(t, mainPath)
}

func inspectScope(t *testing.T, repo *scan.Repository, scope scan.Scope) *scan.Snapshot {
	t.Helper()
	snapshot, err := scan.Inspect(t.Context(), repo, scope, progress.Discard)
	fixture.RequireNoError(t, err)
	return snapshot
}

// dumpSnapshot serializes the observable state of snapshot, including the flags of every entry.
func dumpSnapshot(snapshot *scan.Snapshot) []string {
	lines := []string{fmt.Sprint(snapshot.ListErrors())}
	for _, w := range snapshot.Repo.Worktrees {
		lines = append(lines, fmt.Sprint(snapshot.GetHistory(w), snapshot.ListReferencesInto(w), snapshot.ListReferencesFrom(w)))
	}
	for _, w := range snapshot.Worktrees {
		lines = append(lines, fmt.Sprint(w.Path, w.IsComplete, w.LastActive, w.ChangedPaths, w.UntrackedPaths, w.Operations, len(w.Nested)))
	}
	for _, part := range snapshot.ListParts() {
		for dir := range part.Dirs() {
			lines = append(lines, fmt.Sprint(part.Root.Path(), " ", dir.Path(), " ", dir.Flags))
			for file := range dir.Files() {
				lines = append(lines, fmt.Sprint(file.Path(), " ", file.Flags))
			}
		}
	}
	return lines
}

func TestInspectAndVerifyWriteNothingToDisk(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, mainPath, `install_dependencies; mkfifo notes.log; ln -s loop loop
		git config core.fsmonitor 'touch ran'; git config core.untrackedCache true
		cd .claude/worktrees/w
		install_dependencies; touch README.md; write_file a; git -c core.fsmonitor= add a`)
	before := fixture.SnapshotTree(t, mainPath, nil)
	snapshot := fixture.InspectRepository(t, mainPath)
	_, err := usage.Measure(t.Context(), snapshot.ListParts(), usage.Exact, progress.Discard)
	fixture.RequireNoError(t, err)
	_, err = scan.Verify(t.Context(), snapshot.Worktrees[1])
	fixture.RequireNoError(t, err)
	fixture.RequireNoError(t, errors.Join(snapshot.ListErrors()...))
	assertEqual(t, "files", before, fixture.SnapshotTree(t, mainPath, nil))
}

func TestInspectIsRepeatable(t *testing.T) {
	t.Parallel()
	repo := createPopulatedRepository(t)
	first := inspectScope(t, repo, scan.Scope{})
	expected := dumpSnapshot(first)
	second := inspectScope(t, repo, scan.Scope{})
	assertEqual(t, "second snapshot", expected, dumpSnapshot(second))
	assertEqual(t, "first snapshot", expected, dumpSnapshot(first))
	assertEqual(t, "untracked paths", []string{"draft"}, second.Worktrees[1].UntrackedPaths)
}

func TestExtendSharesWorktreesAndPreservesOriginal(t *testing.T) {
	t.Parallel()
	repo := createPopulatedRepository(t)
	last := repo.Worktrees[2]
	partial := inspectScope(t, repo, scan.Scope{Only: []*scan.Worktree{last}})
	assertEqual(t, "walked worktree count", 1, len(partial.Worktrees))
	before := dumpSnapshot(partial)

	extended, err := partial.Extend(t.Context(), progress.Discard, repo.Worktrees...)
	fixture.RequireNoError(t, err)
	assertEqual(t, "original snapshot", before, dumpSnapshot(partial))
	assertEqual(t, "extended snapshot", dumpSnapshot(inspectScope(t, repo, scan.Scope{})), dumpSnapshot(extended))
	if extended.Get(last) != partial.Get(last) {
		t.Errorf("Extend walked %s again", last.Path)
	}
}

func TestVerifyDetectsChangesWithoutModifyingSnapshot(t *testing.T) {
	t.Parallel()
	snapshot := inspectScope(t, createPopulatedRepository(t), scan.Scope{})
	w := snapshot.Worktrees[1]
	before := dumpSnapshot(snapshot)
	// The snapshot still has the old timestamps, so only reading index.js detects its change.
	fixture.RunShell(t, w.Path, `write_file apps/web/index.js '// APPS/WEB'; git add -f debug.log node_modules/lodash/package.json`)

	verified, err := scan.Verify(t.Context(), w)
	fixture.RequireNoError(t, err)
	expected := []string{"README.md", "apps/web/index.js", "debug.log", "node_modules/lodash/package.json"}
	assertEqual(t, "changed paths", expected, verified.ListChangedPaths())
	assertEqual(t, "changed paths of the verified snapshot", expected, verified.GetSnapshot().ChangedPaths)
	assertEqual(t, "original snapshot", before, dumpSnapshot(snapshot))

	tracked, _ := errors.AsType[*scan.TrackedPathError](w.VerifyUntracked(t.Context(), w.Artifacts))
	assertEqual(t, "VerifyUntracked", &scan.TrackedPathError{Path: "node_modules/lodash/package.json"}, tracked)
}

func TestVerifyRejectsIncompleteSnapshot(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, mainPath, `write_file .git/worktrees/w/index corrupt`)
	for _, w := range []*scan.WorktreeSnapshot{nil, fixture.InspectRepository(t, mainPath).Worktrees[1]} {
		if _, err := scan.Verify(t.Context(), w); !errors.Is(err, scan.ErrIncomplete) {
			t.Errorf("expected ErrIncomplete, got %v", err)
		}
	}
}

func TestSplitPartsPartitionsWithoutModifyingSnapshot(t *testing.T) {
	t.Parallel()
	snapshot := inspectScope(t, createPopulatedRepository(t), scan.Scope{})
	w := snapshot.Worktrees[1]
	before := dumpSnapshot(snapshot)
	listDirs := func(parts scan.Parts) []string {
		var paths []string
		for _, part := range parts {
			for dir := range part.Dirs() {
				paths = append(paths, dir.Rel(w.Tree))
			}
		}
		slices.Sort(paths)
		return paths
	}

	split, remaining := w.SplitParts([]*disk.Dir{w.Tree.Child("apps")})
	assertEqual(t, "split directories", []string{"apps", "apps/api", "apps/web"}, listDirs(split))
	assertEqual(t, "all directories", listDirs(w.ListParts()), listDirs(slices.Concat(split, remaining)))
	assertEqual(t, "snapshot", before, dumpSnapshot(snapshot))
}
