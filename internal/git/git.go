// Package git is the only code that runs git. Once a repository is found, every
// command passes --git-dir. None honors the environment variables that would redirect
// it, fetches, or runs a hook. Only Git LFS, in a checkout, may use the network.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Client runs git on one git directory and, if set, one work tree.
type Client struct {
	GitDir   string
	WorkTree string

	usesDraftIndex bool
}

// Error is a failed git command.
type Error struct {
	Args   []string
	Stderr string
	Err    error
}

func (e *Error) Error() string {
	reason := e.Err.Error()
	for line := range strings.Lines(e.Stderr) {
		reason = strings.TrimSpace(line)
		if message, found := strings.CutPrefix(reason, "fatal: "); found {
			reason = message
			break
		}
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], reason)
}

func (e *Error) Unwrap() error { return e.Err }

// isNegativeAnswer reports exit code 1, with which git's queries say "no" instead of failing.
func isNegativeAnswer(err error) bool {
	exit, isExit := errors.AsType[*exec.ExitError](err)
	return isExit && exit.ExitCode() == 1
}

// inheritedEnvPrefixes lists the GIT_ variables that git inherits. They select the
// user's configuration, identity and LFS download policy, never a repository.
var inheritedEnvPrefixes = []string{
	"GIT_CONFIG_", "GIT_EXEC_PATH=", "GIT_AUTHOR_", "GIT_COMMITTER_",
	"GIT_CEILING_DIRECTORIES=", "GIT_ATTR_NOSYSTEM=", "GIT_LFS_SKIP_SMUDGE=",
}

func buildEnvironment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") &&
			!slices.ContainsFunc(inheritedEnvPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/dev/null/none",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0")
}

var configOverrides = []string{
	"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "-c", "core.hooksPath=/dev/null",
	"-c", "submodule.recurse=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	// With reftable, all refs share one lock, for which git waits only 100 ms by default.
	"-c", "reftable.lockTimeout=10000",
	// Hooks that are defined in the configuration ignore core.hooksPath.
	"-c", "hook.post-index-change.enabled=false", "-c", "hook.reference-transaction.enabled=false",
	"-c", "hook.post-checkout.enabled=false",
}

// command is one git invocation, with its captured stderr.
type command struct {
	*exec.Cmd
	args   []string
	stderr bytes.Buffer
}

func newCommand(ctx context.Context, dir string, options, args []string) *command {
	c := &command{Cmd: exec.CommandContext(ctx, "git", slices.Concat(options, args)...), args: args}
	c.Dir = dir
	c.Env = buildEnvironment()
	c.Stderr = &c.stderr
	// Git removes its lock files on SIGINT but not on SIGKILL. After cancellation,
	// WaitDelay bounds the wait for a filter process that outlives git.
	c.Cancel = func() error {
		c.WaitDelay = 500 * time.Millisecond
		return c.Process.Signal(os.Interrupt)
	}
	return c
}

func (g Client) buildCommand(ctx context.Context, args ...string) *command {
	return g.buildCommandWithOptions(ctx, configOverrides, args)
}

func (g Client) buildCommandWithOptions(ctx context.Context, options, args []string) *command {
	options = append(slices.Clone(options), "--git-dir="+g.GitDir)
	if g.WorkTree == "" {
		return newCommand(ctx, g.GitDir, options, args)
	}
	c := newCommand(ctx, g.WorkTree, append(options, "--work-tree="+g.WorkTree), args)
	if g.usesDraftIndex {
		c.withEnv("GIT_INDEX_FILE=" + g.getIndexPath())
	}
	return c
}

func (c *command) withInput(input string) *command {
	c.Stdin = strings.NewReader(input)
	return c
}

func (c *command) withEnv(entries ...string) *command {
	c.Env = append(c.Env, entries...)
	return c
}

func (c *command) wrapError(err error) error {
	if err == nil {
		return nil
	}
	if strings.Contains(c.stderr.String(), "from promisor remote") {
		return ErrNotFetched
	}
	return &Error{Args: c.args, Stderr: c.stderr.String(), Err: err}
}

func (c *command) run() error { return c.wrapError(c.Run()) }

func (c *command) readOutput() (string, error) {
	var output strings.Builder
	c.Stdout = &output
	err := c.run()
	return output.String(), err
}

// readLine returns output that is a single value.
func (c *command) readLine() (string, error) {
	output, err := c.readOutput()
	return strings.TrimSuffix(output, "\n"), err
}

// readRecords returns output whose items each end in terminator.
func (c *command) readRecords(terminator string) ([]string, error) {
	output, err := c.readOutput()
	if err != nil || output == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(output, terminator), terminator), nil
}

// streamOutput passes stdout to read while the command runs.
func (c *command) streamOutput(read func(io.Reader) error) error {
	output, err := c.StdoutPipe()
	if err != nil {
		return c.wrapError(err)
	}
	if err := c.Start(); err != nil {
		return c.wrapError(err)
	}
	readErr := read(output)
	_, _ = io.Copy(io.Discard, output) // lets git finish; Wait reports its failure
	if err := c.Wait(); err != nil {
		return c.wrapError(err)
	}
	return readErr
}

// joinTerminated joins items, each preceded by prefix and followed by terminator.
func joinTerminated(prefix string, items []string, terminator string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(prefix + item + terminator)
	}
	return text.String()
}
