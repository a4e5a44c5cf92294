package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
)

func assertShellOutput(t *testing.T, dir, script, expected string) {
	t.Helper()
	if actual := fixture.RunShell(t, dir, script); actual != expected {
		t.Errorf("%s printed %q, expected %q", script, actual, expected)
	}
}

// assertRestores checks that every part of the removal's record is restored.
func (r format1Removal) assertRestores(t *testing.T) {
	t.Helper()
	// Afterwards the record's pack holds the only copy of reflogCommit.
	fixture.RunShell(t, r.mainPath, `git reflog expire --expire=now --all; git gc -q --prune=now
		if git cat-file -e `+r.reflogCommit+`; then exit 1; fi`)
	fixture.RunShell(t, r.mainPath, `wtjanitor restore | grep `+format1ID+`; wtjanitor restore `+format1ID)

	if diff := cmp.Diff(r.savedFiles, snapshotSavedFiles(t, r.worktreePath)); diff != "" {
		t.Errorf("saved files (-expected +actual):\n%s", diff)
	}
	assertShellOutput(t, r.worktreePath, `test notes/plan -ef notes/same-inode; git status --porcelain --branch`, "## worktree-w")
	assertShellOutput(t, r.worktreePath, `git log -g --format=%H | grep -m1 `+r.reflogCommit, r.reflogCommit)
	assertShellOutput(t, r.worktreePath, `git show `+r.reflogCommit+`:experiment`, "experiment")
	assertShellOutput(t, r.worktreePath, `git log -1 --format=%s refs/worktree/bookmark`, "first")
	assertShellOutput(t, r.worktreePath, `install_dependencies; wtjanitor restore w --edits --yes >&2; cat `+editedDependencyPath, "edited")
}

func TestFormat1RecordRestores(t *testing.T) {
	t.Parallel()
	removal := createFormat1Removal(t)
	fixture.RunShell(t, removal.mainPath, format1CommitScript+"\n"+format1FinishScript)
	removal.assertRestores(t)
}

func TestFormat1RemovalRollsBackBeforeCommitPoint(t *testing.T) {
	t.Parallel()
	removal := createFormat1Removal(t)
	fixture.RunShell(t, removal.mainPath, `wtjanitor sweep --yes`)
	if diff := cmp.Diff(removal.tree, fixture.SnapshotTree(t, removal.worktreePath, nil)); diff != "" {
		t.Errorf("worktree (-expected +actual):\n%s", diff)
	}
	assertShellOutput(t, removal.worktreePath, `git status --porcelain --branch`, "## worktree-w")
	assertShellOutput(t, removal.mainPath, `git for-each-ref refs/wtjanitor; `+listLeftoversScript, "")
}

func TestFormat1RemovalFinishesAfterCommitPoint(t *testing.T) {
	t.Parallel()
	removal := createFormat1Removal(t)
	fixture.RunShell(t, removal.mainPath, format1CommitScript+`; wtjanitor sweep --yes`)
	if disk.Exists(removal.worktreePath) {
		t.Fatalf("%s exists after recovery, expected its removal", removal.worktreePath)
	}
	assertShellOutput(t, removal.mainPath, listLeftoversScript, "")
	removal.assertRestores(t)
}

// releasedJobTemplate is schedule.json as commit 6768517 writes it. A value that is not UTF-8 is in base64.
const releasedJobTemplate = `{
  "paths": [
    "${repository}"
  ],
  "flags": [
    "--older-than",
    "7d"
  ],
  "env": [
    "PATH=${path}",
    "HOME=${home}",
    {
      "base64": "${codex_home}"
    },
    "XDG_STATE_HOME=${home}/state"
  ]
}
`

func TestReleasedScheduleFileRuns(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "stale", "recent")
	fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(mainPath, "stale"), 10*24*time.Hour))
	home := fixture.CreateTempDir(t)
	values := map[string]string{
		"repository": mainPath,
		"path":       os.Getenv("PATH"),
		"home":       home,
		"codex_home": base64.StdEncoding.EncodeToString([]byte("CODEX_HOME=" + home + "/\xff")),
	}
	jobPath := filepath.Join(home, "schedule.json")
	jobText := os.Expand(releasedJobTemplate, func(name string) string { return values[name] })
	fixture.RequireNoError(t, os.WriteFile(jobPath, []byte(jobText), 0o600))

	// These are the arguments in the scheduler entries that commit 6768517 installs.
	if _, stderr, exitCode := runCommand(t, home, "schedule", "run", jobPath, "--when-due"); exitCode != exitSuccess {
		t.Fatalf("exit code is %d, expected 0:\n%s", exitCode, stderr)
	}
	assertShellOutput(t, mainPath, `ls .claude/worktrees`, "recent")
	assertShellOutput(t, home, `ls state/wtjanitor/last-run.json`, "state/wtjanitor/last-run.json")
}
