package pkgmgr

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// interruptTimeout is how long a manager may take to exit after SIGINT, before it is killed.
const interruptTimeout = 5 * time.Second

// InstallError reports a frozen install that could not start, or failed.
type InstallError struct {
	Args []string
	Dir  string
	Err  error
}

func (e *InstallError) Error() string {
	return fmt.Sprintf("%s failed in %s: %v", strings.Join(e.Args, " "), e.Dir, e.Err)
}
func (e *InstallError) Unwrap() error { return e.Err }

// GetFrozenInstallArgs returns the command that installs exactly what the lockfile
// lists and never rewrites it, or nil if its manager is not supported.
func (l Lockfile) GetFrozenInstallArgs() []string {
	switch l.Manager {
	case Npm:
		return []string{"npm", "ci"}
	case Pnpm, Bun:
		return []string{l.Manager.Name, "install", "--frozen-lockfile"}
	case Yarn:
		content, _ := os.ReadFile(l.File.Path()) // Yarn reports an unreadable lockfile.
		if bytes.Contains(content, []byte("\n__metadata:")) {
			return []string{"yarn", "install", "--immutable"}
		}
		return []string{"yarn", "install", "--frozen-lockfile"}
	case uv:
		return []string{"uv", "sync", "--frozen"}
	}
	return nil
}

// RunFrozenInstall runs GetFrozenInstallArgs, which must not be nil, beside the
// lockfile. The manager has no standard input, and writes all its output to output.
func (l Lockfile) RunFrozenInstall(ctx context.Context, environment []string, output io.Writer) error {
	args := l.GetFrozenInstallArgs()
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = l.File.Dir.Path()
	command.Env = append(slices.Clip(environment), "PWD="+command.Dir)
	command.Stdout = output
	command.Stderr = output
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = interruptTimeout
	if err := command.Run(); err != nil {
		return &InstallError{Args: args, Dir: command.Dir, Err: err}
	}
	return nil
}
