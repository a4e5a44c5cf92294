package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
)

const confirmationPrompt = "Go ahead? [y/N] "

func TestPromptAppliesPlanOnlyAfterYes(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		keys             string
		expectedExitCode int
		expectsRemoval   bool
	}{
		"y":            {keys: "y\r", expectedExitCode: exitSuccess, expectsRemoval: true},
		"padded yes":   {keys: " YES \r", expectedExitCode: exitSuccess, expectsRemoval: true},
		"no":           {keys: "n\r", expectedExitCode: exitSuccess},
		"empty line":   {keys: "\r", expectedExitCode: exitSuccess},
		"other word":   {keys: "yesterday\r", expectedExitCode: exitSuccess},
		"end of input": {keys: fixture.CtrlD, expectedExitCode: exitSuccess},
		"interrupt":    {keys: fixture.CtrlC, expectedExitCode: exitInterrupted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "fix-login")
			worktreePath := fixture.GetWorktreePath(mainPath, "fix-login")
			terminal := fixture.StartTerminal(t, exec.Command("wtjanitor", "-C", mainPath, "remove", "fix-login"), 120, 40)
			terminal.WaitForText("fix-login")
			terminal.WaitForText(confirmationPrompt)
			if !disk.Exists(worktreePath) {
				t.Fatal("the worktree was removed before the confirmation")
			}

			terminal.SendKeys(test.keys)
			output, exitCode := terminal.WaitForExit()
			if exitCode != test.expectedExitCode {
				t.Errorf("exit code is %d, expected %d:\n%s", exitCode, test.expectedExitCode, output)
			}
			if isRemoved := !disk.Exists(worktreePath); isRemoved != test.expectsRemoval {
				t.Errorf("isRemoved = %v, expected %v:\n%s", isRemoved, test.expectsRemoval, output)
			}
		})
	}
}

func TestPromptShowsPlanWhileJSONIsRedirected(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "fix-login")
	var stdout strings.Builder
	command := exec.Command("wtjanitor", "-C", mainPath, "remove", "fix-login", "--json")
	command.Stdout = &stdout
	terminal := fixture.StartTerminal(t, command, 120, 40)
	terminal.WaitForText("fix-login")
	terminal.WaitForText(confirmationPrompt)
	terminal.SendKeys("y\r")
	output, exitCode := terminal.WaitForExit()

	var document map[string]any
	fixture.RequireNoError(t, json.Unmarshal([]byte(stdout.String()), &document))
	if exitCode != exitSuccess || document["applied"] != true {
		t.Errorf("exit code is %d and applied is %v, expected 0 and true:\n%s", exitCode, document["applied"], output)
	}
}
