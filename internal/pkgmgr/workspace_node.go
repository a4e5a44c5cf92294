package pkgmgr

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"wtjanitor/internal/textfile"
)

// nodeWorkspace has the Node manifests of a repository, by directory.
type nodeWorkspace struct {
	packages map[string]nodePackage
	// patterns are the globs that select the members of the workspace rooted at each directory.
	patterns map[string][]string
}

func newNodeWorkspace() nodeWorkspace {
	return nodeWorkspace{packages: map[string]nodePackage{}, patterns: map[string][]string{}}
}

type nodePackage struct {
	Name string
	// PackageManager is NAME@VERSION, or empty.
	PackageManager string
	// Workspaces is a list of patterns or, for Yarn, an object whose "packages" field is one.
	Workspaces           any
	Dependencies         map[string]string
	DevDependencies      map[string]string
	PeerDependencies     map[string]string
	OptionalDependencies map[string]string
}

// parsePackage keeps the fields that it decoded before an error.
func (n nodeWorkspace) parsePackage(file string, content []byte) error {
	var pkg nodePackage
	err := textfile.DecodeJSON(file, content, &pkg)
	dir := path.Dir(file)
	n.packages[dir] = pkg
	n.patterns[dir] = append(n.patterns[dir], pkg.listPatterns()...)
	return err
}

func (n nodeWorkspace) parsePnpmWorkspace(file string, content []byte) error {
	var document struct{ Packages []string }
	err := yaml.Unmarshal(content, &document)
	dir := path.Dir(file)
	n.patterns[dir] = append(n.patterns[dir], document.Packages...)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (p nodePackage) listPatterns() []string {
	value := p.Workspaces
	if object, isObject := value.(map[string]any); isObject {
		value = object["packages"]
	}
	list, _ := value.([]any)
	var patterns []string
	for _, pattern := range list {
		patterns = append(patterns, fmt.Sprint(pattern))
	}
	return patterns
}

// isMember applies the patterns of root to dir, in order. A pattern that starts with ! excludes.
func (n nodeWorkspace) isMember(dir, root string) bool {
	isMember := false
	for _, pattern := range n.patterns[root] {
		glob, isNegated := strings.CutPrefix(pattern, "!")
		if matches, _ := doublestar.Match(path.Join(root, glob), dir); matches {
			isMember = !isNegated
		}
	}
	return isMember
}

func (n nodeWorkspace) addPackagesTo(result *Workspace) {
	memberDirsByName := map[string]string{}
	for _, dir := range slices.Sorted(maps.Keys(n.packages)) {
		for root := dir; root != "."; {
			root = path.Dir(root)
			if n.isMember(dir, root) {
				memberDirsByName[n.packages[dir].Name] = dir
				result.Dependencies[dir] = nil
			}
		}
	}
	for dir, pkg := range n.packages {
		for _, section := range []map[string]string{pkg.Dependencies, pkg.DevDependencies, pkg.PeerDependencies, pkg.OptionalDependencies} {
			for name, version := range section {
				if dependency := resolveNodeDependency(memberDirsByName, dir, name, version); dependency != "" {
					result.Dependencies[dir] = append(result.Dependencies[dir], dependency)
				}
			}
		}
	}
}

// resolveNodeDependency returns the directory of a dependency of the package in dir, or "" if it is not in the repository.
func resolveNodeDependency(memberDirsByName map[string]string, dir, name, version string) string {
	protocol, target, _ := strings.Cut(version, ":")
	switch protocol {
	case "file", "link", "portal":
		return path.Join(dir, target)
	case "workspace":
		if strings.HasPrefix(target, ".") {
			return path.Join(dir, target)
		}
		// An alias has the form workspace:NAME@RANGE.
		if aliasedName, _, _ := strings.CutLast(target, "@"); aliasedName != "" && aliasedName != target {
			return memberDirsByName[aliasedName]
		}
	}
	return memberDirsByName[name]
}
