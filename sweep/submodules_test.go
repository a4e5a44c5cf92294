package sweep

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/restore"
	"wtjanitor/sweep/retention"
)

// commitSubmodulesScript runs in the main checkout. It pushes the submodule lib, which has the submodule inner.
const commitSubmodulesScript = `for name in inner lib; do
		git init -q ../$name
		(cd ../$name; write_file code one; write_file src/main; write_file package.json {}; write_file package-lock.json {}
			printf 'node_modules/\n*.key\n' >.gitignore; commit_all)
	done
	(cd ../lib; git submodule -q add ../inner inner; commit_all)
	git submodule -q add --name group/library "$PWD/../lib" lib; commit_all; push_head
	`

// embedSubmoduleScript is a setup that pushes the submodule embedded, whose .git is a directory.
const embedSubmoduleScript = `git clone -q --recurse-submodules "$sources/lib" embedded; git submodule -q add "$sources/lib" embedded
	commit_all; push_head
	`

// printSubmoduleHistoryScript fails if an object that a ref or a reflog reaches is missing.
const printSubmoduleHistoryScript = `git submodule -q foreach --recursive \
	'echo $displaypath; git rev-parse HEAD --symbolic-full-name HEAD; git for-each-ref; git rev-list --objects --all --reflog'`

// createSubmoduleWorktree returns a worktree with lib and lib/inner checked out, in which setup has run.
func createSubmoduleWorktree(t *testing.T, setup string) (repoPath, worktreePath string) {
	t.Helper()
	repoPath = fixture.CreateRepository(t)
	fixture.RunShell(t, repoPath, commitSubmodulesScript+`sources=$PWD/..; add_worktrees w; cd .claude/worktrees/w
		git submodule -q update --init --recursive; `+setup)
	return repoPath, fixture.GetWorktreePath(repoPath, "w")
}

type problemSummary struct {
	Path string
	Kind SubmoduleProblemKind
}

func summarizeProblems(evaluation *Evaluation) []problemSummary {
	var summaries []problemSummary
	for _, check := range evaluation.ListKeepReasons() {
		evidence, _ := check.Evidence.(NestedEvidence)
		for _, problem := range evidence.SubmoduleProblems {
			summaries = append(summaries, problemSummary{Path: problem.Submodule.Path, Kind: problem.Kind})
		}
	}
	return summaries
}

func TestSubmoduleKeepsWorktree(t *testing.T) {
	t.Parallel()
	const branchScript = `git switch -qc work; write_file a; commit_all; git switch -q --detach HEAD~`
	for name, testCase := range map[string]struct {
		setup string
		path  string
		kind  SubmoduleProblemKind
	}{
		"changes":        {setup: `write_file lib/inner/code two`, path: "lib/inner", kind: SubmoduleChanges},
		"hidden changes": {setup: `cd lib; git update-index --assume-unchanged code; write_file code two`, path: "lib", kind: SubmoduleChanges},
		"untracked file": {setup: `write_file lib/inner/plan.md`, path: "lib/inner", kind: SubmoduleUntracked},
		"another pushed commit": {
			setup: `cd lib/inner; write_file a; commit_all; git push -q origin HEAD:refs/heads/next`, path: "lib/inner", kind: SubmoduleHeadMismatch,
		},
		"stash": {setup: `cd lib; write_file code two; git stash -q`, path: "lib", kind: SubmoduleStash},
		"unpushed commit in a pushed gitlink": {
			setup: `(cd lib; write_file a; commit_all); commit_all; push_head`, path: "lib", kind: SubmoduleUnpushedHead,
		},
		"unpushed branch":          {setup: `cd lib/inner; ` + branchScript, path: "lib/inner", kind: SubmoduleUnpushedRef},
		"deinitialized":            {setup: `(cd lib; ` + branchScript + `); git submodule -q deinit lib`, path: "lib", kind: SubmoduleUnpushedRef},
		"removed":                  {setup: `(cd lib; ` + branchScript + `); git rm -q lib; commit_all; push_head`, kind: SubmoduleUnpushedRef},
		"operation":                {setup: `git -C lib bisect start`, path: "lib", kind: SubmoduleOperation},
		"linked worktree":          {setup: `git -C lib worktree add -q --detach "$sources/linked"`, path: "lib", kind: SubmoduleLinkedWorktrees},
		"corrupt index":            {setup: `cd lib/inner; echo x >"$(print_admin_dir)/index"`, path: "lib/inner", kind: SubmoduleUnreadable},
		"git directory of another": {setup: `echo "gitdir: $sources/inner/.git" >lib/inner/.git`, path: "lib/inner", kind: SubmoduleUnreadable},
		"alternates": {
			setup: `cd lib; write_file "$(print_admin_dir)/objects/info/alternates" "$sources/lib/.git/objects"`, path: "lib", kind: SubmoduleExternalStorage,
		},
		"symlinked objects": {
			setup: `cd lib; dir=$(print_admin_dir); mv "$dir/objects" "$sources/objects"; ln -s "$sources/objects" "$dir/objects"`,
			path:  "lib", kind: SubmoduleExternalStorage,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoPath, worktreePath := createSubmoduleWorktree(t, testCase.setup)
			plan := newTestPlan(t, repoPath, retention.SelectAll())
			expected := []problemSummary{{Path: testCase.path, Kind: testCase.kind}}
			if diff := cmp.Diff(expected, summarizeProblems(plan.Repositories[0].Worktrees[1])); diff != "" {
				t.Errorf("problems (-expected +actual):\n%s", diff)
			}
			if requireApply(t, plan) > 0 || !disk.Exists(worktreePath) {
				t.Error("the worktree was removed")
			}
		})
	}
}

