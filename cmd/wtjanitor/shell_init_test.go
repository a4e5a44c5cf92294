package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"wtjanitor/internal/fixture"
)

// loadCommands holds, for each shell, the line that the manual gives for its startup file.
var loadCommands = map[string]string{
	"bash": `eval "$(wtjanitor shell-init bash)"`,
	"zsh":  `eval "$(wtjanitor shell-init zsh)"`,
	"fish": `wtjanitor shell-init fish | source`,
}

// createRepositoryAtHostilePath returns a main checkout whose path has quotes, a substitution and a newline.
func createRepositoryAtHostilePath(t *testing.T, worktreeNames string) string {
	t.Helper()
	parent := filepath.Join(fixture.CreateTempDir(t), "it's \"a\" $(touch injected)\npath")
	fixture.RequireNoError(t, os.Mkdir(parent, 0o777))
	fixture.RunShell(t, parent, "create_test_repository "+worktreeNames)
	return filepath.Join(parent, "shop")
}

func TestShellFunctionChangesIntoNewWorktree(t *testing.T) {
	t.Parallel()
	for shell, loadCommand := range loadCommands {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			fixture.RequireCapabilities(t, shell)
			mainPath := createRepositoryAtHostilePath(t, "")
			// The failing call must stay in the directory, and the other commands must pass through.
			command := exec.Command(shell, "-c", loadCommand+"; wtj new task && pwd; wtj new --no-such-flag || pwd; wtj list >/dev/null")
			command.Dir = mainPath
			output, err := command.Output()
			fixture.RequireNoError(t, err)
			expectedLine := fixture.GetWorktreePath(mainPath, "task") + "\n"
			if string(output) != expectedLine+expectedLine {
				t.Errorf("output is %q, expected %q twice", output, expectedLine)
			}
		})
	}
}

func TestShellFunctionChangesIntoChosenWorktree(t *testing.T) {
	t.Parallel()
	for shell, loadCommand := range loadCommands {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			fixture.RequireCapabilities(t, shell)
			mainPath := createRepositoryAtHostilePath(t, "task")
			pane := startInTmux(t, 80, 24, "env", "REPOSITORY="+mainPath, shell, "-c", loadCommand+`; cd "$REPOSITORY"; wtj; pwd`)
			pane.waitForText("main checkout")
			pane.filterRows("task")
			pane.sendKeys("Enter")
			if stdout, expected := pane.waitForExit(exitSuccess), fixture.GetWorktreePath(mainPath, "task")+"\n"; stdout != expected {
				t.Errorf("stdout is %q, expected %q", stdout, expected)
			}
		})
	}
}
