package pkgmgr

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"wtjanitor/internal/disk"
)

// markerMargin allows for managers that write the lockfile after the install marker.
const markerMargin = int64(5 * time.Second)

// MissingMarkerError reports a tree whose install is not known to have finished.
type MissingMarkerError struct {
	DirName       string
	ExpectedNames []string
}

func (e *MissingMarkerError) Error() string {
	return fmt.Sprintf("no install marker in %s: expected one of %q", e.DirName, e.ExpectedNames)
}

// StaleInstallError reports an install marker that is older than the lockfile.
type StaleInstallError struct{ LockfileName string }

func (e *StaleInstallError) Error() string { return "the install is older than " + e.LockfileName }

// PackageMismatchError reports a package that is missing, extraneous or of another version.
type PackageMismatchError struct {
	// Path is relative to the directory of the lockfile.
	Path string
}

func (e *PackageMismatchError) Error() string { return e.Path + " does not match the lockfile" }

// PartialInstallError reports an install that was run with an option that omits packages.
type PartialInstallError struct {
	// Option is the name that the install marker gives it, such as "production".
	Option string
}

func (e *PartialInstallError) Error() string {
	return fmt.Sprintf("the install is partial (%s)", e.Option)
}

// IsInstallMarker reports whether file tells its manager that the tree at root is installed.
func (e *Ecosystem) IsInstallMarker(root *disk.Dir, file disk.File) bool {
	return file.Dir == root && slices.Contains(e.installMarkers, file.Name())
}

// FindInstallMarker returns the newest install marker of the tree at root.
func (e *Ecosystem) FindInstallMarker(root *disk.Dir) (marker disk.File, found bool) {
	for file := range root.Files() {
		if e.IsInstallMarker(root, file) && (!found || file.Mtime > marker.Mtime) {
			marker = file
			found = true
		}
	}
	return marker, found
}

// Installation is the set of dependency trees that one lockfile governs.
type Installation struct {
	// Lockfile is in a checkout, which also has the project's manifests and patches.
	Lockfile Lockfile
	// Root is the tree that was installed beside the lockfile. Its parent need not be that checkout.
	Root *disk.Dir
	// Trees lists every tree, including Root.
	Trees []*disk.Dir
}

// ListInstallMarkers returns the names of the markers that manager writes in the root of a tree.
func (e *Ecosystem) ListInstallMarkers(manager *Manager) []string {
	if e.DirName != NodeModules {
		return e.installMarkers
	}
	return map[*Manager][]string{Npm: {npmMarker}, Pnpm: {pnpmMarker}, Yarn: {yarnClassicMarker, yarnBerryMarker}}[manager]
}

// NewMissingMarkerError returns the error for a tree that has no marker of its lockfile's manager.
func (e *Ecosystem) NewMissingMarkerError() error {
	return &MissingMarkerError{DirName: e.DirName, ExpectedNames: e.installMarkers}
}

// VerifyInstall checks that the install finished, omitted nothing, matches the
// lockfile's current content, and has not been modified since.
func (e *Ecosystem) VerifyInstall(installation Installation) error {
	marker, found := e.FindInstallMarker(installation.Root)
	if !found || !slices.Contains(e.ListInstallMarkers(installation.Lockfile.Manager), marker.Name()) {
		return e.NewMissingMarkerError()
	}
	// Git updates a lockfile's mtime on every checkout, so content is compared where possible.
	var wasCompared bool
	var err error
	switch marker.Name() {
	case npmMarker:
		wasCompared, err = verifyNpmInstall(installation, marker)
	case yarnClassicMarker:
		wasCompared, err = verifyYarnClassicInstall(installation, marker)
	case yarnBerryMarker:
		err = verifyYarnBerryLocations(installation, marker)
	case pnpmMarker:
		wasCompared = true
		err = verifyPnpmInstall(installation, marker)
	}
	if err != nil {
		return err
	}
	if lockfile := installation.Lockfile.File; !wasCompared && marker.Mtime+markerMargin < lockfile.Mtime {
		return &StaleInstallError{LockfileName: lockfile.Name()}
	}
	if e.DirName == NodeModules {
		if err := verifyDirectDependencies(installation); err != nil {
			return err
		}
	}
	return e.verifyUnmodified(installation, marker)
}

var (
	// localSourcePattern matches a package that npm, Yarn or Composer copies from a local path.
	localSourcePattern = regexp.MustCompile(`(?:"resolved": "|@)file:[^"\r\n,:#]*|"symlink": false`)
	archivePattern     = regexp.MustCompile(`\.(?:tgz|tar|tar\.gz)$`)
)

// CopiesLocalDirectory reports whether a lockfile lists a package that is copied
// from a local directory. Unlike an archive it has no checksum, so equal
// lockfiles do not imply equal installs.
func CopiesLocalDirectory(lockfileContent []byte) bool {
	sources := localSourcePattern.FindAll(lockfileContent, -1)
	return slices.ContainsFunc(sources, func(source []byte) bool { return !archivePattern.Match(source) })
}