func TestRepositoryRelatedToSubmoduleKeepsWorktree(t *testing.T) {
	t.Parallel()
	for setup, expected := range map[string]Code{
		`git init -q lib/node_modules/scratch; cd lib/node_modules/scratch; write_file a; commit_all`:                        CodeNested,
		`write_file "$sources/shop/.git/modules/group/library/objects/info/alternates" "$(cd lib; print_admin_dir)/objects"`: CodeReferenced,
	} {
		repoPath, worktreePath := createSubmoduleWorktree(t, setup)
		actual := listKeepCodes(newTestPlan(t, repoPath, retention.SelectAll()), worktreePath)
		if !cmp.Equal(actual, []Code{expected}) {
			t.Errorf("after %s, the reasons are %v, expected %s", setup, actual, expected)
		}
	}
}

func TestSubmoduleStashKeepsRegistration(t *testing.T) {
	t.Parallel()
	repoPath, _ := createSubmoduleWorktree(t, `(cd lib; write_file code two; git stash -q); rm -rf "$PWD"`)
	repository := newTestPlan(t, repoPath, retention.SelectAll()).Repositories[0]
	evaluation := repository.evaluateRegistration(t.Context(), repository.Worktrees[1])
	if actual := summarizeProblems(evaluation); evaluation.approval != nil || !cmp.Equal(actual, []problemSummary{{Kind: SubmoduleStash}}) {
		t.Errorf("the approval is %v and the problems are %v, expected only a stash", evaluation.approval, actual)
	}
}

