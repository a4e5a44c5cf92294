package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const postCheckout = "post-checkout"

// repositoryEnvNames lists the variables that bind git to one repository. Git sets them for the hooks that it runs.
var repositoryEnvNames = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

// BuildUserEnvironment returns the environment for one of the user's own programs
// in another worktree: that of this process, without a binding to a repository.
func BuildUserEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryEnvNames, name)
	})
}

// HookError reports a hook that could not start, or failed.
type HookError struct {
	Name string
	Err  error
}

func (e *HookError) Error() string { return fmt.Sprintf("the %s hook failed: %v", e.Name, e.Err) }
func (e *HookError) Unwrap() error { return e.Err }

// RunPostCheckout runs the post-checkout hook, if there is one, as git worktree add
// in the checkout of g does after it has checked out commit at worktreePath. config
// is that of g. The hook has no standard input, and writes all its output to output.
func (g Client) RunPostCheckout(ctx context.Context, config Config, worktreePath, commit string, output io.Writer) error {
	// A relative core.hooksPath refers to the checkout in which the command runs.
	query := []string{"rev-parse", "--path-format=absolute", "--git-path", "hooks/" + postCheckout}
	hookPath, err := g.buildCommandWithOptions(ctx, nil, query).readLine()
	if err != nil {
		return &HookError{Name: postCheckout, Err: err}
	}
	var args []string
	if config.definesHook(postCheckout) {
		args = []string{"git", "-c", "core.hooksPath=" + strings.TrimSuffix(hookPath, postCheckout), "hook", "run", "--ignore-missing", postCheckout, "--"}
	} else if _, notExecutable := exec.LookPath(hookPath); notExecutable == nil {
		// git hook run would export GIT_DIR. Like git, the shell interprets a script that has no #! line.
		args = []string{"sh", "-c", `exec "$0" "$@"`, hookPath}
	}
	if args == nil {
		return nil
	}
	args = append(args, strings.Repeat("0", len(commit)), commit, "1")
	hook := exec.CommandContext(ctx, args[0], args[1:]...)
	hook.Dir = worktreePath
	hook.Env = append(BuildUserEnvironment(), "PWD="+worktreePath)
	hook.Stdout = output
	hook.Stderr = output
	if err := hook.Run(); err != nil {
		return &HookError{Name: postCheckout, Err: err}
	}
	return nil
}

// definesHook reports whether a hook.NAME.event key names event.
func (c Config) definesHook(event string) bool {
	for key, values := range c {
		if strings.HasPrefix(key, "hook.") && strings.HasSuffix(key, ".event") && slices.Contains(values, event) {
			return true
		}
	}
	return false
}
