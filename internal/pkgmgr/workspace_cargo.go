package pkgmgr

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const cargoManifestName = "Cargo.toml"

// cargoWorkspace has the Cargo manifests of a repository, by directory.
type cargoWorkspace map[string]cargoManifest

// cargoDependencyTables is the tables of a Cargo manifest that list dependencies.
type cargoDependencyTables struct {
	Dependencies      map[string]any
	DevDependencies   map[string]any `toml:"dev-dependencies"`
	BuildDependencies map[string]any `toml:"build-dependencies"`
}

type cargoManifest struct {
	cargoDependencyTables
	Package   map[string]any
	Target    map[string]cargoDependencyTables
	Patch     map[string]map[string]any
	Workspace struct {
		Members      []string
		Dependencies map[string]any
	}
}

// parseManifest keeps the fields that it decoded before an error.
func (c cargoWorkspace) parseManifest(file string, content []byte) error {
	var manifest cargoManifest
	err := toml.Unmarshal(content, &manifest)
	c[path.Dir(file)] = manifest
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (m cargoManifest) listDependencyTables() []map[string]any {
	tables := slices.Collect(maps.Values(m.Patch))
	for _, section := range slices.AppendSeq([]cargoDependencyTables{m.cargoDependencyTables}, maps.Values(m.Target)) {
		tables = append(tables, section.Dependencies, section.DevDependencies, section.BuildDependencies)
	}
	return tables
}

func (c cargoWorkspace) addPackagesTo(result *Workspace) {
	for _, dir := range slices.Sorted(maps.Keys(c)) {
		manifest := c[dir]
		for _, member := range manifest.Workspace.Members {
			if !strings.ContainsAny(member, "*?[") {
				result.CargoMembers = append(result.CargoMembers, path.Join(dir, member))
			}
		}
		var dependencyDirs []string
		for _, table := range manifest.listDependencyTables() {
			for name, declaration := range table {
				if dependencyDir := c.resolveDependency(dir, name, declaration); dependencyDir != "" {
					dependencyDirs = append(dependencyDirs, dependencyDir)
				}
			}
		}
		if manifest.Package != nil || len(dependencyDirs) > 0 {
			result.Dependencies[dir] = append(result.Dependencies[dir], dependencyDirs...)
		}
	}
}

// resolveDependency returns the directory of a path dependency, which may be inherited
// from a workspace at or above dir. It returns "" for any other dependency.
func (c cargoWorkspace) resolveDependency(dir, name string, declaration any) string {
	fields, _ := declaration.(map[string]any)
	if fields["workspace"] == true {
		for dir != "." && c[dir].Workspace.Dependencies[name] == nil {
			dir = path.Dir(dir)
		}
		fields, _ = c[dir].Workspace.Dependencies[name].(map[string]any)
	}
	if relativePath, hasPath := fields["path"].(string); hasPath {
		return path.Join(dir, relativePath)
	}
	return ""
}
