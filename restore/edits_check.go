package restore

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/record"
	"wtjanitor/scan"
)

// editChecker decides whether a saved edit can be written into worktree.
type editChecker struct {
	worktree *scan.WorktreeSnapshot
	// editedFiles caches findEditedFiles.
	editedFiles map[*scan.Artifact]map[disk.File]bool
}

func newEditChecker(worktree *scan.WorktreeSnapshot) editChecker {
	return editChecker{worktree: worktree, editedFiles: map[*scan.Artifact]map[disk.File]bool{}}
}

// findBlocker returns the reason why no file may be written at relativePath, or nil.
func (c editChecker) findBlocker(relativePath string) error {
	dir, remainingPath := c.worktree.Tree.FindDeepestDir(relativePath)
	nextName, _, needsSubdir := strings.Cut(remainingPath, "/")
	current, exists := dir.File(nextName)
	install := c.worktree.FindArtifactContaining(dir)
	switch {
	case !isInstalled(install):
		return ErrNotInstalled
	case remainingPath == "", exists && (needsSubdir || !current.IsRegular()):
		return ErrPathConflict
	case exists && c.findEditedFiles(install)[current]:
		return ErrEditedAgain
	default:
		return nil
	}
}

// isInstalled is false for nil, a stub, and a directory that has only caches.
func isInstalled(install *scan.Artifact) bool {
	if install == nil || install.IsStub {
		return false
	}
	return install.Root.FileCount() > 0 || slices.ContainsFunc(install.Root.Dirs, func(dir *disk.Dir) bool { return !pkgmgr.IsCache(dir) })
}

func (c editChecker) hasSameVersion(manifest record.Manifest) bool {
	manifestPath := filepath.Join(c.worktree.Path, manifest.Path)
	if manifest.Version != "" && manifest.Version == pkgmgr.ReadVersion(manifestPath) {
		return true
	}
	return c.hasChecksum(manifest.Path, manifest.SHA256)
}

func (c editChecker) hasChecksum(relativePath, expected string) bool {
	file, exists := c.worktree.Tree.FileAtPath(relativePath)
	if !exists || !file.IsReadable() {
		return false
	}
	actual, err := record.ComputeChecksum(file.CopyTo)
	return err == nil && actual == expected
}

// findEditedFiles returns the files that may have been edited since install ran. It
// includes more files than a strip detects, because an overwritten file is lost.
func (c editChecker) findEditedFiles(install *scan.Artifact) map[disk.File]bool {
	if edited, isCached := c.editedFiles[install]; isCached {
		return edited
	}
	project := install.Root.Parent
	ecosystem := &install.Kind.Ecosystem
	edited := ecosystem.FindWrittenAfterInstall(install.Root)
	// An in-place edit keeps the hard link to a package store, and that store is no backup.
	marker, hasMarker := ecosystem.FindInstallMarker(install.Root)
	usesStore := ecosystem.UsesStore(install.Root, c.worktree.Tree)
	for file := range install.Root.AllFiles() {
		endTime := file.Dir.Mtime + extractionMargin
		if hasMarker {
			endTime = marker.Mtime
		}
		// Lifecycle scripts may rewrite a manifest just after the marker.
		if ecosystem.IsManifest(file) {
			endTime += extractionMargin
		}
		if file.Mtime > endTime && (usesStore || file.LinkCount == 1) {
			edited[file] = true
		}
	}
	patchedPaths := pkgmgr.ReadPatchTargets(project).Paths
	maps.DeleteFunc(edited, func(file disk.File, _ bool) bool { return patchedPaths[file.Rel(project)] })
	for _, file := range install.ListEdits() {
		edited[file] = true
	}
	c.editedFiles[install] = edited
	return edited
}
