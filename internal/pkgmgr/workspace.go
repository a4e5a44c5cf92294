package pkgmgr

import "path"

// Workspace is the dependency graph of a monorepo's packages, which are identified by their directories.
type Workspace struct {
	// Dependencies has a key for each package.
	Dependencies map[string][]string
	// CargoMembers are listed without a glob, so Cargo fails if one is absent.
	CargoMembers []string
}

// FindEnclosingPackage returns "." if no package below the root contains dir.
func (w *Workspace) FindEnclosingPackage(dir string) string {
	for ; dir != "."; dir = path.Dir(dir) {
		if _, isPackage := w.Dependencies[dir]; isPackage {
			break
		}
	}
	return dir
}

// IsWorkspaceManifest reports whether WorkspaceParser understands the file at the given path.
func IsWorkspaceManifest(file string) bool {
	name := path.Base(file)
	return name == NodeManifest || name == PnpmWorkspaceFile || name == cargoManifestName
}

// WorkspaceParser builds a Workspace from the Node and Cargo manifests of a repository.
type WorkspaceParser struct {
	node  nodeWorkspace
	cargo cargoWorkspace
}

// NewWorkspaceParser returns a parser that has no manifests.
func NewWorkspaceParser() *WorkspaceParser {
	return &WorkspaceParser{node: newNodeWorkspace(), cargo: cargoWorkspace{}}
}

// ParseManifest adds the manifest at file, which is relative to the repository's
// root. It keeps the fields that it decoded before an error.
func (p *WorkspaceParser) ParseManifest(file string, content []byte) error {
	switch path.Base(file) {
	case NodeManifest:
		return p.node.parsePackage(file, content)
	case PnpmWorkspaceFile:
		return p.node.parsePnpmWorkspace(file, content)
	case cargoManifestName:
		return p.cargo.parseManifest(file, content)
	}
	return nil
}

// BuildWorkspace resolves the dependencies among the parsed manifests.
func (p *WorkspaceParser) BuildWorkspace() *Workspace {
	workspace := &Workspace{Dependencies: map[string][]string{}}
	p.node.addPackagesTo(workspace)
	p.cargo.addPackagesTo(workspace)
	return workspace
}