func TestSubmoduleChangeAfterPlanningKeepsWorktree(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"edit":       `write_file lib/inner/code two`,
		"new branch": `cd lib/inner; git branch work "$(git commit-tree -m work -p HEAD 'HEAD^{tree}')"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoPath, worktreePath := createSubmoduleWorktree(t, `:`)
			plan := newTestPlan(t, repoPath, retention.SelectAll())
			fixture.RunShell(t, worktreePath, script)
			expected := fixture.RunShell(t, worktreePath, printSubmoduleHistoryScript)
			if attempts := applyPlan(t, plan); len(attempts) != 1 || attempts[0].Committed || attempts[0].Err == nil {
				t.Fatalf("the attempts are %+v, expected one failure", attempts)
			}
			if actual := fixture.RunShell(t, worktreePath, printSubmoduleHistoryScript); actual != expected {
				t.Errorf("the history is %q, expected %q", actual, expected)
			}
		})
	}
}

func TestSubmodulesAreRestoredOffline(t *testing.T) {
	t.Parallel()
	const localStateScript = `for dir in lib lib/inner; do
			(cd $dir; write_file secret.key; install_dependencies; chmod 600 code; write_file a; commit_all; git reset -q --hard HEAD~)
		done; chmod 700 lib`
	for name, testCase := range map[string]struct {
		setup        string
		isMoved      bool
		capabilities []string
	}{
		"same path":    {setup: localStateScript},
		"other path":   {setup: localStateScript, isMoved: true},
		"on a branch":  {setup: `git -C lib switch -qc topic; git -C lib update-index --assume-unchanged code`},
		"sparse":       {setup: `git -C lib/inner sparse-checkout set --cone docs`, isMoved: true},
		"split index":  {setup: `git -C lib update-index --split-index`},
		"embedded":     {setup: embedSubmoduleScript + `write_file embedded/inner/secret.key`, isMoved: true},
		"sparse index": {setup: `git -C lib/inner sparse-checkout set --cone --sparse-index docs`},
		"embedded with a split index": {
			setup: embedSubmoduleScript + `git -C embedded update-index --split-index; git -C embedded/inner update-index --split-index`,
		},
		"embedded with a sparse index": {setup: embedSubmoduleScript + `git -C embedded sparse-checkout set --cone --sparse-index docs`},
		"embedded with a sparse index and a pack": {
			setup: embedSubmoduleScript + `git -C embedded sparse-checkout set --cone --sparse-index docs; git -C embedded repack -qad`,
		},
		"Git LFS": {
			setup: `(cd lib; git lfs install --local --skip-repo; git lfs track '*.bin'; write_large_file a.bin a; commit_all
				git push -q --no-verify origin HEAD:refs/heads/next); commit_all; push_head`,
			isMoved:      true,
			capabilities: []string{"git-lfs"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture.RequireCapabilities(t, testCase.capabilities...)
			repoPath, worktreePath := createSubmoduleWorktree(t, testCase.setup)
			readState := func(path string) []any {
				return []any{
					fixture.DropMtimes(fixture.SnapshotTree(t, path, fixture.MatchNames(".git"))),
					fixture.RunShell(t, path, printSubmoduleHistoryScript),
					fixture.RunShell(t, path, `git status --porcelain; git submodule -q foreach --recursive 'git ls-files -v'`),
				}
			}
			expected := readState(worktreePath)
			if requireApply(t, newTestPlan(t, repoPath, retention.SelectAll())) != 1 || disk.Exists(worktreePath) {
				t.Fatal("the worktree was not removed")
			}
			fixture.RunShell(t, repoPath, `git submodule -q deinit -f --all; rm -rf .git/modules ../lib ../inner; git submodule -q init`)
			request := restore.Request{Name: worktreePath}
			if testCase.isMoved {
				request.Destination = repoPath + "-other/new name"
			}
			repo := fixture.OpenRepository(t, repoPath)
			plan, err := restore.NewPlan(repo, request)
			fixture.RequireNoError(t, err)
			result := plan.Apply(t.Context(), fixture.AcquireLock(t, repo), progress.Discard)
			fixture.RequireNoError(t, result.Err)
			fixture.RequireNoError(t, result.IncompleteErr)
			if diff := cmp.Diff(expected, readState(result.Path)); diff != "" {
				t.Errorf("state (-before +after):\n%s", diff)
			}
			if actual := fixture.RunShell(t, result.Path, `git -C lib/inner rev-parse --show-toplevel`); actual != result.Path+"/lib/inner" {
				t.Errorf("the work tree of lib/inner is %s, expected it in %s", actual, result.Path)
			}
		})
	}
}

func TestDeinitializedSubmoduleIsRestoredOffline(t *testing.T) {
	t.Parallel()
	repoPath, worktreePath := createSubmoduleWorktree(t, `git submodule -q deinit lib`)
	if requireApply(t, newTestPlan(t, repoPath, retention.SelectAll())) != 1 {
		t.Fatal("the worktree was not removed")
	}
	fixture.RunShell(t, repoPath, `rm -rf ../lib ../inner`)
	fixture.RequireNoError(t, restoreWorktree(t, repoPath, worktreePath).IncompleteErr)
	actual := fixture.RunShell(t, worktreePath, `ls -A lib; git submodule -q update --init --recursive; git status --porcelain; cat lib/inner/code`)
	if actual != "one" {
		t.Errorf("the output is %q, expected only the content of lib/inner/code", actual)
	}
}

func TestFailedSubmoduleCheckoutDoesNotWithholdSavedFiles(t *testing.T) {
	t.Parallel()
	repoPath, worktreePath := createSubmoduleWorktree(t, `write_file lib/inner/secret.key; cd lib/inner
		write_file "$(print_admin_dir)/info/attributes" 'code filter=failing'
		git config filter.failing.smudge false; git config filter.failing.clean cat; git config filter.failing.required true`)
	requireApply(t, newTestPlan(t, repoPath, retention.SelectAll()))
	err := restoreWorktree(t, repoPath, worktreePath).IncompleteErr
	if err == nil || !strings.Contains(err.Error(), "submodule lib/inner") || !disk.Exists(worktreePath+"/lib/inner/secret.key") {
		t.Errorf("the error is %v, expected one that names lib/inner, and the saved file in place", err)
	}
}
