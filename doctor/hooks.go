package doctor

import (
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/procs"
	"wtjanitor/scan"
)

// subcommandsByEvent holds the subcommand that serves each of Claude Code's events.
var subcommandsByEvent = map[string]string{
	"SessionStart":   "seed",
	"SubagentStart":  "seed",
	"WorktreeCreate": "new",
	"WorktreeRemove": "remove",
}

// Hook is a Claude Code hook that runs wtjanitor.
type Hook struct {
	agent.ClaudeHook
	// ExpectedSubcommand is set if the event needs that subcommand with --hook, and the hook runs something else.
	ExpectedSubcommand string
	// MissingProgram is set if the hook's program cannot be found.
	MissingProgram string
}

func listHooks(repo *scan.Repository) []Hook {
	var hooks []Hook
	for _, configured := range repo.ReadClaudeSettings().ListHooks() {
		words := strings.Fields(configured.Command)
		programIndex := slices.IndexFunc(words, func(word string) bool { return filepath.Base(strings.Trim(word, `"'`)) == "wtjanitor" })
		if programIndex < 0 {
			continue
		}
		hook := Hook{ClaudeHook: configured}
		// Only a shell could resolve a word with quotes, variables or a relative path.
		program := words[programIndex]
		if (program == "wtjanitor" || filepath.IsAbs(program) && !strings.ContainsAny(program, `$"'`)) && !procs.IsExecutable(program) {
			hook.MissingProgram = program
		}
		expected := subcommandsByEvent[configured.Event]
		usesHookFlag := slices.Contains(words, "--hook")
		// A session hook may run any other command, such as a sweep.
		isWorktreeEvent := strings.HasPrefix(configured.Event, "Worktree")
		if (isWorktreeEvent || usesHookFlag) && (!usesHookFlag || !slices.Contains(words, expected)) {
			hook.ExpectedSubcommand = expected
		}
		hooks = append(hooks, hook)
	}
	return hooks
}
