//go:build darwin || simulate_macos

package procs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
)

// systemPrograms has absolute paths, because a scheduler's PATH lacks /usr/sbin.
var systemPrograms = map[string]map[string]string{
	"darwin": {"lsof": "/usr/sbin/lsof", "ps": "/bin/ps"},
	"linux":  {"lsof": "/usr/bin/lsof", "ps": "/bin/ps"},
}

// utf8Locales keep ps from escaping the non-ASCII characters of arguments.
var utf8Locales = map[string]string{"darwin": "en_US.UTF-8", "linux": "C.UTF-8"}

func runProgram(ctx context.Context, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, systemPrograms[runtime.GOOS][name], args...)
	command.Dir = "/"
	command.Env = []string{"LC_CTYPE=" + utf8Locales[runtime.GOOS], "TZ=UTC"}
	output, err := command.Output()
	return string(output), err
}

// List runs lsof and ps. It fails if ps fails or lsof omits the current process.
func List(ctx context.Context) (*Table, error) {
	// lsof exits with status 1, and valid output, whenever any file is unreadable.
	lsofOutput, lsofErr := runProgram(ctx, "lsof", "-nPlw", "-u", strconv.Itoa(os.Getuid()), "-F0pcftdDin")
	psOutput, psErr := runProgram(ctx, "ps", "-Aww", "-o", "pid=,ppid=,args=")
	lsofProcesses := parseLsof(lsofOutput)
	if _, hasSelf := lsofProcesses[os.Getpid()]; !hasSelf || psErr != nil {
		omittedErr := errors.New("lsof or ps does not list the current process")
		return nil, fmt.Errorf("cannot list processes: %w", errors.Join(lsofErr, psErr, omittedErr))
	}
	return newTable(mergePsOutput(psOutput, lsofProcesses)), nil
}

// IsRunning reports whether pid is alive and, if startTime has the format of
// ps -o lstart, whether the process started at that time, which detects a reused pid.
func IsRunning(pid int, startTime string) bool {
	if !IsAlive(pid) {
		return false
	}
	if startTime == "" {
		return true
	}
	// After a failure the output is no time, so the process counts as running.
	actualStartTime, _ := runProgram(context.Background(), "ps", "-o", "lstart=", "-p", strconv.Itoa(pid))
	return !areStartTimesDifferent(startTime, actualStartTime)
}
