package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/units"

	"github.com/rogpeppe/go-internal/testscript"
)

// The exit codes of the manual.
const (
	exitSuccess     = 0
	exitFailure     = 1
	exitUsage       = 2
	exitPartial     = 3
	exitLocked      = 4
	exitInterrupted = 130
)

// isolatedTests runs the tests with a temporary home directory.
type isolatedTests struct{ *testing.M }

func (m isolatedTests) Run() int { return fixture.RunTests(m.M) }

// TestMain puts this program on the PATH, with a way to kill or pause it after any step.
// It also shadows the real schedulers with stubs.
func TestMain(m *testing.M) {
	testscript.Main(isolatedTests{M: m}, map[string]func(){
		"wtjanitor": func() {
			removal.AfterStep = func(step string) {
				if step == os.Getenv("KILL_AFTER") {
					_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
					select {}
				}
				if step == os.Getenv("PAUSE_AFTER") {
					waitUntilFileIsDeleted(os.Getenv("PAUSE_FILE"))
				}
			}
			main()
		},
		"crontab": newShellStub(`case $1 in
			-l) cat ~/crontab 2>/dev/null || { echo "${CRONTAB_ERROR:-no crontab for test}" >&2; exit 1; } ;;
			-) cat >~/crontab ;;
		esac`),
		"systemctl": newShellStub(`echo "$*" >>~/calls; test ! -e ~/broken`),
		"launchctl": newShellStub(`echo "$*" >>~/calls; test ! -e ~/broken`),
	})
}

// waitUntilFileIsDeleted creates path, which signals the pause to the test.
func waitUntilFileIsDeleted(path string) {
	_ = os.WriteFile(path, nil, 0o666) // the test times out on failure
	for disk.Exists(path) {
		time.Sleep(10 * time.Millisecond)
	}
}

func newShellStub(script string) func() {
	return func() {
		panic(syscall.Exec("/bin/sh", append([]string{"sh", "-c", script, "sh"}, os.Args[1:]...), os.Environ()))
	}
}

// runCommand runs wtjanitor in dir, and returns what it printed and its exit code.
func runCommand(t *testing.T, dir string, args ...string) (stdout, stderr string, exitCode int) {
	t.Helper()
	var out, errOut strings.Builder
	command := exec.Command("wtjanitor", args...)
	command.Dir = dir
	command.Stdout = &out
	command.Stderr = &errOut
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), command.ProcessState.ExitCode()
}

// runJSON runs a command that has to succeed, and decodes its document.
func runJSON[T any](t *testing.T, dir string, args ...string) (value T) {
	t.Helper()
	stdout, stderr, exitCode := runCommand(t, dir, append(args, "--json")...)
	if exitCode != exitSuccess {
		t.Fatalf("%v: %v\n%s", args, exitCode, stderr)
	}
	fixture.RequireNoError(t, json.Unmarshal([]byte(stdout), &value))
	return value
}

// TestScripts runs one script for each behaviour that a user sees. They write to
// one filesystem side by side, so none may expect its free space to rise or fall.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			variables, err := fixture.CreateEnvironment(env.WorkDir + "/home")
			env.Vars = append(env.Vars, variables...)
			env.Setenv("W", env.WorkDir+"/shop/.claude/worktrees")
			return err
		},
		Condition: func(capability string) (bool, error) {
			return capability == "reflinks" && fixture.HasReflinks() || fixture.HasCapability(capability), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"sh":           runShellStep,
			"shift_mtimes": runShiftMtimesStep,
			"run":          runWtjanitorStep,
			"json":         assertJSONStep,
		},
	})
}

// runShellStep is "sh SCRIPT", with the fixture's functions.
func runShellStep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", fixture.NewShellCommand("", args[0]).Args[1:]...))
}

// runShiftMtimesStep is "shift_mtimes DURATION CHECKOUT...".
func runShiftMtimesStep(ts *testscript.TestScript, _ bool, args []string) {
	offset, err := units.ParseDuration(args[0])
	for _, checkout := range args[1:] {
		err = errors.Join(err, fixture.ShiftMtimes(ts.MkAbs(checkout), offset))
	}
	ts.Check(err)
}

// runWtjanitorStep is "run CODE ARGUMENT...": wtjanitor must exit with that code.
func runWtjanitorStep(ts *testscript.TestScript, _ bool, args []string) {
	exitCode := 0
	if exit, exited := errors.AsType[*exec.ExitError](ts.Exec("wtjanitor", args[1:]...)); exited {
		exitCode = exit.ExitCode()
	}
	if strconv.Itoa(exitCode) != args[0] {
		ts.Fatalf("exit code %d, expected %s", exitCode, args[0])
	}
}

// assertJSONStep is "json PATH PATTERN", on the last output. PATH is keys and
// indexes joined by dots, and may end in "length". PATTERN matches the whole value.
func assertJSONStep(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&value))
	if decoder.More() {
		ts.Fatalf("more than one document")
	}
	for key := range strings.SplitSeq(args[0], ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			value = nil
			if index, err := strconv.Atoi(key); err == nil && index < len(parent) {
				value = parent[index]
			} else if key == "length" {
				value = len(parent)
			}
		default:
			value = nil
		}
	}
	if actual := fmt.Sprint(value); !regexp.MustCompile(`^(?s:` + args[1] + `)$`).MatchString(actual) {
		ts.Fatalf("%s is %s, expected %s", args[0], actual, args[1])
	}
}
