package artifact

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wtjanitor/internal/disk"
)

// pattern is a regular expression that must match a whole string. It is compiled
// on first use, so that the tables cost nothing at startup.
type pattern func() *regexp.Regexp

func newPattern(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + expression + `)$`) })
}

// outputRule matches regular files that a build tool writes, and writes again if they are absent.
type outputRule struct {
	// dirPattern matches the path of the file's directory relative to the artifact, which is empty for the root.
	dirPattern  pattern
	namePattern pattern
	// siblingExtension, if set, requires a file with the same stem and this extension in the same directory.
	siblingExtension string
}

func newRule(dirExpression, nameExpression string) outputRule {
	return outputRule{dirPattern: newPattern(dirExpression), namePattern: newPattern(nameExpression)}
}

func (r outputRule) requireSibling(extension string) outputRule {
	r.siblingExtension = extension
	return r
}

func (r outputRule) matchesFile(file disk.File) bool {
	name := file.Name()
	if !r.namePattern().MatchString(name) {
		return false
	}
	return r.siblingExtension == "" || file.Dir.Contains(strings.TrimSuffix(name, path.Ext(name))+r.siblingExtension)
}

// userExtensions belong to credentials, databases, notes and scripts. They override every rule.
var userExtensions = []string{
	".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".tfstate",
	".db", ".db-wal", ".sqlite", ".sqlite3", ".sqlite-wal", ".sql", ".csv",
	".md", ".patch", ".diff", ".bak", ".sh",
}

func hasUserFileName(name string) bool {
	return strings.HasPrefix(name, ".env") || slices.Contains(userExtensions, strings.ToLower(path.Ext(name)))
}

// FindKnownOutput returns the files, in the artifact at root, that its tool is known
// to write. It judges by path alone. It omits every file of a repository inside the
// artifact, so that a stored clone stays complete.
func (k *Kind) FindKnownOutput(root *disk.Dir) map[disk.File]bool {
	if len(k.outputRules) == 0 {
		return nil
	}
	output := map[disk.File]bool{}
	root.Visit(func(dir *disk.Dir) bool {
		if dir.Contains(".git") || dir.Contains("HEAD") && dir.Contains("objects") {
			return false
		}
		relativePath := dir.Rel(root)
		for _, rule := range k.outputRules {
			if dir.FileCount() == 0 || !rule.dirPattern().MatchString(relativePath) {
				continue
			}
			for file := range dir.Files() {
				if file.IsRegular() && !hasUserFileName(file.Name()) && rule.matchesFile(file) {
					output[file] = true
				}
			}
		}
		return true
	})
	return output
}
