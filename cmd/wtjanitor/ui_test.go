package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
)

// startUI returns once the scan is complete. environment holds NAME=VALUE pairs.
func startUI(t *testing.T, mainPath string, environment ...string) *tmuxPane {
	t.Helper()
	pane := startInTmux(t, 80, 24, append(append([]string{"env"}, environment...), "wtjanitor", "-C", mainPath, "ui")...)
	pane.waitForText("main checkout")
	return pane
}

// filterRows leaves only the matching worktrees, with the cursor on the first.
func (p *tmuxPane) filterRows(filter string) {
	p.t.Helper()
	p.sendKeys("/", filter, "Enter")
	p.waitForText("clear filter")
}

func (p *tmuxPane) confirmPlan(action string) {
	p.t.Helper()
	p.waitForText("Plan: " + action)
	p.sendKeys("y")
}

func (p *tmuxPane) closeResult(action string) {
	p.t.Helper()
	p.waitForText("Result: " + action)
	p.sendKeys("Enter")
	p.waitForText("Restore records")
}

func TestUIRemovesMarkedWorktreesAndRestoresOne(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "task-a", "task-b", "other")
	firstPath := fixture.GetWorktreePath(mainPath, "task-a")
	fixture.RunShell(t, firstPath, "write_file .env secret; install_dependencies")
	expectedFiles := fixture.DropMtimes(fixture.SnapshotTree(t, firstPath, fixture.MatchNames(".git")))
	pane := startUI(t, mainPath)

	pane.filterRows("task")
	pane.sendKeys("Space", "Space")
	pane.waitForText("2 worktrees marked; deleting them frees")
	pane.sendKeys("d")
	pane.waitForText("Plan: remove")
	if !disk.Exists(firstPath) {
		t.Fatal("the worktree was removed before the confirmation")
	}
	pane.confirmPlan("remove")
	pane.closeResult("remove")
	pane.waitForText("Restore records 2")
	for name, expected := range map[string]bool{"task-a": false, "task-b": false, "other": true} {
		if exists := disk.Exists(fixture.GetWorktreePath(mainPath, name)); exists != expected {
			t.Errorf("%s: exists = %v, expected %v", name, exists, expected)
		}
	}

	pane.sendKeys("Tab")
	pane.waitForText("[Restore records 2]")
	pane.filterRows("task-a")
	pane.sendKeys("Enter")
	pane.confirmPlan("restore")
	pane.closeResult("restore")
	pane.sendKeys("q")
	if stdout := pane.waitForExit(exitSuccess); stdout != "" {
		t.Errorf("stdout is %q, expected it to be empty", stdout)
	}
	if diff := cmp.Diff(expectedFiles, fixture.DropMtimes(fixture.SnapshotTree(t, firstPath, fixture.MatchNames(".git")))); diff != "" {
		t.Errorf("restored files differ (-expected +actual):\n%s", diff)
	}
}

func TestUIPacksAndUnpacks(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "task")
	worktreePath := fixture.GetWorktreePath(mainPath, "task")
	fixture.RunShell(t, worktreePath, "install_dependencies; write_file plan.md")
	expectedFiles := fixture.SnapshotTree(t, worktreePath, nil)
	pane := startUI(t, mainPath)

	pane.filterRows("task")
	pane.sendKeys("p")
	pane.confirmPlan("pack")
	pane.closeResult("pack")
	pane.waitForText("packed: node_modules")
	if disk.Exists(filepath.Join(worktreePath, "node_modules/lodash/lib/index.js")) {
		t.Error("node_modules was not packed")
	}
	pane.sendKeys("u")
	pane.confirmPlan("unpack")
	pane.closeResult("unpack")
	pane.sendKeys("q")
	pane.waitForExit(exitSuccess)
	if diff := cmp.Diff(expectedFiles, fixture.SnapshotTree(t, worktreePath, nil)); diff != "" {
		t.Errorf("unpacked files differ (-expected +actual):\n%s", diff)
	}
}

