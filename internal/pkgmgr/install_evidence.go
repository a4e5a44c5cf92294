package pkgmgr

import (
	"path"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// IsInstallEvidence reports whether the file at relativePath, in a dependency tree, shows
// that the tree is an install. Tools recreate a deleted tree for caches and stray files.
func (e *Ecosystem) IsInstallEvidence(relativePath string, isSymlink bool) bool {
	topLevelName, _, isNested := strings.Cut(relativePath, "/")
	switch {
	case IsCache(&disk.Dir{Name: topLevelName}):
		return false
	case isSymlink: // The tree of a workspace package may have nothing else.
		return true
	case !isNested:
		return slices.Contains(e.installMarkers, relativePath)
	case e.Manifest != "":
		return path.Base(relativePath) == e.Manifest
	default:
		return !strings.HasPrefix(topLevelName, ".")
	}
}
