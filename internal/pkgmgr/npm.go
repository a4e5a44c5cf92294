package pkgmgr

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

const (
	npmConfig = ".npmrc"
	// npmMarker lists the installed packages, in the format of package-lock.json.
	npmMarker = ".package-lock.json"
)

// Npm is the npm package manager.
var Npm = &Manager{Name: "npm", InstallCommand: "npm ci", lockfileNames: []string{"package-lock.json", "npm-shrinkwrap.json"}}

// npmPackages is the "packages" field of a lockfile, keyed by installed path.
type npmPackages map[string]npmPackage

type npmPackage struct {
	Version              string
	Integrity            string
	Optional             bool
	Link                 bool
	OS                   stringList
	CPU                  stringList
	OptionalDependencies map[string]string
}

func (p npmPackage) supportsPlatform() bool {
	return isPlatformAllowed(p.OS, nodeOS) && isPlatformAllowed(p.CPU, nodeCPU)
}

func readNpmPackages(file *disk.File) (npmPackages, error) {
	var lockfile struct{ Packages npmPackages }
	err := textfile.ReadPlainJSON(file.Path(), &lockfile)
	return lockfile.Packages, err
}

// verifyNpmInstall compares the lockfile with the install marker and the trees.
// wasCompared is false for a lockfile without "packages", as in version 1.
func verifyNpmInstall(installation Installation, marker disk.File) (wasCompared bool, err error) {
	lists, err := iter.MapErr([]disk.File{installation.Lockfile.File, marker}, readNpmPackages)
	if err != nil {
		return false, err
	}
	expected := lists[0]
	installed := lists[1]
	if expected == nil {
		return false, nil
	}
	project := installation.Root.Parent
	return true, newMismatchError(slices.Concat(
		listMissingPackages(expected, installed, project),
		listOmittedOptionalPackages(expected, installed),
		listExtraneousPackages(expected, project, installation.Trees),
	))
}

// listMissingPackages returns the expected paths that are absent or contain something else.
func listMissingPackages(expected, installed npmPackages, project *disk.Dir) []string {
	var paths []string
	for path, expectedPackage := range expected {
		actual, isInstalled := installed[path]
		maySkip := expectedPackage.Optional || !expectedPackage.supportsPlatform()
		if !strings.Contains(path, NodeModules+"/") || !isInstalled && maySkip {
			continue
		}
		isSameVersion := isInstalled && actual.Version == expectedPackage.Version && actual.Integrity == expectedPackage.Integrity
		_, isSymlink := project.FileAtPath(path)
		if !isSameVersion || isSymlink != expectedPackage.Link || !containsPackage(project, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// listOmittedOptionalPackages detects --omit=optional, which npm does not record.
// A complete install also skips an optional package whose build fails, so it
// returns those that support this platform only if none at all is installed.
func listOmittedOptionalPackages(expected, installed npmPackages) []string {
	var paths []string
	for dependentPath, dependent := range expected {
		if dependent.Optional {
			if _, isInstalled := installed[dependentPath]; isInstalled {
				return nil
			}
			continue
		}
		for name := range dependent.OptionalDependencies {
			path := expected.resolvePackage(dependentPath, name)
			if pkg := expected[path]; pkg.Optional && pkg.supportsPlatform() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// resolvePackage returns the path at which the package at dependentPath finds name, or "".
func (p npmPackages) resolvePackage(dependentPath, name string) string {
	for dir := dependentPath; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, NodeModules, name)
		if _, exists := p[path]; exists {
			return path
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// listExtraneousPackages returns the top-level packages that the lockfile does not
// list. Deeper packages are not checked: a package may bundle its own node_modules.
func listExtraneousPackages(expected npmPackages, project *disk.Dir, trees []*disk.Dir) []string {
	var paths []string
	for _, root := range trees {
		for _, pkg := range Node.ListPackages(root) {
			path := pkg.Rel(project)
			_, isExpected := expected[path]
			isTopLevel := pkg.Parent == root || pkg.Parent.Parent == root
			if isTopLevel && !isExpected && pkg.Contains(NodeManifest) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
