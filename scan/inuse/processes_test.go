package inuse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan/inuse"
)

func TestOneSnapshotRechecksBatch(t *testing.T) {
	checkout := fixture.CreateRepository(t, "a", "a-busy")
	worktrees := fixture.InspectRepository(t, checkout).Worktrees[1:]
	quarantineDir := fixture.CreateTempDir(t)
	pid := fixture.StartBackground(t, worktrees[1].Path, "wait_for_test_end")
	fixture.RunShell(t, checkout, "mv .claude/worktrees/* "+quarantineDir)
	snapshot := inuse.Observe(t.Context(), inuse.Unattended)
	fixture.RequireNoError(t, snapshot.Recheck(inuse.Target{Worktree: worktrees[0]}, []string{quarantineDir + "/a"}))
	err := snapshot.Recheck(inuse.Target{Worktree: worktrees[1]}, []string{quarantineDir + "/a-busy"})
	requireProcessError(t, err, pid, inuse.WorkingDirectory)
}

func TestArgumentThroughSymlinkCounts(t *testing.T) {
	w := createWorktree(t, "true")
	for _, argument := range []string{`"$PWD/current"`, `--project="$PWD/current/apps"`, `"cd $PWD/parent/w && make"`} {
		t.Run(argument, func(t *testing.T) {
			script := fmt.Sprintf(`ln -s %s current; ln -s current/.. parent; exec sh -c 'echo ready; read -r _' %s`, w.Path, argument)
			pid := fixture.StartBackground(t, fixture.CreateTempDir(t), script)
			requireProcessError(t, inuse.Observe(t.Context(), inuse.Explicit).CheckIdle(w), pid, inuse.Argument)
		})
	}
}

func TestUseThroughBindMountCounts(t *testing.T) {
	fixture.RequireCapabilities(t, "mounts")
	w := createWorktree(t, "ln README.md linked")
	for script, expected := range map[string]inuse.UseKind{
		`cd "a b"`:            inuse.WorkingDirectory,
		`exec 3<"a b/linked"`: inuse.OpenFile,
	} {
		t.Run(script, func(t *testing.T) {
			pid := fixture.StartBackground(t, fixture.CreateTempDir(t), `mkdir "a b"; export SOURCE=`+w.Path+`
				exec unshare --mount sh -ec 'mount --bind "$SOURCE" "a b"; `+script+`; echo ready; read -r _'`)
			requireProcessError(t, inuse.Observe(t.Context(), inuse.Explicit).CheckIdle(w), pid, expected)
		})
	}
}

func TestHookIgnoresOnlyDescendantsOfAgent(t *testing.T) {
	home := fixture.IsolateHome(t)
	w := createWorktree(t, "true")
	// This process is the hook, so its parent is the agent and the server is one of the agent's descendants.
	serverPID := fixture.StartBackground(t, w.Path, "wait_for_test_end")
	fixture.RunShell(t, home, fmt.Sprintf(`write_file .claude/sessions/%d.json '{"cwd": "/other"}'`, os.Getppid()))
	fixture.RequireNoError(t, inuse.Observe(t.Context(), inuse.Hook).CheckIdle(w))
	requireProcessError(t, inuse.Observe(t.Context(), inuse.Explicit).CheckIdle(w), serverPID, inuse.WorkingDirectory)

	// The shell exits, so its background job is no longer a descendant of the agent.
	fixture.StartBackground(t, w.Path, `exec 3<&0; (read -r _ <&3) & echo ready`)
	fixture.RunShell(t, filepath.Dir(w.Path), `sleep 0.1`)
	if uses := inuse.Observe(t.Context(), inuse.Hook).ListProcesses(w); len(uses) != 1 || uses[0].PID == serverPID {
		t.Errorf("got %+v, expected only the background job", uses)
	}
}

func TestFsmonitorIsNoUseAndCanBeStopped(t *testing.T) {
	w := createWorktree(t, "true")
	if fixture.NewShellCommand(w.Path, "git fsmonitor--daemon start").Run() != nil {
		t.Skip("requires git with fsmonitor--daemon")
	}
	t.Cleanup(func() { fixture.RunShell(t, w.Path, "git fsmonitor--daemon stop || true") })
	snapshot := inuse.Observe(t.Context(), inuse.Unattended)
	fixture.RequireNoError(t, snapshot.CheckIdle(w))
	if !snapshot.HasFsmonitor(w) {
		t.Error("HasFsmonitor is false while the daemon runs")
	}
	for range 2 {
		fixture.RequireNoError(t, w.Git().StopFsmonitor(t.Context()))
	}
	if inuse.Observe(t.Context(), inuse.Unattended).HasFsmonitor(w) {
		t.Error("HasFsmonitor is true after StopFsmonitor")
	}
}
