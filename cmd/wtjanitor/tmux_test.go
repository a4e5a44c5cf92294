package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"wtjanitor/internal/fixture"
)

// tmuxPane is a program on a pseudoterminal whose screen tmux emulates.
type tmuxPane struct {
	t *testing.T
	// stateDir holds the server's socket and the files that paneScript writes.
	stateDir string
}

// paneScript runs its arguments, and records their result and the terminal's settings around them.
const paneScript = `cd "$1" || exit; shift
stty -g >before
"$@" >stdout
echo $? >exit_code.tmp
stty -g >after
mv exit_code.tmp exit_code
exec cat`

// startInTmux runs args in a private tmux server, which ends with the test.
func startInTmux(t *testing.T, columnCount, rowCount int, args ...string) *tmuxPane {
	t.Helper()
	fixture.RequireCapabilities(t, "tmux")
	// A socket's path is limited to about 100 bytes, which a test's own directory can exceed.
	stateDir, err := os.MkdirTemp("/tmp", "tmux")
	fixture.RequireNoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(stateDir) })
	pane := &tmuxPane{t: t, stateDir: stateDir}
	sessionArgs := []string{"new-session", "-d", "-x", strconv.Itoa(columnCount), "-y", strconv.Itoa(rowCount), "sh", "-c", paneScript, "sh", stateDir}
	pane.runTmux(append(sessionArgs, args...)...)
	t.Cleanup(func() { pane.runTmux("kill-server") })
	return pane
}

func (p *tmuxPane) runTmux(args ...string) string {
	p.t.Helper()
	output, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(p.stateDir, "socket")}, args...)...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// sendKeys takes tmux's key names, such as Enter and C-c. Any other argument is typed.
func (p *tmuxPane) sendKeys(keys ...string) {
	p.t.Helper()
	p.runTmux(append([]string{"send-keys"}, keys...)...)
}

func (p *tmuxPane) resize(columnCount, rowCount int) {
	p.t.Helper()
	p.runTmux("resize-window", "-x", strconv.Itoa(columnCount), "-y", strconv.Itoa(rowCount))
}

func (p *tmuxPane) captureScreen() string { return p.runTmux("capture-pane", "-p") }

func (p *tmuxPane) waitUntil(description string, condition func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("timeout while waiting for %s; the screen is:\n%s", description, p.captureScreen())
		}
	}
}

// waitForText returns the first screen that contains expected.
func (p *tmuxPane) waitForText(expected string) (screen string) {
	p.t.Helper()
	p.waitUntil(strconv.Quote(expected), func() bool {
		screen = p.captureScreen()
		return strings.Contains(screen, expected)
	})
	return screen
}

func (p *tmuxPane) readStateFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.stateDir, name)) // empty until paneScript writes it
	return string(content)
}

// waitForExit checks the exit code and that the terminal is as it was, and returns standard output.
func (p *tmuxPane) waitForExit(expectedExitCode int) (stdout string) {
	p.t.Helper()
	p.waitUntil("the exit code", func() bool { return p.readStateFile("exit_code") != "" })
	if exitCode := strings.TrimSpace(p.readStateFile("exit_code")); exitCode != strconv.Itoa(expectedExitCode) {
		p.t.Errorf("exit code is %s, expected %d:\n%s", exitCode, expectedExitCode, p.captureScreen())
	}
	if actual, expected := p.readStateFile("after"), p.readStateFile("before"); actual != expected {
		p.t.Errorf("terminal settings are %q, expected %q", actual, expected)
	}
	p.waitUntil("the main screen with a visible cursor", func() bool {
		return p.runTmux("display-message", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"
	})
	return p.readStateFile("stdout")
}
