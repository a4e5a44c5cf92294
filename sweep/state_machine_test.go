package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/pack"
	"wtjanitor/sweep/retention"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// worktreeState is everything in a worktree that must never be lost.
type worktreeState struct {
	Files map[string]fixture.FileState
	Head  string
	// commits are those that its reflog reaches.
	commits []string
	// submoduleHistory lists the HEAD, the refs and the reflog of each submodule.
	submoduleHistory string
}

func readWorktreeState(t *rapid.T, worktreePath string) worktreeState {
	return worktreeState{
		Files:            fixture.DropMtimes(fixture.SnapshotTree(t, worktreePath, fixture.MatchNames(".git"))),
		Head:             fixture.RunShell(t, worktreePath, `git rev-parse HEAD`),
		commits:          strings.Fields(fixture.RunShell(t, worktreePath, `git log -g --format=%H HEAD`)),
		submoduleHistory: fixture.RunShell(t, worktreePath, printSubmoduleHistoryScript),
	}
}

// userCommands holds scripts that are allowed to fail. N is replaced with a unique number.
var userCommands = map[string]string{
	"edit":                `echo N >>README.md`,
	"draft":               `write_file draft-N`,
	"ignored":             `write_file notes/N; echo N >>.env`,
	"install":             `install_dependencies`,
	"edit dependency":     `echo N >>node_modules/lodash/lib/index.js; touch -r README.md node_modules/lodash/lib/index.js`,
	"add dependency file": `write_file node_modules/.data/N`,
	"commit":              `write_file file-N; commit_all N`,
	"amend":               `write_file file-N; commit_all N; git commit -q --amend -m amended`,
	"push":                `commit_all N; git push -qf origin HEAD:refs/heads/$(basename "$PWD")`,
	"squash":              `commit_all N; squash_merge || run_in_main git reset -q --hard`,
	"rebase":              `run_in_main write_file main-N; run_in_main commit_all; run_in_main push_head; git rebase -q main`,
	"abort":               `git rebase --abort`,
	"stash":               `git stash -qu`,
	"detach":              `git switch -q --detach`,
	"reset":               `git reset -q --hard origin/main`,
	"submodule update":    `git submodule -q update --init --recursive --force`,
	"submodule deinit":    `git submodule -q deinit --all`,
	"submodule ignored":   `test -e lib/.git && write_file lib/N.key`,
	"submodule draft":     `test -e lib/.git && write_file lib/draft-N`,
	"submodule commit":    `test -e lib/.git && cd lib && write_file file-N && commit_all N`,
	"submodule stash":     `test -e lib/.git && git -C lib stash -qu`,
}

// stateMachine is a repository and what the test expects to get back from it.
type stateMachine struct {
	repoPath      string
	worktreePaths []string
	commandCount  int
	// removed and stored map a worktree's path to its state before it was removed, or stripped or packed.
	removed map[string]worktreeState
	stored  map[string]worktreeState
	// stepCounts and removedSubmoduleCount are shared by all runs.
	stepCounts            map[ActionKind]int
	removedSubmoduleCount *int
}

// recoverWorktree restores or unpacks the worktree as needed, and requires every byte to be as before.
func (m *stateMachine) recoverWorktree(t *rapid.T, worktreePath string) {
	expected, isRemoved := m.removed[worktreePath]
	if isRemoved {
		restoreWorktree(t, m.repoPath, worktreePath)
	}
	if stored, isStored := m.stored[worktreePath]; isStored {
		expected = stored
		worktree := fixture.OpenRepository(t, m.repoPath).FindByName(worktreePath)[0]
		result, err := pack.Unpack(context.Background(), worktree, pack.UnpackOptions{}, progress.Discard)
		fixture.RequireNoError(t, err)
		fixture.RequireNoError(t, result.Err())
	} else if !isRemoved {
		return
	}
	actual := readWorktreeState(t, worktreePath)
	if diff := cmp.Diff(expected.Files, actual.Files) + cmp.Diff(expected.Head, actual.Head); diff != "" {
		t.Fatalf("%s (-before +after):\n%s", worktreePath, diff)
	}
	if diff := cmp.Diff(expected.submoduleHistory, actual.submoduleHistory); diff != "" {
		t.Fatalf("submodules of %s (-before +after):\n%s", worktreePath, diff)
	}
	fixture.RunShell(t, worktreePath, `git rev-list --objects --quiet `+strings.Join(expected.commits, " "))
	delete(m.removed, worktreePath)
	delete(m.stored, worktreePath)
}

func (m *stateMachine) runUserCommand(t *rapid.T) {
	worktreePath := rapid.SampledFrom(m.worktreePaths).Draw(t, "worktree")
	m.recoverWorktree(t, worktreePath)
	m.commandCount++
	command := rapid.SampledFrom(slices.Sorted(maps.Keys(userCommands))).Draw(t, "command")
	_ = fixture.NewShellCommand(worktreePath, "set +e; "+strings.ReplaceAll(userCommands[command], "N", fmt.Sprint(m.commandCount))).Run()
}

