package scan

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/textfile"
)

var (
	quotedTextPattern = regexp.MustCompile(`"[^"\n]*"|'[^'\n]*'`)
	shellWordPattern  = regexp.MustCompile("(?:\\\\.|[^\\s\"'`;|&<>()=:,!])+")
	escapePattern     = regexp.MustCompile(`\\(.)`)
	// leadingVariablePattern matches a variable before a slash, or the start of its default value.
	leadingVariablePattern = regexp.MustCompile(`^(?:\$\{?\w+\}?/|-)`)
	homeVariableReplacer   = strings.NewReplacer(`"$HOME"`, "~", "$HOME", "~", "${HOME}", "~")
)

// listPathsInScript returns the words and quoted strings of script that may be paths,
// resolved against baseDir. A variable other than HOME is assumed to name baseDir.
func listPathsInScript(script, baseDir string) []string {
	script = homeVariableReplacer.Replace(strings.ReplaceAll(script, "file://", ""))
	words := shellWordPattern.FindAllString(script, -1)
	for _, quoted := range quotedTextPattern.FindAllString(script, -1) {
		words = append(words, quoted[1:len(quoted)-1])
	}
	var resolved []string
	for _, word := range sortUnique(words) {
		if strings.Contains(word, "/") {
			word = leadingVariablePattern.ReplaceAllString(escapePattern.ReplaceAllString(word, "$1"), "")
			resolved = append(resolved, paths.Expand(word, baseDir))
		}
	}
	return resolved
}

// searchSharedHooks collects the paths in the hooks that every worktree runs. Tools such
// as pre-commit and lefthook write the absolute path of the checkout that installed them.
func (c *referenceCollector) searchSharedHooks() {
	// A hook in core.hooksPath often calls the one of the same name in the git directory.
	hookDirs := []string{filepath.Join(c.repo.Git.GitDir, "hooks")}
	if configured, isSet := c.repo.Config.Get("core.hooksPath"); isSet && configured != "" {
		hookDirs = append(hookDirs, paths.Expand(configured, c.repo.Path))
	}
	for _, dir := range sortUnique(hookDirs) {
		c.searchHookDir(dir)
	}
}

// searchHookDir also searches subdirectories such as pre-commit.d, whose scripts a hook runs in turn.
func (c *referenceCollector) searchHookDir(dir string) {
	entries, _ := os.ReadDir(dir) // git cannot run the hooks of an unreadable directory either
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && strings.HasSuffix(path, ".d"):
			c.searchHookDir(path)
		case !entry.IsDir() && !strings.HasSuffix(path, ".sample"):
			c.searchHook(path)
		}
	}
}

func (c *referenceCollector) searchHook(path string) {
	reference := CrossReference{SourcePath: path}
	c.addReference(reference, disk.ResolvePath(path))
	content, _ := textfile.Read(path) // an unreadable script cannot run, and a larger file is no script
	script := string(content)
	if !strings.Contains(script, "\x00") {
		for _, targetPath := range listPathsInScript(script, c.repo.Path) {
			c.addReference(reference, targetPath)
		}
	}
	// This finds a path in a binary, or one with spaces that is not quoted as in a shell.
	for _, w := range c.repo.ListPresent() {
		if strings.Contains(script, w.Path+"/") {
			c.addReference(reference, w.Path)
		}
	}
}
