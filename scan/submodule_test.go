package scan_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
)

// addSubmoduleScript commits the submodule vendor/lib, which has the submodule inner and ignores build output.
const addSubmoduleScript = `sources=$(run_in_main pwd)/..
	git() { command git -c protocol.file.allow=always "$@"; }
	for name in inner lib; do
		git init -q $sources/$name
		(cd $sources/$name; write_file Cargo.toml; write_file code one; printf 'target/\n*.key\n' >.gitignore; commit_all)
	done
	(cd $sources/lib; git submodule -q add ../inner inner; commit_all)
	git submodule -q add $sources/lib vendor/lib; git submodule -q update --init --recursive; commit_all
	`

// submoduleState is the part of a Submodule that can show work.
type submoduleState struct {
	Path                                  string
	IsDeinitialized, IsEmbedded, IsMoved  bool
	UnpushedCount, StashCount             int
	UnpushedRefs                          []string
	ChangedPaths, UntrackedPaths, Ignored []string
	Operations                            []scan.Operation
}

func listSubmoduleStates(t *testing.T, w *scan.WorktreeSnapshot) []submoduleState {
	t.Helper()
	var states []submoduleState
	for _, s := range w.ListAllSubmodules() {
		fixture.RequireNoError(t, s.Err)
		state := submoduleState{
			Path: s.Path, IsDeinitialized: !s.IsInitialized(), IsEmbedded: s.IsEmbedded, IsMoved: !s.IsAtGitlink(),
			UnpushedCount: s.UnpushedCount, StashCount: len(s.Stashes),
			ChangedPaths: s.ChangedPaths, UntrackedPaths: s.UntrackedPaths, Operations: s.Operations,
		}
		for _, ref := range s.LocalRefs {
			if ref.UnpushedCount > 0 {
				state.UnpushedRefs = append(state.UnpushedRefs, ref.Name)
			}
		}
		for _, file := range s.IgnoredFiles {
			state.Ignored = append(state.Ignored, file.Rel(s.Tree))
		}
		states = append(states, state)
	}
	return states
}

func TestSubmoduleState(t *testing.T) {
	t.Parallel()
	lib := submoduleState{Path: "vendor/lib"}
	inner := submoduleState{Path: "vendor/lib/inner"}
	leftoverInner := submoduleState{IsDeinitialized: true, IsMoved: true}
	for name, test := range map[string]struct {
		script   string
		expected []submoduleState
	}{
		"clean": {expected: []submoduleState{lib, inner}},
		"files in a nested submodule": {
			script: `cd vendor/lib/inner; write_file code two; write_file plan.md; write_file a.key; write_file target/app`,
			expected: []submoduleState{
				lib, {Path: inner.Path, ChangedPaths: []string{"code"}, UntrackedPaths: []string{"plan.md"}, Ignored: []string{"a.key"}},
			},
		},
		"commit, tag and operation": {
			script: `cd vendor/lib; git checkout -q --detach; write_file a; commit_all; git tag -am note v1; git bisect start`,
			expected: []submoduleState{{
				Path: lib.Path, IsMoved: true, UnpushedCount: 1, UnpushedRefs: []string{"refs/tags/v1"},
				Operations: []scan.Operation{{Kind: scan.OperationBisect}},
			}, inner},
		},
		"deinitialized with a branch and a stash": {
			script: `(cd vendor/lib; git checkout -q -b work; write_file a; commit_all; git checkout -q -; write_file code two; git stash -q)
				git submodule -q deinit vendor/lib`,
			expected: []submoduleState{
				{Path: lib.Path, IsDeinitialized: true, StashCount: 1, UnpushedRefs: []string{"refs/heads/work"}}, leftoverInner,
			},
		},
		"removed": {script: `git rm -q vendor/lib; commit_all`, expected: []submoduleState{leftoverInner, leftoverInner}},
		"embedded": {
			script:   `git clone -q $sources/inner embedded; git add embedded 2>/dev/null; write_file embedded/a.key`,
			expected: []submoduleState{{Path: "embedded", IsEmbedded: true, Ignored: []string{"a.key"}}, lib, inner},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, w := inspectLinked(t, addSubmoduleScript+test.script)
			assertEqual(t, "submodules", test.expected, listSubmoduleStates(t, w), cmpopts.EquateEmpty())
			assertEqual(t, "presence of a nested entry", true, len(w.Nested) > 0)
		})
	}
}

func TestSubmoduleArtifactsFollowItsOwnRulesAndIndex(t *testing.T) {
	t.Parallel()
	_, w := inspectLinked(t, addSubmoduleScript+`cd vendor/lib
		write_file target/app; write_file inner/target/app; write_file package.json; write_file node_modules/not-ignored-here`)
	assertEqual(t, "artifacts", []string{"vendor/lib/target", "vendor/lib/inner/target"}, listArtifactPaths(w))
	for _, a := range w.Artifacts {
		fixture.RequireNoError(t, a.FindBlocker())
		assertEqual(t, "submodule of "+a.RelativePath, a.RelativePath, a.Submodule.Path+"/target")
	}
	fixture.RequireNoError(t, w.VerifyUntracked(t.Context(), w.Artifacts))
	fixture.RunShell(t, w.Path, `git -C vendor/lib/inner add -f target/app`)
	tracked, _ := errors.AsType[*scan.TrackedPathError](w.VerifyUntracked(t.Context(), w.Artifacts))
	assertEqual(t, "error", &scan.TrackedPathError{Path: "vendor/lib/inner/target/app"}, tracked)
}

func TestVerifyReadsTheFilesOfSubmodules(t *testing.T) {
	t.Parallel()
	_, w := inspectLinked(t, addSubmoduleScript)
	fixture.RunShell(t, w.Path, `write_file vendor/lib/inner/code two`)
	verified, err := scan.Verify(t.Context(), w)
	fixture.RequireNoError(t, err)
	assertEqual(t, "verified changes", []string{"code"}, verified.GetSnapshot().ListAllSubmodules()[1].ChangedPaths)
	assertEqual(t, "changes in the original", nil, w.ListAllSubmodules()[1].ChangedPaths)
}
