package procs

import (
	"path/filepath"
	"slices"
	"strings"
)

// readOnlyGitCommands change no file of a work tree.
var readOnlyGitCommands = []string{
	"cat-file", "check-attr", "check-ignore", "config", "diff", "diff-files", "diff-index", "diff-tree", "for-each-ref",
	"hash-object", "log", "ls-files", "ls-tree", "merge-base", "patch-id", "rev-list", "rev-parse", "show-ref", "status", "var", "version",
}

// listWords splits the arguments at white space, since ps reports them as one string.
func (p Process) listWords() []string { return strings.Fields(strings.Join(p.Args, " ")) }

// getProgram also names a process that started after lsof had run, which only ps lists.
func (p Process) getProgram() string {
	if p.Program != "" || len(p.Args) == 0 {
		return p.Program
	}
	executable, _, _ := strings.Cut(p.Args[0], " ")
	return filepath.Base(executable)
}

func (p Process) isInstanceOf(self Process) bool {
	program := p.getProgram()
	return program == "wtjanitor" || program != "" && program == self.Program
}

// isReadOnlyInstanceOf reports whether p runs a command of this program that only inspects worktrees.
func (p Process) isReadOnlyInstanceOf(self Process) bool {
	if !p.isInstanceOf(self) {
		return false
	}
	words := p.listWords()
	return len(words) > 1 && (words[1] == "report" || words[1] == "explain" || slices.Contains(words, "--dry-run"))
}

func (p Process) isReadOnlyGit() bool {
	if p.getProgram() != "git" {
		return false
	}
	words := p.Args
	if len(words) == 1 {
		// A path with a space yields an unknown command, so the process counts as a use.
		words = p.listWords()
	}
	for i := 1; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-c":
			i++
		case word == "worktree":
			return slices.Contains(words[i:], "list")
		case strings.HasPrefix(word, "--"):
		default:
			return slices.Contains(readOnlyGitCommands, word)
		}
	}
	// A command that is being executed has no arguments yet, and one that is exiting has none left.
	return true
}

// IsFsmonitor reports whether the process is git's filesystem monitor daemon.
func (p Process) IsFsmonitor() bool {
	if !strings.HasPrefix(p.getProgram(), "git") {
		return false
	}
	words := p.listWords()
	index := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, "fsmonitor--daemon") })
	return index >= 0 && index+1 < len(words) && words[index+1] == "run"
}

// IsClaudeCode reports whether the process is the native or the Node.js build of Claude Code.
func (p Process) IsClaudeCode() bool {
	words := p.listWords()
	isEntryPoint := func(path string) bool {
		return filepath.Base(path) == "claude" || strings.Contains(path, "/claude/versions/") || strings.HasSuffix(path, "/claude-code/cli.js")
	}
	return p.Program == "claude" || len(words) > 0 && isEntryPoint(words[0]) || p.Program == "node" && len(words) > 1 && isEntryPoint(words[1])
}
