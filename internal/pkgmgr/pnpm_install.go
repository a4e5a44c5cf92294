package pkgmgr

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

const (
	pnpmVirtualStoreDir = ".pnpm"
	// pnpmInstalledLockfile, below the tree's root, is the part of the lockfile that is installed.
	pnpmInstalledLockfile = pnpmVirtualStoreDir + "/lock.yaml"
	// pnpmStatePrefix starts the name of a cache of absolute paths, which pnpm writes again if it is absent.
	pnpmStatePrefix = ".pnpm-workspace-state"
)

// PathBoundError reports a file that makes its tree work only at its current path.
type PathBoundError struct {
	// Path is relative to the directory of the lockfile.
	Path string
}

func (e *PathBoundError) Error() string { return e.Path + " contains an absolute path" }

// IsPnpmStateFile reports whether file describes one checkout, and must not be copied with its tree.
func IsPnpmStateFile(file disk.File) bool {
	return file.Dir.Name == NodeModules && strings.HasPrefix(file.Name(), pnpmStatePrefix)
}

// CheckPnpmTreeIsReusable rejects, without walking it, the tree at rootPath if it
// was installed from another lockfile or only in part, or if it has absolute shims,
// as pnpm 10 writes.
func CheckPnpmTreeIsReusable(rootPath string, lockfile disk.File) error {
	expected, err := os.ReadFile(lockfile.Path())
	if err != nil {
		return err
	}
	installed, err := os.ReadFile(filepath.Join(rootPath, pnpmInstalledLockfile))
	// The lockfile may start with another YAML document, for pnpm's own dependencies.
	if err != nil || len(installed) == 0 || !bytes.HasSuffix(expected, installed) {
		return &PackageMismatchError{Path: path.Join(NodeModules, pnpmInstalledLockfile)}
	}
	shims, _ := os.ReadDir(filepath.Join(rootPath, nodeBinDir)) // A tree without tools has no such directory.
	if len(shims) > 0 && shims[0].Type().IsRegular() {
		return checkShimIsRelative(filepath.Dir(rootPath), path.Join(NodeModules, nodeBinDir, shims[0].Name()))
	}
	return nil
}

func checkShimIsRelative(projectPath, relativePath string) error {
	content, err := textfile.Read(filepath.Join(projectPath, relativePath))
	if err != nil {
		return err
	}
	// The first test also holds for a tree that has been moved.
	if bytes.Contains(content, []byte(`NODE_PATH="/`)) || bytes.Contains(content, []byte(projectPath+"/")) {
		return &PathBoundError{Path: relativePath}
	}
	return nil
}

// verifyPnpmInstall checks that every dependency of every project is installed, and that the trees can be moved.
func verifyPnpmInstall(installation Installation, marker disk.File) error {
	if err := CheckPnpmTreeIsReusable(installation.Root.Path(), installation.Lockfile.File); err != nil {
		return err
	}
	var state struct {
		Included        map[string]bool
		VirtualStoreDir string `yaml:"virtualStoreDir"`
		NodeLinker      string `yaml:"nodeLinker"`
	}
	if err := readLastYAMLDocument(marker, &state); err != nil {
		return err
	}
	for _, section := range slices.Sorted(maps.Keys(state.Included)) {
		if !state.Included[section] {
			return &PartialInstallError{Option: "no " + section}
		}
	}
	project := installation.Root.Parent
	if filepath.IsAbs(state.VirtualStoreDir) {
		return &PathBoundError{Path: marker.Rel(project)}
	}
	for _, root := range installation.Trees {
		for file := range root.AllFiles() {
			if file.Dir.Name != nodeBinDir || !file.IsRegular() {
				continue
			}
			if err := checkShimIsRelative(project.Path(), file.Rel(project)); err != nil {
				return err
			}
		}
	}
	if state.NodeLinker == "hoisted" {
		return nil // A project's dependency may be in any tree above it.
	}
	return verifyPnpmImporters(installation)
}

// verifyPnpmImporters checks that each project has a symlink for each of its required dependencies.
func verifyPnpmImporters(installation Installation) error {
	var lockfile struct {
		Importers map[string]struct {
			Dependencies    map[string]any
			DevDependencies map[string]any `yaml:"devDependencies"`
		}
	}
	if err := readLastYAMLDocument(installation.Lockfile.File, &lockfile); err != nil {
		return err
	}
	var paths []string
	for dir, importer := range lockfile.Importers {
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(importer.Dependencies)), maps.Keys(importer.DevDependencies)) {
			packagePath := path.Join(dir, NodeModules, name)
			if _, isSymlink := installation.Root.Parent.FileAtPath(packagePath); !isSymlink {
				paths = append(paths, packagePath)
			}
		}
	}
	return newMismatchError(paths)
}

func readLastYAMLDocument(file disk.File, value any) error {
	content, err := textfile.Read(file.Path())
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var document yaml.Node
	for err == nil {
		err = decoder.Decode(&document)
	}
	if errors.Is(err, io.EOF) {
		err = document.Decode(value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path(), err)
	}
	return nil
}