func TestUIKeepsWorktreeThatBecomesDirty(t *testing.T) {
	t.Parallel()
	for name, changesAfterPlan := range map[string]bool{"after marking": false, "after the plan": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "task")
			worktreePath := fixture.GetWorktreePath(mainPath, "task")
			pane := startUI(t, mainPath)
			pane.filterRows("task")
			pane.sendKeys("Space")
			pane.waitForText("1 worktree marked")

			if changesAfterPlan {
				pane.sendKeys("d")
				pane.waitForText("Plan: remove")
				fixture.RunShell(t, worktreePath, "write_file plan.md")
				pane.confirmPlan("remove")
			} else {
				fixture.RunShell(t, worktreePath, "write_file plan.md")
				pane.sendKeys("d")
			}
			pane.closeResult("remove")
			if screen := pane.waitForText("untracked files:"); !regexp.MustCompile(`(?m)^> +task .* refused`).MatchString(screen) {
				t.Errorf("the row shows no refusal:\n%s", screen)
			}
			pane.sendKeys("q")
			pane.waitForExit(exitSuccess)
			if !disk.Exists(filepath.Join(worktreePath, "plan.md")) {
				t.Error("the untracked file is lost")
			}
		})
	}
}

func TestUIDecliningPlanChangesNothing(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "task")
	worktreePath := fixture.GetWorktreePath(mainPath, "task")
	pane := startUI(t, mainPath)
	pane.filterRows("task")
	pane.sendKeys("d")
	pane.waitForText("Plan: remove")
	pane.sendKeys("n")
	pane.waitForText("Restore records 0")
	pane.sendKeys("Enter")
	if stdout := pane.waitForExit(exitSuccess); stdout != worktreePath+"\n" || !disk.Exists(worktreePath) {
		t.Errorf("stdout is %q, expected the path %q, which must exist", stdout, worktreePath)
	}
}

func TestUIRollsBackOnInterrupt(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "task")
	worktreePath := fixture.GetWorktreePath(mainPath, "task")
	fixture.RunShell(t, worktreePath, "write_file .env secret; install_dependencies")
	expectedFiles := fixture.SnapshotTree(t, worktreePath, nil)
	pauseFile := filepath.Join(fixture.CreateTempDir(t), "paused")
	pane := startUI(t, mainPath, "PAUSE_AFTER=quarantined", "PAUSE_FILE="+pauseFile)
	pane.filterRows("task")
	pane.sendKeys("d")
	pane.confirmPlan("remove")
	pane.waitUntil("the quarantine", func() bool { return disk.Exists(pauseFile) })

	pane.sendKeys("C-c")
	pane.waitForText("rolling back")
	fixture.RequireNoError(t, os.Remove(pauseFile))
	pane.waitForExit(exitInterrupted)
	if diff := cmp.Diff(expectedFiles, fixture.SnapshotTree(t, worktreePath, nil)); diff != "" {
		t.Errorf("files differ after the rollback (-expected +actual):\n%s", diff)
	}
}

func TestUIShowsNamesAsTextAtEverySize(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t)
	fixture.RunShell(t, mainPath, `git worktree add --quiet -b wide "$(printf '.claude/worktrees/日本語\033[2J')"
		cd .claude/worktrees/日本語*; write_file page.js; commit_all "$(printf 'subject\033]0;title\007')"`)
	pane := startUI(t, mainPath, "NO_COLOR=1")
	pane.filterRows("wide")
	pane.waitForText(`subject\x1b]0;title`)

	for _, size := range []struct{ columnCount, rowCount int }{{160, 50}, {60, 14}, {80, 24}} {
		pane.resize(size.columnCount, size.rowCount)
		pane.waitUntil("a frame that fills the screen", func() bool {
			lines := strings.Split(strings.TrimSuffix(pane.captureScreen(), "\n"), "\n")
			hasRule := strings.Contains(strings.Join(lines, "\n"), "\n"+strings.Repeat("─", size.columnCount)+"\n")
			return hasRule && strings.Contains(lines[2], "日本語") && strings.HasSuffix(lines[size.rowCount-1], "q quit")
		})
	}
	if styledScreen := pane.runTmux("capture-pane", "-p", "-e"); regexp.MustCompile(`\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]`).MatchString(styledScreen) {
		t.Errorf("the screen has color despite NO_COLOR: %q", styledScreen)
	}
	pane.sendKeys("C-c")
	pane.waitForExit(exitInterrupted)
}

func TestUIRefusesWithoutTerminal(t *testing.T) {
	t.Parallel()
	_, stderr, exitCode := runCommand(t, fixture.CreateRepository(t), "ui")
	if exitCode != exitUsage || !strings.Contains(stderr, "wtjanitor report") {
		t.Errorf("exit code is %d and stderr is %q, expected 2 and a mention of report", exitCode, stderr)
	}
}
