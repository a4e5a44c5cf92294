package pkgmgr

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

const (
	// extractionGap bounds the time in which a running install writes no file at all. Packages
	// are extracted in parallel, so the pause between two files of one package can be longer.
	extractionGap = int64(10 * time.Second)
	// renameMargin bounds the time between writing a file and renaming it into its directory.
	renameMargin = int64(time.Second)
)

// ModifiedError reports an entry of a dependency tree that its install did not write.
type ModifiedError struct {
	// Path is relative to the directory of the lockfile.
	Path string
	// IsDirectory means that an entry was added to Path, or deleted from it.
	IsDirectory bool
}

func (e *ModifiedError) Error() string { return e.Path + " was modified after the install" }

// modificationCheck holds the state of one verifyUnmodified call.
type modificationCheck struct {
	project *disk.Dir
	// endTime is the mtime of the last file that the manager wrote.
	endTime int64
	// idleEndTimes is sorted, and has each mtime that follows a pause longer than extractionGap.
	idleEndTimes []int64
	patches      patchResults
}

// verifyUnmodified fails if an entry is newer than the install marker, which a
// manager writes after the packages and their install scripts. Caches and the
// results of the project's patches are exempt. It compares mtimes, because
// linking, copying and deduplicating a tree preserve them.
func (e *Ecosystem) verifyUnmodified(installation Installation, marker disk.File) error {
	check := modificationCheck{project: installation.Root.Parent, endTime: marker.Mtime}
	if lockfile, found := installation.Root.FileAtPath(pnpmInstalledLockfile); found {
		check.endTime = max(check.endTime, lockfile.Mtime)
	}
	check.idleEndTimes = listIdleEndTimes(installation.Trees)
	check.patches = readPatchResults(installation.Lockfile.File.Dir, check.project, check.endTime)
	for _, root := range installation.Trees {
		var err error
		root.Visit(func(dir *disk.Dir) bool {
			if err != nil || IsCache(dir) || dir.Parent == root && IsCheckoutSpecific(dir) {
				return false
			}
			err = check.checkDir(dir, root)
			return true
		})
		if err != nil {
			return err
		}
		if e.Manifest == "" {
			continue
		}
		for _, pkg := range e.ListPackages(root) {
			if err := check.checkPackage(pkg, e.Manifest, marker.Name() == pnpmMarker); err != nil {
				return err
			}
		}
	}
	return nil
}

func listIdleEndTimes(trees []*disk.Dir) []int64 {
	var mtimes []int64
	for _, root := range trees {
		for file := range root.AllFiles() {
			mtimes = append(mtimes, file.Mtime)
		}
	}
	slices.Sort(mtimes)
	var endTimes []int64
	for i := 1; i < len(mtimes); i++ {
		if mtimes[i] > mtimes[i-1]+extractionGap {
			endTimes = append(endTimes, mtimes[i])
		}
	}
	return endTimes
}

func (c *modificationCheck) checkDir(dir, root *disk.Dir) error {
	for file := range dir.Files() {
		if file.Mtime > c.endTime && !isSystemFile(file) && !IsPnpmStateFile(file) && !c.patches.explainsFile(file) {
			return &ModifiedError{Path: file.Rel(c.project)}
		}
	}
	// The root's mtime changes with each cache, so its packages are compared with the lockfile instead.
	isUnmodified := dir == root || dir.Mtime <= c.endTime || dir.Name == pnpmVirtualStoreDir && dir.Mtime <= c.endTime+renameMargin
	if isUnmodified || holdsNewerCache(dir) || c.patches.explainsDir(dir) {
		return nil
	}
	return &ModifiedError{Path: dir.Rel(c.project), IsDirectory: true}
}

// isSystemFile reports whether the macOS Finder wrote file when it displayed the directory.
func isSystemFile(file disk.File) bool { return file.Name() == ".DS_Store" }

// holdsNewerCache reports whether the creation of a cache can have been the last change to dir.
func holdsNewerCache(dir *disk.Dir) bool {
	for file := range dir.Files() {
		if isSystemFile(file) && file.Mtime >= dir.Mtime {
			return true
		}
	}
	return slices.ContainsFunc(dir.Dirs, func(child *disk.Dir) bool {
		isCache := IsCache(child) || child.Name == NodeModules && child.FileCount() == 0 && len(child.Dirs) == 1 && IsCache(child.Dirs[0])
		return isCache && child.Mtime >= dir.Mtime
	})
}

// checkPackage finds an edit that precedes a later install, which rewrites the
// marker but not an unchanged package: a write that a pause separates from the package's extraction.
// isFromStore means that the files' mtimes are a store's, and can be much older.
func (c *modificationCheck) checkPackage(pkg *disk.Dir, manifestName string, isFromStore bool) error {
	manifest, found := pkg.File(manifestName)
	if !found {
		return nil
	}
	dirs := ListPackageDirs(pkg)
	var files []disk.File
	for _, dir := range dirs {
		files = slices.AppendSeq(files, dir.Files())
	}
	slices.SortFunc(files, func(a, b disk.File) int { return cmp.Compare(a.Mtime, b.Mtime) })
	// The median is the reference if the manifest itself was edited.
	extractionTime := min(manifest.Mtime, files[len(files)/2].Mtime)
	if isFromStore {
		extractionTime = min(pkg.Mtime, pkg.Parent.Mtime)
	}
	index, _ := slices.BinarySearch(c.idleEndTimes, extractionTime+extractionGap)
	for _, file := range files {
		if index == len(c.idleEndTimes) || file.Mtime < c.idleEndTimes[index] {
			continue
		}
		// Hard linking a package leaves its empty files as they are.
		if file.Size == 0 || isSystemFile(file) || c.patches.explainsFile(file) {
			continue
		}
		if hasInstallScript(pkg) {
			return nil
		}
		return &ModifiedError{Path: file.Rel(c.project)}
	}
	return nil
}

// hasInstallScript reports whether installing pkg runs a program, which may take any time.
func hasInstallScript(pkg *disk.Dir) bool {
	var manifest struct{ Scripts map[string]any }
	_ = textfile.ReadJSON(filepath.Join(pkg.Path(), NodeManifest), &manifest) // An unreadable manifest runs none.
	scripts := manifest.Scripts
	return pkg.Contains("binding.gyp") || scripts["preinstall"] != nil || scripts["install"] != nil || scripts["postinstall"] != nil
}
