// Package artifact classifies directories. An artifact is a directory that git
// ignores and a tool generates: a dependency tree, build output or a cache.
package artifact

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
)

// Class determines how an artifact may be shared.
type Class uint8

const (
	// Build output and caches may only be reflinked: tools judge their freshness by mtime.
	Build Class = iota
	// Dependencies are identical in any checkout, so they can be linked and seeded.
	Dependencies
	// PathBound dependencies embed their own absolute path.
	PathBound
)

// Kind is a type of artifact. Compare kinds by pointer: several can have one Name.
type Kind struct {
	// Name is the directory's name, or the pattern of a custom kind. A generic kind
	// may also have the name of its parent in front, or be named after its tag.
	Name  string
	Class Class
	// Ecosystem describes the packages in the directory. It is zero if there are none.
	Ecosystem pkgmgr.Ecosystem
	// IsCustom is true for a kind from the user's configuration, of which only Name is known.
	IsCustom bool
	// IsGeneric is true for a kind that is inferred from a conventional name or from a
	// tag inside the directory. A custom kind overrides it, and every rule of
	// .worktreeinclude applies to its files.
	IsGeneric bool
	// IsOpaqueInstall is true for installed packages that Ecosystem does not describe.
	// Their tool would not notice a missing file.
	IsOpaqueInstall bool

	// siblingMarkers and childMarkers are patterns for the names beside and in
	// the directory that identify its tool. At least one must match.
	siblingMarkers []string
	childMarkers   []string
	// tags, if set, are names that must all be in the directory, whose own name is then arbitrary.
	tags []string
	// outputRules match the files that the tool is known to write.
	outputRules []outputRule
	// buildCommand recreates a directory that no package manager installs.
	buildCommand string
	// secretPatterns match the files, relative to the directory, that no rebuild recreates.
	secretPatterns []string
}

// Rebuild describes how a deleted artifact is recreated.
type Rebuild struct {
	// Command is for display. It is empty for a cache that its tool refills.
	Command string
	// Dir is the working directory of Command, relative to the worktree root.
	Dir string
}

// FindRebuild returns how to recreate the artifact of this kind whose parent is project.
func (k *Kind) FindRebuild(project, worktreeRoot *disk.Dir) Rebuild {
	if k.IsGeneric && strings.Contains(k.Name, "/") {
		project = project.Parent
	}
	if lockfile, found := k.Ecosystem.FindLockfile(project, worktreeRoot); found {
		return Rebuild{Command: lockfile.Manager.InstallCommand, Dir: path.Clean(lockfile.File.Dir.Rel(worktreeRoot))}
	}
	return Rebuild{Command: cmp.Or(k.buildCommand, k.Ecosystem.DefaultCommand), Dir: path.Clean(project.Rel(worktreeRoot))}
}

// IsProjectDir reports whether dir contains a marker that belongs beside an artifact of this kind.
func (k *Kind) IsProjectDir(dir *disk.Dir) bool { return containsMatch(dir, k.siblingMarkers) }

// IsMetadata reports whether the file, inside an artifact of this kind, is needed
// to recognize the artifact, to keep it ignored or to find the edits in it.
func (k *Kind) IsMetadata(file disk.File) bool {
	name := file.Name()
	return k.Ecosystem.IsManifest(file) || slices.Contains(k.childMarkers, name) || slices.Contains(k.tags, name) || name == ".gitignore"
}

// ListSecrets returns the files in the artifact at root that no rebuild recreates.
func (k *Kind) ListSecrets(root *disk.Dir) []disk.File {
	var secrets []disk.File
	for _, pattern := range k.secretPatterns {
		dir := root.DirAtPath(path.Dir(pattern))
		if dir == nil {
			continue
		}
		for file := range dir.Files() {
			if matchesPattern(path.Base(pattern), file.Name()) {
				secrets = append(secrets, file)
			}
		}
	}
	return secrets
}

// Table is the built-in kinds plus the user's custom kinds.
type Table struct{ customKinds []*Kind }

// NewTable returns a table with a custom kind for each pattern. A pattern with a
// slash matches the path relative to the worktree root, and any other pattern
// matches a directory's name. Custom kinds require no marker.
func NewTable(patterns []string) Table {
	var table Table
	for _, pattern := range patterns {
		name := strings.TrimPrefix(strings.TrimSuffix(pattern, "/"), "./")
		table.customKinds = append(table.customKinds, &Kind{Name: name, IsCustom: true})
	}
	return table
}

// FindKind returns the kind of the entry called name in parent, or nil. It
// considers only names and markers: the directory is an artifact only if git
// also ignores it and tracks nothing in it.
func (t Table) FindKind(worktreeRoot, parent *disk.Dir, name string) *Kind {
	for _, kind := range builtinKinds {
		if kind.Name == name && (kind.IsProjectDir(parent) || containsMatch(parent.Child(name), kind.childMarkers)) {
			return kind
		}
	}
	for _, kind := range t.customKinds {
		subject := name
		if strings.Contains(kind.Name, "/") {
			subject = path.Join(parent.Rel(worktreeRoot), name)
		}
		if matchesPattern(strings.TrimPrefix(kind.Name, "/"), subject) {
			return kind
		}
	}
	return findGenericKind(parent.Child(name))
}

// findGenericKind returns the generic kind of dir, which may be nil. The root of a
// repository or of a CMake project holds sources, whatever else it contains.
func findGenericKind(dir *disk.Dir) *Kind {
	if dir == nil {
		return nil
	}
	for _, kind := range genericKinds {
		if kind.matchesGenericDir(dir) && !dir.Contains(".git") && !dir.Contains("CMakeLists.txt") {
			return kind
		}
	}
	return nil
}

func (k *Kind) matchesGenericDir(dir *disk.Dir) bool {
	if len(k.tags) > 0 {
		return !slices.ContainsFunc(k.tags, func(tag string) bool { return !dir.Contains(tag) })
	}
	if parentName, name, hasParentName := strings.Cut(k.Name, "/"); hasParentName {
		return dir.Name == name && dir.Parent.Name == parentName && k.IsProjectDir(dir.Parent.Parent)
	}
	return dir.Name == k.Name && k.IsProjectDir(dir.Parent)
}

// ListInstallableKinds returns the kinds that are installed from a lockfile.
func ListInstallableKinds() []*Kind {
	return slices.DeleteFunc(slices.Clone(builtinKinds), func(kind *Kind) bool { return !kind.Ecosystem.HasLockfiles() })
}

// IsDependencyName reports whether a directory called name may be a dependency tree.
func IsDependencyName(name string) bool {
	return slices.ContainsFunc(builtinKinds, func(kind *Kind) bool { return kind.Class != Build && kind.Name == name })
}

// containsMatch reports whether dir, which may be nil, has an entry that matches any of the patterns.
func containsMatch(dir *disk.Dir, patterns []string) bool {
	return dir != nil && slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return dir.Contains(pattern)
		}
		for file := range dir.Files() {
			if matchesPattern(pattern, file.Name()) {
				return true
			}
		}
		return slices.ContainsFunc(dir.Dirs, func(child *disk.Dir) bool { return matchesPattern(pattern, child.Name) })
	})
}

func matchesPattern(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
	return isMatch
}
