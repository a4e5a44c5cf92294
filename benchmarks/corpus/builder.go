package corpus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// builder records its first error in err and skips every later step.
type builder struct {
	ctx               context.Context
	dir, mainCheckout string
	// extraEnv is added to the environment of every program.
	extraEnv []string
	err      error
}

func (b *builder) runProgram(dir string, args ...string) {
	if b.err != nil {
		return
	}
	command := exec.CommandContext(b.ctx, args[0], args[1:]...)
	command.Dir = dir
	// Cancellation must also end the members of a pipeline.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "NEXT_TELEMETRY_DISABLED=1", "CI=1")
	command.Env = append(command.Env, b.extraEnv...)
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		command.Env = append(command.Env, role+"NAME=benchmark", role+"EMAIL=benchmark@example.invalid")
	}
	if output, err := command.CombinedOutput(); err != nil {
		b.err = fmt.Errorf("%s in %s: %w\n%s", strings.Join(args, " "), dir, err, output)
	}
}

func (b *builder) writeFile(dir, relativePath, content string) {
	path := filepath.Join(dir, relativePath)
	if b.err == nil {
		b.err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
	}
}

func (b *builder) writeFiles(dir string, files map[string]string) {
	for relativePath, content := range files {
		b.writeFile(dir, relativePath, content)
	}
}

// initRepository commits the main checkout to a new repository, and pushes it.
func (b *builder) initRepository(addOptions ...string) {
	b.runProgram(b.dir, "git", "init", "--quiet", "--bare", "--initial-branch=main", "origin.git")
	b.runProgram(b.mainCheckout, "git", "init", "--quiet", "--initial-branch=main")
	b.runProgram(b.mainCheckout, "git", "config", "gc.auto", "0")
	b.writeFile(b.mainCheckout, ".git/info/exclude", "/.claude/\n")
	b.runProgram(b.mainCheckout, "git", "remote", "add", "origin", filepath.Join(b.dir, "origin.git"))
	b.commitAndPush(b.mainCheckout, addOptions...)
}

func (b *builder) commitAndPush(checkout string, addOptions ...string) {
	b.runProgram(checkout, append([]string{"git", "add", "--all"}, addOptions...)...)
	b.runProgram(checkout, "git", "commit", "--quiet", "--message", "Work in "+filepath.Base(checkout))
	b.runProgram(checkout, "git", "repack", "-d", "--quiet", "--window=0")
	b.runProgram(checkout, "git", "push", "--quiet", "origin", "HEAD")
}

// addWorktrees brings the number of checkouts to count, and returns the new ones.
func (b *builder) addWorktrees(count int) (worktrees []string) {
	for i := 1; i < count; i++ {
		worktrees = append(worktrees, b.addWorktree("task-"+strconv.Itoa(i)))
	}
	return worktrees
}

func (b *builder) addWorktree(name string) string {
	worktree := filepath.Join(b.mainCheckout, ".claude/worktrees", name)
	b.runProgram(b.mainCheckout, "git", "worktree", "add", "--quiet", "-b", "worktree-"+name, worktree)
	return worktree
}