func (m *stateMachine) runSweep(t *rapid.T, policy retention.Policy) {
	before := map[string]worktreeState{}
	isDirty := map[string]bool{}
	stashes := fixture.RunShell(t, m.repoPath, `git stash list --format=%H`)
	for _, worktreePath := range m.worktreePaths {
		if disk.Exists(worktreePath) {
			before[worktreePath] = readWorktreeState(t, worktreePath)
			isDirty[worktreePath] = fixture.RunShell(t, worktreePath, `git status --porcelain`) != ""
		}
	}
	for _, attempt := range applyPlan(t, newTestPlan(t, m.repoPath, policy)) {
		fixture.RequireNoError(t, attempt.Err)
		m.stepCounts[attempt.Kind]++
		worktreePath := attempt.Worktree.Path
		switch {
		case attempt.Kind != ActionRemove:
			m.stored[worktreePath] = before[worktreePath]
		case isDirty[worktreePath]:
			t.Fatalf("%s was removed with changes", worktreePath)
		default:
			m.removed[worktreePath] = before[worktreePath]
			*m.removedSubmoduleCount += len(attempt.Worktree.Submodules)
		}
		delete(before, worktreePath)
	}
	for worktreePath, expected := range before {
		if !cmp.Equal(expected.Files, readWorktreeState(t, worktreePath).Files) {
			t.Fatalf("%s was kept, but changed", worktreePath)
		}
	}
	if fixture.RunShell(t, m.repoPath, `git stash list --format=%H`) != stashes {
		t.Fatalf("the stashes changed")
	}
}

// forgetUsedRecords deletes the records that nothing needs any more, and collects the store's garbage.
func (m *stateMachine) forgetUsedRecords(t *rapid.T) {
	repo := fixture.OpenRepository(t, m.repoPath)
	lock := fixture.AcquireLock(t, repo)
	defer lock.Release()
	records, errs := record.List(repo.Git.GitDir)
	fixture.RequireNoError(t, errors.Join(errs...))
	for _, saved := range records {
		_, isRemoved := m.removed[string(saved.Path)]
		_, isStored := m.stored[string(saved.Path)]
		if !isRemoved && !isStored {
			fixture.RequireNoError(t, saved.Delete(context.Background(), repo.Git))
		}
	}
	fixture.RequireNoError(t, lock.CollectGarbage(context.Background()))
}

func TestNoCommandSequenceLosesData(t *testing.T) {
	t.Parallel()
	stepCounts := map[ActionKind]int{}
	removedSubmoduleCount := 0
	immediately := new(time.Duration)
	rapid.Check(t, func(t *rapid.T) {
		repoPath := fixture.CreateRepository(t)
		fixture.RunShell(t, repoPath, commitSubmodulesScript+`add_worktrees a b; git -C .claude/worktrees/a submodule -q update --init --recursive`)
		fixture.RunShell(t, repoPath, `for path in .claude/worktrees/*; do (cd $path; install_dependencies); done`)
		m := &stateMachine{
			repoPath:              repoPath,
			worktreePaths:         []string{fixture.GetWorktreePath(repoPath, "a"), fixture.GetWorktreePath(repoPath, "b")},
			removed:               map[string]worktreeState{},
			stored:                map[string]worktreeState{},
			stepCounts:            stepCounts,
			removedSubmoduleCount: &removedSubmoduleCount,
		}
		t.Repeat(map[string]func(*rapid.T){
			// Three entries triple the probability of a user command.
			"work 1": m.runUserCommand,
			"work 2": m.runUserCommand,
			"work 3": m.runUserCommand,
			"prune": func(t *rapid.T) {
				fixture.RunShell(t, repoPath, `for name in a b; do git branch -qD worktree-$name || true; git push -q origin :$name || true; done
					git gc -q --prune=now`)
			},
			"remove or strip": func(t *rapid.T) {
				m.runSweep(t, retention.Policy{OlderThan: immediately, StripAfter: immediately, DeleteBranches: rapid.Bool().Draw(t, "deleteBranches")})
			},
			"pack": func(t *rapid.T) {
				m.runSweep(t, retention.Policy{OlderThan: new(10 * fixture.CommitAge), PackAfter: immediately})
			},
			"forget": m.forgetUsedRecords,
		})
		for _, worktreePath := range m.worktreePaths {
			m.recoverWorktree(t, worktreePath)
		}
	})
	if removedSubmoduleCount == 0 {
		t.Error("no sweep removed a worktree with a submodule, so that was not tested")
	}
	for _, kind := range []ActionKind{ActionRemove, ActionStrip, ActionPack} {
		if stepCounts[kind] == 0 {
			t.Errorf("no sweep had a step of kind %q, so that was not tested", kind)
		}
	}
}
