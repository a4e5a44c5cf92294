package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/view"

	"github.com/google/go-cmp/cmp"
)

const listLeftoversScript = `ls .git/wtjanitor/pending .git/worktrees/*/*lock* 2>/dev/null || true`

func TestKillAfterEachRemovalStepLosesNoData(t *testing.T) {
	t.Parallel()
	for step, committed := range map[string]bool{
		"intent": false, "locked": false, "quarantined": false, "checked": false, "pinned": false, "saved": false,
		"committed": true, "published": true, "deleted": true,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "w")
			worktreePath := fixture.GetWorktreePath(mainPath, "w")
			isExcluded := fixture.MatchNames(".git", "node_modules")
			fixture.RunShell(t, worktreePath, `install_dependencies; write_file .env; write_file notes/plan`)
			before := fixture.DropMtimes(fixture.SnapshotTree(t, worktreePath, isExcluded))
			fixture.RunShell(t, mainPath, `! KILL_AFTER="`+step+`" wtjanitor remove w --yes; git worktree prune; git gc -q --prune=now`)
			if report := runJSON[view.ReportDocument](t, mainPath, "report"); report.Repositories[0].GitDir.PendingOperationCount != 1 {
				t.Error("the report does not say that an operation is pending")
			}

			runJSON[view.Outcome](t, mainPath, "sweep", "--yes")
			if remaining := fixture.RunShell(t, mainPath, listLeftoversScript); remaining != "" || disk.Exists(worktreePath) == committed {
				t.Fatalf("leftover files: %s; the worktree exists: %v", remaining, disk.Exists(worktreePath))
			}
			if committed {
				runJSON[view.Header](t, mainPath, "restore", "w")
			}
			after := fixture.DropMtimes(fixture.SnapshotTree(t, worktreePath, isExcluded))
			if diff := cmp.Diff(before, after) + fixture.RunShell(t, worktreePath, `git status --porcelain`); diff != "" {
				t.Errorf("(-before +after):\n%s", diff)
			}
		})
	}
}

func TestKillNeverLeavesPartialTree(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"strip w --yes", "sparse remove -w w apps/web --yes"} {
		for step, expected := range map[string]string{"quarantined": "2", "saved": "2", "committed": "0"} {
			mainPath := fixture.CreateRepository(t, "w")
			fixture.RunShell(t, mainPath, `(cd .claude/worktrees/w; install_dependencies; mv node_modules apps/web/)
				! KILL_AFTER="`+step+`" wtjanitor `+command+`; wtjanitor sweep --yes`)
			if actual := fixture.RunShell(t, mainPath, `find .claude -path '*/lib/index.js' | wc -l; `+listLeftoversScript); actual != expected {
				t.Errorf("%s, killed after %q, leaves %s package files", command, step, actual)
			}
		}
	}
}

// runAndKill runs wtjanitor and kills it after delay. It returns once its git
// subprocesses have exited too, since the next run would find them using the worktree.
func runAndKill(t *testing.T, delay time.Duration, dir string, args []string) {
	t.Helper()
	exitPipe, inherited, err := os.Pipe()
	fixture.RequireNoError(t, err)
	defer exitPipe.Close()
	command := exec.Command("wtjanitor", args...)
	command.Dir = dir
	command.ExtraFiles = []*os.File{inherited}
	fixture.RequireNoError(t, errors.Join(command.Start(), inherited.Close()))
	time.Sleep(delay)
	_ = command.Process.Kill() // it may have ended by itself
	_ = command.Wait()
	_, err = io.ReadAll(exitPipe)
	fixture.RequireNoError(t, err)
}

