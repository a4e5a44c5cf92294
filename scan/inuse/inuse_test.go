package inuse_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

// createWorktree creates a linked worktree, runs script in it, and inspects it.
func createWorktree(t *testing.T, script string) *scan.WorktreeSnapshot {
	t.Helper()
	checkout := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, fixture.GetWorktreePath(checkout, "w"), script)
	snapshot := fixture.InspectRepository(t, checkout)
	return snapshot.Get(snapshot.Repo.Worktrees[1])
}

func requireProcessError(t *testing.T, err error, pid int, kind inuse.UseKind) {
	t.Helper()
	processErr, ok := errors.AsType[*inuse.ProcessError](err)
	if !ok || processErr.Use.PID != pid || processErr.Use.Kind != kind {
		t.Fatalf("got %#v, expected a ProcessError with pid %d and kind %d", err, pid, kind)
	}
}

func TestCheckIdleReportsUseKind(t *testing.T) {
	w := createWorktree(t, "true")
	fixture.RequireNoError(t, inuse.Observe(t.Context(), inuse.Explicit).CheckIdle(w))
	for name, testCase := range map[string]struct {
		script   string
		expected inuse.UseKind
	}{
		"working directory": {script: "cd w/apps; wait_for_test_end", expected: inuse.WorkingDirectory},
		"open file":         {script: "exec 3<w/README.md; wait_for_test_end", expected: inuse.OpenFile},
		"argument":          {script: `exec sh -c 'echo ready; read -r _' --project="$PWD/w/apps"`, expected: inuse.Argument},
	} {
		t.Run(name, func(t *testing.T) {
			pid := fixture.StartBackground(t, filepath.Dir(w.Path), testCase.script)
			requireProcessError(t, inuse.Observe(t.Context(), inuse.Explicit).CheckIdle(w), pid, testCase.expected)
		})
	}
}

func TestOwnWorkingDirectoryCountsOnlyIfUnattended(t *testing.T) {
	w := createWorktree(t, "true")
	t.Chdir(w.Path)
	fixture.RequireNoError(t, inuse.Observe(t.Context(), inuse.Explicit).CheckIdle(w))
	requireProcessError(t, inuse.Observe(t.Context(), inuse.Unattended).CheckIdle(w), os.Getpid(), inuse.WorkingDirectory)
}

func TestRecheckDetectsUseOfQuarantinedDirectory(t *testing.T) {
	w := createWorktree(t, "true")
	quarantinedPaths := []string{fixture.CreateTempDir(t) + "/apps"}
	fixture.RequireNoError(t, os.Rename(w.Path+"/apps", quarantinedPaths[0]))
	worktreeTarget := inuse.Target{Worktree: w, Caller: inuse.Explicit}
	dirTarget := inuse.Target{Worktree: w, Dirs: []*disk.Dir{w.Tree.Child("apps")}, Caller: inuse.Explicit}
	fixture.RequireNoError(t, inuse.Recheck(t.Context(), worktreeTarget, quarantinedPaths))

	pid := fixture.StartBackground(t, quarantinedPaths[0], "wait_for_test_end")
	requireProcessError(t, inuse.Recheck(t.Context(), worktreeTarget, quarantinedPaths), pid, inuse.WorkingDirectory)
	requireProcessError(t, inuse.Recheck(t.Context(), dirTarget, quarantinedPaths), pid, inuse.WorkingDirectory)
}

func TestRecheckWithDirsIgnoresRestOfWorktree(t *testing.T) {
	w := createWorktree(t, "true")
	fixture.StartBackground(t, w.Path, "wait_for_test_end")
	target := inuse.Target{Worktree: w, Dirs: []*disk.Dir{w.Tree.Child("apps")}, Caller: inuse.Explicit}
	fixture.RequireNoError(t, inuse.Recheck(t.Context(), target, []string{fixture.CreateTempDir(t)}))
	if err := inuse.Recheck(t.Context(), target, nil); err == nil {
		t.Error("Recheck passed without a quarantined path for the directory")
	}
}

func TestRecheckFailsOnPinOnlyWithRespectPins(t *testing.T) {
	fixture.IsolateHome(t)
	w := createWorktree(t, `write_file ~/.claude/jobs/fix/state.json "{\"cwd\": \"$PWD\", \"state\": \"done\"}"
		write_file ~/.claude/jobs/pins.json '["fix"]'`)
	fixture.RequireNoError(t, inuse.Recheck(t.Context(), inuse.Target{Worktree: w}, nil))
	expected := &inuse.ClaimError{Claim: agent.Claim{Kind: agent.Pinned, Source: agent.ClaudeJob, JobName: "fix"}}
	actual := inuse.Recheck(t.Context(), inuse.Target{Worktree: w, RespectPins: true}, nil)
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestLocks(t *testing.T) {
	ancestorReason := fmt.Sprintf("claude agent w (pid %d)", os.Getppid())
	for name, testCase := range map[string]struct {
		reason    string
		caller    inuse.Caller
		isHonored bool
		expected  error
	}{
		"manual":         {reason: "keep", isHonored: true},
		"exited agent":   {reason: "claude agent w (pid 999999999)"},
		"running agent":  {reason: ancestorReason, isHonored: true, expected: &inuse.LockError{Reason: ancestorReason}},
		"invoking agent": {reason: ancestorReason, caller: inuse.Hook},
	} {
		t.Run(name, func(t *testing.T) {
			w := createWorktree(t, "git worktree lock --reason '"+testCase.reason+"' .")
			snapshot := inuse.Observe(t.Context(), testCase.caller)
			if actual := snapshot.HonorsLock(w); actual != testCase.isHonored {
				t.Errorf("HonorsLock: got %v, expected %v", actual, testCase.isHonored)
			}
			if diff := cmp.Diff(testCase.expected, snapshot.CheckIdle(w)); diff != "" {
				t.Errorf("CheckIdle (-expected +actual):\n%s", diff)
			}
		})
	}
}
