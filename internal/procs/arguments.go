package procs

import (
	"os"
	"path/filepath"
	"strings"
)

// pathSeparators end a path inside an argument.
const pathSeparators = " \t\n\"':;,=&|()"

// FindPathsUnder returns the absolute paths at or below dir that occur in argument,
// which may be a path, --flag=path, a list of paths or a script.
func FindPathsUnder(argument, dir string) []string {
	var paths []string
	for remainder := argument; ; {
		_, after, found := strings.Cut(remainder, dir)
		if !found {
			return paths
		}
		if suffix := cutPath(after); suffix == "" || suffix[0] == '/' {
			paths = append(paths, dir+suffix)
		}
		remainder = after
	}
}

// cutPath returns text up to the first of pathSeparators.
func cutPath(text string) string {
	if end := strings.IndexAny(text, pathSeparators); end >= 0 {
		return text[:end]
	}
	return text
}

// ArgumentResolver finds the canonical spellings of the paths in arguments. It caches
// symlink targets, so it is not safe for concurrent use. The zero value is ready for use.
type ArgumentResolver struct {
	resolvedPaths map[string]string
}

// ListSpellings returns the arguments of process, their variants with symlinks
// resolved (/tmp is one on macOS), and the aliases of the paths in them.
func (r *ArgumentResolver) ListSpellings(process Process) []string {
	var spellings []string
	for _, argument := range process.Args {
		if !strings.Contains(argument, "/") {
			continue
		}
		spellings = append(spellings, argument)
		// Each path is replaced in place, so one that continues after a space stays whole.
		var rewritten strings.Builder
		for remainder := argument; remainder != ""; {
			word := remainder[:max(1, len(cutPath(remainder)))]
			remainder = remainder[len(word):]
			if filepath.IsAbs(word) {
				word = r.resolvePath(word, 0)
				spellings = append(spellings, process.ListAliases(word)...)
			}
			rewritten.WriteString(word)
		}
		if rewritten.String() != argument {
			spellings = append(spellings, rewritten.String())
		}
		if filepath.IsAbs(argument) && cutPath(argument) != argument {
			spellings = append(spellings, r.resolvePath(argument, 0))
		}
	}
	return spellings
}

// resolvePath also follows a dangling symlink, whose target may have just been quarantined.
func (r *ArgumentResolver) resolvePath(path string, linkCount int) string {
	const (
		maxLinkCount  = 40
		maxPathLength = 4096
	)
	// The path is not cleaned, because ".." after a symlink names the parent of the target.
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || linkCount > maxLinkCount || len(path) > maxPathLength {
		return path
	}
	if resolved, found := r.resolvedPaths[path]; found {
		return resolved
	}
	parent = r.resolvePath(parent, linkCount)
	resolved := filepath.Join(parent, name)
	// A link below /proc, such as /proc/self/cwd, would be resolved for the wrong process.
	if target, err := os.Readlink(resolved); err == nil && !strings.HasPrefix(resolved, "/proc/") {
		if !filepath.IsAbs(target) {
			target = parent + "/" + target
		}
		resolved = r.resolvePath(target, linkCount+1)
	}
	if r.resolvedPaths == nil {
		r.resolvedPaths = map[string]string{}
	}
	r.resolvedPaths[path] = resolved
	return resolved
}