func TestRandomKillDuringDedupeLeavesTreesIntact(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"reflink", "hardlink", "symlink"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			if mode == "reflink" {
				fixture.RequireReflinks(t)
			}
			mainPath := fixture.CreateRepository(t, "w")
			modules := fixture.GetWorktreePath(mainPath, "w") + "/node_modules/"
			fixture.RunShell(t, mainPath, `for dir in . .claude/worktrees/w; do (cd $dir; install_dependencies
				for i in $(seq 300); do printf "%5000s" $i >node_modules/lodash/$i; done); done`)
			before := fixture.DropMtimes(fixture.SnapshotTree(t, modules, nil))
			commands := [][]string{{"dedupe", "--mode", mode, "--yes", "--accept-isolation-risk"}, {"unshare", "w", "--yes"}}
			// The kills are spread over the time that a run takes on this machine.
			start := time.Now()
			runJSON[view.Outcome](t, mainPath, append(commands[0], "--dry-run")...)
			maxDelay := 3 * time.Since(start)
			random := rand.New(rand.NewPCG(1, 1))
			for i := range 12 {
				runAndKill(t, time.Duration(random.Float64()*float64(maxDelay)), mainPath, commands[i%2])
				if diff := cmp.Diff(before, fixture.DropMtimes(fixture.SnapshotTree(t, modules, nil))); diff != "" {
					t.Fatalf("after a kill of %v:\n%s", commands[i%2], diff)
				}
			}
			fixture.RunShell(t, mainPath, `mkdir -p .git/wtjanitor/pending`) // as the very earliest kill leaves it
			runJSON[view.Outcome](t, mainPath, commands[1]...)
			if remaining := fixture.RunShell(t, mainPath, listLeftoversScript+`; git status --porcelain`); remaining != "" {
				t.Errorf("leftover files: %s", remaining)
			}
		})
	}
}

func TestKilledNewIsNotReopenedAsReady(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"", "--sparse apps/web", "--sparse apps/web --sparse packages"} {
		mainPath := fixture.CreateRepository(t)
		// The filter kills git and wtjanitor, which are its parent and grandparent, in mid-checkout.
		fixture.RunShell(t, mainPath, `write_file .git/info/attributes 'README.md filter=fatal'; write_file ../kill "kill -KILL \$(cat $PWD/../pid) \$1"
			git config filter.fatal.smudge "sh $PWD/../kill \$PPID"; git config index.sparse `+fmt.Sprint(strings.HasSuffix(flags, "packages"))+`
			! sh -c 'echo $$ >../pid; exec wtjanitor new w `+flags+`'; rm .git/info/attributes`)
		if _, stderr, exitCode := runCommand(t, mainPath, "new", "w"); exitCode != exitSuccess || strings.Contains(stderr, "Reopened") {
			t.Errorf("after new %s: %v, %s", flags, exitCode, stderr)
		}
		fixture.RunShell(t, fixture.GetWorktreePath(mainPath, "w"), `test -f README.md; test -z "$(git status --porcelain)"`)
	}
}

func TestConcurrentRunExitsAsLocked(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	unlock, err := disk.LockDir(t.Context(), mainPath+"/.git", 0)
	fixture.RequireNoError(t, err)
	defer unlock()
	if _, stderr, exitCode := runCommand(t, mainPath, "sweep", "--older-than", "0", "--yes"); exitCode != exitLocked || !disk.Exists(fixture.GetWorktreePath(mainPath, "w")) {
		t.Errorf("%v: %s", exitCode, stderr)
	}
	runJSON[view.Outcome](t, mainPath, "sweep", "--dry-run")
}

func TestInterruptStopsRun(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	// Reading the edited file runs a filter, which signals on one FIFO and then blocks on the other.
	fixture.RunShell(t, mainPath, `mkfifo ../started ../release
		write_file .git/info/attributes 'README.md filter=slow'; write_file README.md
		git config filter.slow.smudge 'echo >../started; cat ../release'`)
	command := exec.Command("wtjanitor", "report", mainPath)
	fixture.RequireNoError(t, command.Start())
	fixture.RunShell(t, mainPath, `cat ../started`)
	fixture.RequireNoError(t, command.Process.Signal(syscall.SIGINT))
	if err := command.Wait(); command.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("Wait() = %v, expected exit code %d", err, exitInterrupted)
	}
	fixture.RunShell(t, mainPath, `: >../release`)
}
