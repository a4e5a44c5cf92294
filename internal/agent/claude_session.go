package agent

import (
	"os"
	"strings"
)

// FlattenClaudeWorktreeName returns the directory name that Claude Code gives
// the worktree called name. Its branch is named after the same string.
func FlattenClaudeWorktreeName(name string) string { return strings.ReplaceAll(name, "/", "+") }

// GetClaudeStartDir returns the directory in which the Claude Code session that
// runs this process as a hook started, or "" if the environment does not say.
func GetClaudeStartDir() string { return os.Getenv("CLAUDE_PROJECT_DIR") }
