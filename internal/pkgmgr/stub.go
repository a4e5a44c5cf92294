package pkgmgr

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

const (
	// stubMarker, in the root of a stub, lists the generated files.
	stubMarker = ".wtjanitor-stub"
	// stubVersion is the version of every stub package. It satisfies no range, so an install replaces it.
	stubVersion = "0.0.0-packed"
	// maxStubFileBytes exceeds the size of any generated file other than the marker.
	maxStubFileBytes = 64 << 10
)

// stubListing is the content of stubMarker.
type stubListing struct {
	Files []stubListingEntry `json:"files"`
}

type stubListingEntry struct {
	// Path is relative to the root of the stub.
	Path   textfile.RawString `json:"path"`
	SHA256 string             `json:"sha256"`
}

func computeStubChecksum(content []byte) string {
	digest := sha256.Sum256(content)
	return hex.EncodeToString(digest[:])
}

// Stub is a node_modules directory that replaces a packed tree, so that Node does not
// resolve packages from an enclosing checkout. Users and tools may have added files to it.
type Stub struct {
	root *disk.Dir
	// checksums maps the path of each generated file to its SHA-256.
	checksums map[string]string
}

// IsStub reports whether root is a stub that no install has replaced.
func IsStub(root *disk.Dir) bool { return ReadStub(root) != nil }

// ReadStub returns the stub at root, or nil if root is anything else. It does no I/O
// unless root contains the stub marker.
func ReadStub(root *disk.Dir) *Stub {
	marker, found := root.File(stubMarker)
	if !found {
		return nil
	}
	// Package managers leave the marker in place, so its presence proves nothing.
	if _, isInstalled := Node.FindInstallMarker(root); isInstalled {
		return nil
	}
	var listing stubListing
	if textfile.ReadPlainJSON(marker.Path(), &listing) != nil {
		// No file is then known to be generated, so all of them are preserved.
		listing = stubListing{}
	}
	stub := &Stub{root: root, checksums: map[string]string{}}
	for _, entry := range listing.Files {
		stub.checksums[string(entry.Path)] = entry.SHA256
	}
	// Bun writes no install marker, but replaces every stub package.
	packages := listTopLevelPackages(root)
	hasRealPackage := isBunIsolatedTree(root) || slices.ContainsFunc(packages, func(pkg *disk.Dir) bool { return pkg.Contains(NodeManifest) })
	if hasRealPackage && !slices.ContainsFunc(packages, isStubPackage) {
		return nil
	}
	return stub
}

func listTopLevelPackages(root *disk.Dir) []*disk.Dir {
	var packages []*disk.Dir
	for _, dir := range root.Dirs {
		if isScopeDir(dir) {
			packages = append(packages, dir.Dirs...)
		} else if dir.Name[0] != '.' {
			packages = append(packages, dir)
		}
	}
	return packages
}

func isStubPackage(pkg *disk.Dir) bool {
	manifest, found := pkg.File(NodeManifest)
	return found && ReadVersion(manifest.Path()) == stubVersion
}

// IsGeneratedPath reports whether the stub was written with a file at the path of file.
func (s *Stub) IsGeneratedPath(file disk.File) bool {
	relativePath := file.Rel(s.root)
	return relativePath == stubMarker || s.checksums[relativePath] != ""
}

// OwnsFile reports whether file is a generated file with its original content.
// Deleting such a file loses nothing.
func (s *Stub) OwnsFile(file disk.File) bool {
	if !file.IsReadable() || !s.IsGeneratedPath(file) {
		return false
	}
	if file.Dir == s.root && file.Name() == stubMarker {
		return true
	}
	digest := sha256.New()
	if file.Size > maxStubFileBytes || file.CopyTo(digest) != nil {
		return false
	}
	return hex.EncodeToString(digest.Sum(nil)) == s.checksums[file.Rel(s.root)]
}

// ListAddedFiles returns the files that were added or modified since the stub was written.
func (s *Stub) ListAddedFiles() []disk.File {
	return slices.DeleteFunc(slices.Collect(s.root.AllFiles()), s.OwnsFile)
}

// ListInstalledPackages returns the real packages that were put into the stub.
func (s *Stub) ListInstalledPackages() []*disk.Dir {
	return slices.DeleteFunc(listTopLevelPackages(s.root), func(pkg *disk.Dir) bool {
		return !pkg.Contains(NodeManifest) || isStubPackage(pkg)
	})
}
