package pkgmgr

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// patchStateFile, in a package's root, lists the patches of a sequence that patch-package has applied.
const patchStateFile = ".patch-package.json"

var (
	patchHeaderPattern = regexp.MustCompile(
		`(?m)^(?:index [0-9a-f]+\.\.([0-9a-f]+).*|(diff --git .*)|(?:--- a/|\+\+\+ b/|rename from |rename to )(.*node_modules/[^\t\n]*).*)$`)
	packageRootPattern = regexp.MustCompile(`^.*node_modules/(?:@[^/]+/)?[^/]+`)
)

// patchResults describes what patch-package, which runs after the install marker
// is written, changes in a project's trees. Paths are relative to project.
type patchResults struct {
	project *disk.Dir
	// blobIDs has a key for each patched file. The value is the abbreviated git
	// object ID of its patched content, or "" if that is not known.
	blobIDs map[string]string
	// deletedPaths holds the files that a patch deletes or renames.
	deletedPaths map[string]bool
	// dirs holds the directories in which a patch may create or delete entries.
	dirs map[string]bool
	// deadline is the latest mtime of a change whose content cannot be verified.
	deadline int64
}

// readPatchResults reads the patches in checkout. endTime is the mtime of the install marker below project.
func readPatchResults(checkout, project *disk.Dir, endTime int64) patchResults {
	results := patchResults{project: project, blobIDs: map[string]string{}, deletedPaths: map[string]bool{}, dirs: map[string]bool{}}
	results.deadline = endTime + EditMargin
	for _, patch := range ListPatchFiles(checkout) {
		// A patch is applied at the end of the install, or is generated from the edited file shortly after.
		if checkout == project {
			results.deadline = max(results.deadline, patch.Mtime+EditMargin)
		}
		text, _ := textfile.Read(patch.Path()) // An unreadable patch explains nothing.
		var blobID string
		for _, match := range patchHeaderPattern.FindAllStringSubmatch(string(text), -1) {
			if target := match[3]; target != "" {
				results.addTarget(patch.Name(), target, blobID)
				results.deletedPaths[target] = strings.HasPrefix(match[0], "rename from ") || strings.HasPrefix(blobID, "0000000")
			} else {
				blobID = match[1]
			}
		}
	}
	return results
}

func (r *patchResults) addTarget(patchName, target, blobID string) {
	packagePath := packageRootPattern.FindString(target)
	// A patch also applies to other versions of its package, where the result differs.
	if !strings.Contains(patchName, "+"+ReadVersion(path.Join(r.project.Path(), packagePath, NodeManifest))) {
		blobID = ""
	}
	r.blobIDs[target] = blobID
	r.blobIDs[path.Join(packagePath, patchStateFile)] = ""
	for dir := path.Dir(target); len(dir) >= len(packagePath) && dir != path.Dir(dir); dir = path.Dir(dir) {
		r.dirs[dir] = true
	}
}

// explainsFile reports whether a patch wrote the current content of file.
func (r *patchResults) explainsFile(file disk.File) bool {
	blobID, isPatched := r.blobIDs[file.Rel(r.project)]
	if !isPatched || blobID == "" {
		return isPatched && file.Mtime <= r.deadline
	}
	if !file.IsReadable() || file.Size > textfile.MaxBytes {
		return false
	}
	content, err := os.ReadFile(file.Path())
	blob := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	// A patch does not say which hash algorithm its author's git used.
	hasSHA1 := strings.HasPrefix(fmt.Sprintf("%x", sha1.Sum(blob)), blobID)
	hasSHA256 := strings.HasPrefix(fmt.Sprintf("%x", sha256.Sum256(blob)), blobID)
	return err == nil && (hasSHA1 || hasSHA256)
}

// explainsDir reports whether a patch can have been the last change to the entries of
// dir: it deletes a file there, or wrote one no earlier than that change.
func (r *patchResults) explainsDir(dir *disk.Dir) bool {
	dirPath := dir.Rel(r.project)
	if !r.dirs[dirPath] {
		return false
	}
	for target := range r.blobIDs {
		if !disk.IsWithin(target, dirPath) {
			continue
		}
		file, exists := r.project.FileAtPath(target)
		if exists && file.Mtime >= dir.Mtime || r.deletedPaths[target] && dir.Mtime <= r.deadline {
			return true
		}
	}
	return false
}
