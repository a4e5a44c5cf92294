package pkgmgr

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"

	"al.essio.dev/pkg/shellescape"
)

const (
	nodeBinDir     = ".bin"
	ignoreFileName = ".gitignore"
	// stubModule has a name that no real package uses, so an install over the stub cannot load it.
	stubModule  = "wtjanitor-packed.cjs"
	stubMessage = "The packages of this worktree are packed. To restore them, run: wtjanitor unpack"
	// stubBlockBytes is the assumed allocation of each generated file and directory.
	stubBlockBytes = 4096
)

// stubModuleSource takes the message. Bun evaluates a module before it checks the
// imported names only if the module uses module.exports.
const stubModuleSource = "module.exports = {};\nthrow new Error(%q);\n"

// stubToolScript takes the quoted path of the executable. It contains no path of the
// worktree, which may be moved. Its second line identifies it, so that it never runs itself again.
const stubToolScript = `#!/bin/sh
# wtjanitor stub
wtjanitor=%s
[ -x "$wtjanitor" ] || wtjanitor=wtjanitor
case $0 in /*) tool=$0 ;; *) tool=$PWD/$0 ;; esac
"$wtjanitor" -C "${tool%%/*}/../.." unpack --quiet </dev/null >&2
{ read -r line && read -r line; } <"$tool"
[ "$line" = '# wtjanitor stub' ] || exec "$tool" "$@"
printf '%%s\n' "wtjanitor: ${0##*/} is packed, and wtjanitor unpack did not restore it" >&2
exit 127
`

// StubLayout lists what the stub of one node_modules contains. Every name is that of an
// entry of the walked tree, so none can refer to a path outside the stub.
type StubLayout struct {
	PackageNames []string
	ToolNames    []string
	// mtime is given to every entry, so that the stub does not count as activity.
	mtime int64
	perm  fs.FileMode
	// hasIgnoreFile means that git may ignore the tree only through its own .gitignore.
	hasIgnoreFile bool
}

// NewStubLayout returns the layout for the node_modules at root: its tools, its workspace
// packages, and each of its packages that a package.json of the project depends on.
func NewStubLayout(root *disk.Dir) StubLayout {
	declared, isComplete := readDeclaredDependencies(root.Parent)
	return newStubLayout(root, func(name string) bool { return declared[name] || !isComplete })
}

// ApproximateStubBytes is EstimateAllocatedBytes without reading a file. It assumes a
// typical number of direct dependencies.
func ApproximateStubBytes(root *disk.Dir) int64 {
	const typicalDependencyCount = 30
	var packageCount int
	return newStubLayout(root, func(string) bool {
		packageCount++
		return packageCount <= typicalDependencyCount
	}).EstimateAllocatedBytes()
}

func newStubLayout(root *disk.Dir, isDirectDependency func(name string) bool) StubLayout {
	layout := StubLayout{mtime: root.Mtime, perm: fs.FileMode(root.Perm()&0o777 | 0o700), hasIgnoreFile: root.Contains(ignoreFileName)}
	for _, pkg := range listTopLevelPackages(root) {
		if name := pkg.Rel(root); isDirectDependency(name) {
			layout.PackageNames = append(layout.PackageNames, name)
		}
	}
	for _, symlink := range ListPackageSymlinks(root) {
		if symlink.Name()[0] != '.' {
			layout.PackageNames = append(layout.PackageNames, symlink.Rel(root))
		}
	}
	if binDir := root.Child(nodeBinDir); binDir != nil {
		for file := range binDir.Files() {
			layout.ToolNames = append(layout.ToolNames, file.Name())
		}
	}
	return layout
}

// readDeclaredDependencies reads every package.json in and below project, since the
// dependencies of a workspace are hoisted. isComplete is false if project's own is invalid.
func readDeclaredDependencies(project *disk.Dir) (names PackageSet, isComplete bool) {
	names = PackageSet{}
	project.Visit(func(dir *disk.Dir) bool {
		if dir.Name == NodeModules || dir.Name == ".git" {
			return false
		}
		file, found := dir.File(NodeManifest)
		if !found {
			return true
		}
		var manifest struct{ Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]any }
		err := textfile.ReadJSON(file.Path(), &manifest)
		if dir == project {
			isComplete = err == nil
		}
		for _, group := range []map[string]any{manifest.Dependencies, manifest.DevDependencies, manifest.OptionalDependencies, manifest.PeerDependencies} {
			for name := range group {
				names[name] = true
			}
		}
		return true
	})
	return names, isComplete
}

// EstimateAllocatedBytes returns the disk space that the stub takes.
func (l StubLayout) EstimateAllocatedBytes() int64 {
	const blocksPerPackage = 3
	blockCount := 2 + blocksPerPackage*len(l.PackageNames) + len(l.ToolNames) + min(1, len(l.ToolNames))
	return int64(blockCount) * stubBlockBytes
}

// Write creates the stub at destination, which must not exist. Its tools run the
// wtjanitor at executablePath or, if that is absent, the one on PATH.
func (l StubLayout) Write(destination, executablePath string) error {
	files, err := l.generateFiles(executablePath)
	if err != nil {
		return err
	}
	if err := os.Mkdir(destination, l.perm); err != nil {
		return err
	}
	for relativePath, content := range files {
		perm := fs.FileMode(0o644)
		if path.Dir(relativePath) == nodeBinDir {
			perm = 0o755
		}
		filePath := filepath.Join(destination, relativePath)
		if err := os.MkdirAll(filepath.Dir(filePath), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filePath, content, perm); err != nil {
			return err
		}
	}
	return filepath.WalkDir(destination, func(entryPath string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return disk.SetMtime(entryPath, l.mtime)
	})
}

// generateFiles returns the content of each file by relative path.
func (l StubLayout) generateFiles(executablePath string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range l.PackageNames {
		manifest, err := generateStubManifest(name)
		if err != nil {
			return nil, err
		}
		files[path.Join(name, NodeManifest)] = manifest
		files[path.Join(name, stubModule)] = fmt.Appendf(nil, stubModuleSource, stubMessage)
	}
	for _, name := range l.ToolNames {
		files[path.Join(nodeBinDir, name)] = fmt.Appendf(nil, stubToolScript, shellescape.Quote(executablePath))
	}
	if l.hasIgnoreFile {
		files[ignoreFileName] = []byte("*\n")
	}
	var listing stubListing
	for _, relativePath := range slices.Sorted(maps.Keys(files)) {
		entry := stubListingEntry{Path: textfile.RawString(relativePath), SHA256: computeStubChecksum(files[relativePath])}
		listing.Files = append(listing.Files, entry)
	}
	marker, err := json.Marshal(listing)
	files[stubMarker] = marker
	return files, err
}

// generateStubManifest maps every subpath to a module that throws. Node rejects a named
// import before it evaluates the module, so for an import the message is instead the
// target itself: Node quotes an invalid target in its resolution error.
func generateStubManifest(name string) ([]byte, error) {
	// Conditions match in order, which a map would not keep.
	conditions := struct {
		Bun     string `json:"bun"`
		Require string `json:"require"`
		Default string `json:"default"`
	}{Bun: "./" + stubModule, Require: "./" + stubModule, Default: stubMessage}
	return json.MarshalIndent(map[string]any{
		"name":    name,
		"version": stubVersion,
		"main":    stubModule,
		"exports": map[string]any{".": conditions, "./*": conditions},
	}, "", "  ")
}
