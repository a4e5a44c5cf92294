package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// ruleMarker precedes each rule that AddExcludeRule writes, to distinguish it from the user's.
const ruleMarker = "# Added by wtjanitor\n"

var patternCharacters = regexp.MustCompile(`[\\*?\[ ]`)

func formatExcludeRule(relativePath string) string {
	return "/" + patternCharacters.ReplaceAllString(relativePath, `\$0`) + "\n"
}

func (g Client) readExcludes() (path, rules string, err error) {
	path = filepath.Join(g.GitDir, "info", "exclude")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return path, string(text), err
}

// AddExcludeRule makes every worktree ignore relativePath, whether directory or symlink,
// through info/exclude in the common git directory. No tracked file changes.
func (g Client) AddExcludeRule(relativePath string) error {
	if strings.ContainsAny(relativePath, "\r\n") {
		return fmt.Errorf("an ignore rule cannot represent the path %q, which contains a line break", relativePath)
	}
	path, rules, err := g.readExcludes()
	if err != nil || slices.Contains(strings.SplitAfter(rules, "\n"), formatExcludeRule(relativePath)) {
		return err
	}
	entry := ruleMarker + formatExcludeRule(relativePath)
	if rules != "" && !strings.HasSuffix(rules, "\n") {
		entry = "\n" + entry
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return appendToFile(path, entry)
}

// RemoveExcludeRule undoes AddExcludeRule. It keeps a rule that the user wrote.
func (g Client) RemoveExcludeRule(relativePath string) error {
	path, rules, err := g.readExcludes()
	before, after, found := strings.Cut(rules, ruleMarker+formatExcludeRule(relativePath))
	if !found {
		return err
	}
	path = disk.ResolvePath(path)
	info, err := disk.Lstat(path)
	if err != nil {
		return err
	}
	return errors.Join(disk.WriteDurably(path, []byte(before+after)), disk.SetPerm(path, info.Perm()))
}
