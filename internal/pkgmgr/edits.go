package pkgmgr

import (
	"slices"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// EditMargin is how long, in nanoseconds, an install may keep writing a
// package's files after it has written the manifest.
const EditMargin = int64(60 * time.Second)

// LinkFilter selects, by link count, the files that can count as edited.
type LinkFilter uint8

const (
	// SinglyLinked excludes hard-linked files, whose mtime may come from a store.
	SinglyLinked LinkFilter = iota
	// AnyLinkCount is for trees without a store, where a false positive costs little.
	AnyLinkCount
)

// packageFile is a file of an installed package.
type packageFile struct {
	file disk.File
	// manifest is the file that identifies the package's version.
	manifest disk.File
	// installTime is the estimated time of the package's install, as an mtime.
	installTime int64
}

// ListEdits returns the files under root that appear to be manually edited: those
// outside caches that were written more than EditMargin after their package was
// installed. It is a heuristic.
func (e *Ecosystem) ListEdits(root *disk.Dir, filter LinkFilter) []disk.File {
	var edits []disk.File
	e.visitPackageFiles(root, func(p packageFile) {
		// An empty file has no content to save, and keeps its own mtime when its package is hard linked.
		hasContent := p.file.IsRegular() && p.file.Size > 0
		if hasContent && p.file.Mtime > p.installTime+EditMargin && (p.file.LinkCount == 1 || filter == AnyLinkCount) {
			edits = append(edits, p.file)
		}
	})
	return edits
}

// FindWrittenAfterInstall returns the singly linked files that are newer than the
// end of their install, with no margin: manual edits, and the files that
// lifecycle scripts patch.
func (e *Ecosystem) FindWrittenAfterInstall(root *disk.Dir) map[disk.File]bool {
	written := map[disk.File]bool{}
	marker, hasMarker := e.FindInstallMarker(root)
	e.visitPackageFiles(root, func(p packageFile) {
		// A Python package's RECORD is written last. Elsewhere only the install marker is.
		endTime := p.installTime
		if hasMarker {
			endTime = max(endTime, marker.Mtime)
		}
		if p.file.Mtime > endTime && p.file.LinkCount == 1 && (hasMarker || p.manifest.Dir.Contains(pythonRecord)) {
			written[p.file] = true
		}
	})
	return written
}

// FindManifests maps each of the files to the manifest that identifies its package's version.
func (e *Ecosystem) FindManifests(root *disk.Dir, files []disk.File) map[disk.File]disk.File {
	if len(files) == 0 {
		return nil
	}
	manifests := map[disk.File]disk.File{}
	for _, file := range files {
		manifests[file] = disk.File{}
	}
	e.visitPackageFiles(root, func(p packageFile) {
		if _, isSelected := manifests[p.file]; isSelected {
			manifests[p.file] = p.manifest
		}
	})
	return manifests
}

// IsManifest reports whether ListEdits reads the file, or its mtime, to date a package.
func (e *Ecosystem) IsManifest(file disk.File) bool {
	name := file.Name()
	return name == e.Manifest || name == pythonRecord || name == pythonManifest
}

// NeedsMarkerToFindEdits reports whether ListEdits would miss any of the edits
// if the install marker were deleted. The marker is the only reference time for
// packages without a manifest, such as pods, and for an edited manifest.
func (e *Ecosystem) NeedsMarkerToFindEdits(root *disk.Dir, edits []disk.File) bool {
	_, hasMarker := e.FindInstallMarker(root)
	return hasMarker && slices.ContainsFunc(edits, func(edit disk.File) bool { return e.Manifest == "" || e.IsManifest(edit) })
}

// ReadVersion returns the "version" field of the JSON manifest at path, or "".
func ReadVersion(path string) string {
	var manifest struct{ Version string }
	_ = textfile.ReadJSON(path, &manifest) // An unreadable manifest declares no version.
	return manifest.Version
}

// visitPackageFiles calls visit for each file of each package installed under root.
func (e *Ecosystem) visitPackageFiles(root *disk.Dir, visit func(packageFile)) {
	if e.visitFiles != nil {
		e.visitFiles(root, visit)
		return
	}
	marker, hasMarker := e.FindInstallMarker(root)
	if e.Manifest == "" && !hasMarker {
		return
	}
	for _, pkg := range e.ListPackages(root) {
		manifest := marker // The fallback for packages that have no manifest.
		if e.Manifest != "" {
			var found bool
			manifest, found = pkg.File(e.Manifest)
			if !found {
				continue
			}
		}
		dirs := ListPackageDirs(pkg)
		installTime := manifest.Mtime
		if hasMarker && installTime > marker.Mtime+EditMargin {
			// Either the manifest was edited, or another tool has since reinstalled the whole package.
			installTime = max(marker.Mtime, findOldestMtime(dirs))
		}
		installTime = max(installTime, getPnpmImportTime(pkg))
		for _, dir := range dirs {
			for file := range dir.Files() {
				visit(packageFile{file: file, manifest: manifest, installTime: installTime})
			}
		}
	}
}

func findOldestMtime(dirs []*disk.Dir) int64 {
	oldest := dirs[0].Mtime
	for _, dir := range dirs {
		for file := range dir.Files() {
			oldest = min(oldest, file.Mtime)
		}
	}
	return oldest
}
