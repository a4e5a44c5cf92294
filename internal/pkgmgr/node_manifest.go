package pkgmgr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// nodeOS and nodeCPU are the names of this platform in a manifest's "os" and "cpu" fields.
var (
	nodeOS  = runtime.GOOS
	nodeCPU = cmp.Or(map[string]string{"amd64": "x64", "386": "ia32", "ppc64le": "ppc64"}[runtime.GOARCH], runtime.GOARCH)
)

// stringList decodes from a JSON array of strings, or from one string.
type stringList []string

func (l *stringList) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte(`"`)) {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(l))
}

// isPlatformAllowed applies an "os" or "cpu" field, in which a leading ! excludes a value.
func isPlatformAllowed(rules stringList, value string) bool {
	hasAllowList := slices.ContainsFunc(rules, func(rule string) bool { return !strings.HasPrefix(rule, "!") && rule != "any" })
	return !slices.Contains(rules, "!"+value) && (!hasAllowList || slices.Contains(rules, value))
}

// AreManifestsEquivalent reports whether two versions of a project's manifest
// select the same packages. In package.json, "scripts" and formatting do not count.
func (e *Ecosystem) AreManifestsEquivalent(first, second []byte) bool {
	if bytes.Equal(first, second) {
		return true
	}
	if e.Manifest != NodeManifest {
		return false
	}
	var decoded [2]map[string]any
	for i, content := range [][]byte{first, second} {
		if textfile.DecodeJSON(NodeManifest, bytes.TrimPrefix(content, []byte("\uFEFF")), &decoded[i]) != nil {
			return false
		}
		delete(decoded[i], "scripts")
	}
	return reflect.DeepEqual(decoded[0], decoded[1])
}

// readNodePackage returns the fields of the manifest in dir that can be decoded.
func readNodePackage(dir *disk.Dir) nodePackage {
	var pkg nodePackage
	_ = textfile.ReadJSON(path.Join(dir.Path(), NodeManifest), &pkg) // An unreadable manifest declares nothing.
	return pkg
}

// verifyDirectDependencies fails if a required dependency of the project's root package is absent.
func verifyDirectDependencies(installation Installation) error {
	manifest := readNodePackage(installation.Lockfile.File.Dir)
	var paths []string
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(manifest.Dependencies)), maps.Keys(manifest.DevDependencies)) {
		if _, isOptional := manifest.OptionalDependencies[name]; !isOptional && !containsPackage(installation.Root, name) {
			paths = append(paths, path.Join(NodeModules, name))
		}
	}
	return newMismatchError(paths)
}

// containsPackage reports whether a package, or a symlink, is at relativePath below dir.
func containsPackage(dir *disk.Dir, relativePath string) bool {
	if _, isSymlink := dir.FileAtPath(relativePath); isSymlink {
		return true
	}
	pkg := dir.DirAtPath(relativePath)
	return pkg != nil && pkg.Contains(NodeManifest)
}

// newMismatchError names the first of paths, or returns nil if there is none.
func newMismatchError(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return &PackageMismatchError{Path: slices.Min(paths)}
}
