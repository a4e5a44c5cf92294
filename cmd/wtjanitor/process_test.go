package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"wtjanitor/internal/fixture"
)

func TestFailedWriteToStdoutIsAFailure(t *testing.T) {
	t.Parallel()
	fixture.RequireCapabilities(t, "linux")
	mainPath := fixture.CreateRepository(t, "w")
	for _, args := range []string{"report", "report --json", "sweep --dry-run", "restore", "--help"} {
		output := fixture.RunShell(t, mainPath, "wtjanitor "+args+" 2>&1 >/dev/full || echo exit $?")
		if !strings.Contains(output, "no space left on device") || !strings.HasSuffix(output, "exit 1") {
			t.Errorf("%s: output is %q, expected the write error and exit code 1", args, output)
		}
	}
}

func TestHangupInterruptsUnlessIgnored(t *testing.T) {
	t.Parallel()
	for launcher, expectedCode := range map[string]int{"nohup": 0, "env": exitInterrupted} {
		mainPath := fixture.CreateRepository(t, "w")
		// Reading the edited file runs a filter, which signals on one FIFO and then blocks on the other.
		fixture.RunShell(t, mainPath, `mkfifo ../started ../release
			write_file .git/info/attributes 'README.md filter=slow'; write_file README.md
			git config filter.slow.smudge 'echo >../started; cat ../release; cat'`)
		command := exec.Command(launcher, "wtjanitor", "report", mainPath)
		fixture.RequireNoError(t, command.Start())
		fixture.RunShell(t, mainPath, `cat ../started`)
		fixture.RequireNoError(t, command.Process.Signal(syscall.SIGHUP))
		fixture.RunShell(t, mainPath, `: >../release`)
		if err := command.Wait(); command.ProcessState.ExitCode() != expectedCode {
			t.Errorf("under %s, Wait() = %v, expected exit code %d", launcher, err, expectedCode)
		}
	}
}

func TestSweepHoldsNoLockWhileItScans(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, mainPath, `mkfifo ../started ../release
		write_file .git/info/attributes 'README.md filter=slow'; write_file README.md
		git config filter.slow.smudge 'echo >../started; cat ../release; cat'`)
	command := exec.Command("wtjanitor", "sweep", "--yes", mainPath)
	fixture.RequireNoError(t, command.Start())
	fixture.RunShell(t, mainPath, `cat ../started`)
	_, stderr, exitCode := runCommand(t, mainPath, "restore", "--forget", "--older-than", "0", "--yes")
	fixture.RunShell(t, mainPath, `: >../release`)
	fixture.RequireNoError(t, command.Wait())
	if exitCode != 0 {
		t.Errorf("a changing command during the scan exited %d: %s", exitCode, stderr)
	}
}
