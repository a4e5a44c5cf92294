package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"wtjanitor/internal/disk"
)

// lfsDir holds hard links to Git LFS objects. A pushed commit does not prove that
// its objects were uploaded, and git lfs prune deletes them once the worktree is gone.
const lfsDir = "lfs"

var lfsObjectPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// linkLFSObjects hard links objectPaths into recordDir. The links use no data
// blocks of their own while the LFS store has the objects.
func linkLFSObjects(recordDir string, objectPaths []string) error {
	if len(objectPaths) == 0 {
		return nil
	}
	dir := filepath.Join(recordDir, lfsDir)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, objectPath := range objectPaths {
		err := disk.Link(objectPath, filepath.Join(dir, filepath.Base(objectPath)))
		// Any other error means that the LFS store cannot be linked to, but still has the object.
		if disk.IsOutOfSpace(err) || errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// ListLFSObjects returns the paths of the record's Git LFS objects. Each file is
// named by its SHA-256.
func (r Record) ListLFSObjects() []string {
	dir := filepath.Join(r.Dir, lfsDir)
	entries, _ := os.ReadDir(dir) // Most records have no such directory.
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && lfsObjectPattern.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
