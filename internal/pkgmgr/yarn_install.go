package pkgmgr

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// yarnIntegrity is the content of Yarn Classic's install marker.
type yarnIntegrity struct {
	Flags []string
	// LockfileEntries maps each pattern of the lockfile to its resolved URL.
	LockfileEntries map[string]string
}

// yarnEntry is one package of a Yarn Classic lockfile. Its dependencies are patterns.
type yarnEntry struct {
	resolved             string
	dependencies         []string
	optionalDependencies []string
}

// parseYarnLockfile returns the entries of a version 1 lockfile, by pattern.
func parseYarnLockfile(content []byte) map[string]*yarnEntry {
	entries := map[string]*yarnEntry{}
	entry := &yarnEntry{}
	var section string
	for line := range strings.Lines(string(content)) {
		text := strings.ReplaceAll(strings.TrimSpace(line), `"`, "")
		key, value, _ := strings.Cut(text, " ")
		switch {
		case text == "" || text[0] == '#':
		case line[0] != ' ':
			entry = &yarnEntry{}
			for pattern := range strings.SplitSeq(strings.TrimSuffix(text, ":"), ", ") {
				entries[pattern] = entry
			}
		case !strings.HasPrefix(line, "    "):
			section = key
			if key == "resolved" {
				entry.resolved = value
			}
		case section == "dependencies:":
			entry.dependencies = append(entry.dependencies, key+"@"+value)
		case section == "optionalDependencies:":
			entry.optionalDependencies = append(entry.optionalDependencies, key+"@"+value)
		}
	}
	return entries
}

// getPatternName returns the NAME of NAME@RANGE. A scoped name starts with @.
func getPatternName(pattern string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(pattern, "@"), "@")
	if strings.HasPrefix(pattern, "@") {
		return "@" + name
	}
	return name
}

// verifyYarnClassicInstall compares the lockfile with the install marker and the
// trees. wasCompared is false for a marker that does not list the lockfile's entries.
func verifyYarnClassicInstall(installation Installation, marker disk.File) (wasCompared bool, err error) {
	var integrity yarnIntegrity
	if err := textfile.ReadPlainJSON(marker.Path(), &integrity); err != nil {
		return false, err
	}
	for _, flag := range integrity.Flags {
		if flag == "production" || strings.HasPrefix(flag, "focus") {
			return false, &PartialInstallError{Option: flag}
		}
	}
	if integrity.LockfileEntries == nil {
		return false, nil
	}
	content, err := textfile.Read(installation.Lockfile.File.Path())
	if err != nil {
		return false, err
	}
	entries := parseYarnLockfile(content)
	for pattern, resolved := range integrity.LockfileEntries {
		// The marker also lists workspace packages, which resolve to no URL.
		if entry := entries[pattern]; resolved != "" && (entry == nil || entry.resolved != resolved) {
			return true, &StaleInstallError{LockfileName: installation.Lockfile.File.Name()}
		}
	}
	return true, newMismatchError(listMissingYarnPackages(installation, integrity, entries))
}

// listMissingYarnPackages returns the packages that the project requires and no
// tree has. Yarn does not record where it puts a package, so only names are compared.
func listMissingYarnPackages(installation Installation, integrity yarnIntegrity, entries map[string]*yarnEntry) []string {
	queue, optionalPatterns := listProjectPatterns(installation.Lockfile.File.Dir)
	isInstalled := listInstalledNames(installation.Trees)
	isVisited := map[string]bool{}
	isRequired := PackageSet{}
	var paths []string
	for i := 0; i < len(queue); i++ {
		pattern := queue[i]
		entry := entries[pattern]
		if entry == nil || isVisited[pattern] {
			continue
		}
		isVisited[pattern] = true
		name := getPatternName(pattern)
		isRequired[name] = true
		if _, wasResolved := integrity.LockfileEntries[pattern]; !wasResolved || !isInstalled[name] {
			paths = append(paths, path.Join(NodeModules, name))
		}
		queue = append(queue, entry.dependencies...)
		optionalPatterns = append(optionalPatterns, entry.optionalDependencies...)
	}
	// Yarn records neither --ignore-optional nor a package's platforms. That option leaves no optional package at all.
	var omittedPaths []string
	for _, pattern := range optionalPatterns {
		name := getPatternName(pattern)
		switch {
		case isRequired[name]:
		case isInstalled[name]:
			return paths
		case !namesOtherPlatform(name):
			omittedPaths = append(omittedPaths, path.Join(NodeModules, name))
		}
	}
	return append(paths, omittedPaths...)
}

// listProjectPatterns returns the dependencies of the package at project and of its workspace's members.
func listProjectPatterns(project *disk.Dir) (required, optional []string) {
	for _, dir := range append(ListWorkspaceMembers(project), project) {
		manifest := readNodePackage(dir)
		for name, versionRange := range manifest.OptionalDependencies {
			optional = append(optional, name+"@"+versionRange)
		}
		for _, section := range []map[string]string{manifest.Dependencies, manifest.DevDependencies} {
			for name, versionRange := range section {
				if _, isOptional := manifest.OptionalDependencies[name]; !isOptional {
					required = append(required, name+"@"+versionRange)
				}
			}
		}
	}
	return required, optional
}

func listInstalledNames(trees []*disk.Dir) PackageSet {
	names := PackageSet{}
	for _, root := range trees {
		for _, pkg := range Node.ListPackages(root) {
			names[Node.GetPackageName(pkg)] = true
		}
		for _, symlink := range ListPackageSymlinks(root) {
			names[symlink.Rel(root)] = true
		}
	}
	return names
}

var osNamePattern = regexp.MustCompile(`\b(?:aix|android|darwin|freebsd|linux|netbsd|openbsd|sunos|wasm32|win32|windows)\b`)

// namesOtherPlatform reports whether a package's name shows that it is for another operating system.
func namesOtherPlatform(name string) bool {
	if name == "fsevents" {
		return nodeOS != "darwin"
	}
	osName := osNamePattern.FindString(name)
	return osName != "" && osName != nodeOS
}

// verifyYarnBerryLocations fails if a package that the install marker lists is absent.
func verifyYarnBerryLocations(installation Installation, marker disk.File) error {
	content, err := textfile.Read(marker.Path())
	if err != nil {
		return err
	}
	var packages map[string]struct{ Locations []string }
	if err := yaml.Unmarshal(content, &packages); err != nil {
		return fmt.Errorf("%s: %w", marker.Path(), err)
	}
	var paths []string
	for pkg := range maps.Values(packages) {
		paths = append(paths, slices.DeleteFunc(pkg.Locations, func(location string) bool {
			return !strings.Contains(location, NodeModules+"/") || containsPackage(installation.Root.Parent, location)
		})...)
	}
	return newMismatchError(paths)
}
