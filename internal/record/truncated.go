package record

import (
	"errors"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/store"
)

// keepTruncatedArtifacts gives an ordinary record to each artifact of the finished packs
// whose extracted files lost data. Unpacking syncs nothing, so after a power failure
// its marker can exist although some content never reached the disk.
func keepTruncatedArtifacts(gitDir string, finished []Record) (err error) {
	blobs := OpenStore(gitDir)
	defer blobs.Close()
	for _, pack := range finished {
		for _, artifact := range pack.Artifacts {
			if hasTruncatedFile(blobs, artifact.Tree, filepath.Join(string(pack.Path), string(artifact.Path))) {
				err = errors.Join(err, pack.copyToOrdinaryRecord(artifact))
			}
		}
	}
	return err
}

// hasTruncatedFile reports whether a file below root is shorter than in the tree, but has
// the tree's mtime. An edit would have changed the mtime too.
func hasTruncatedFile(blobs *store.Store, treeID store.ID, root string) bool {
	if !disk.Exists(root) {
		return false
	}
	tree, err := blobs.ReadTree(treeID)
	if err != nil {
		return false // the store has nothing to preserve
	}
	return slices.ContainsFunc(tree.Entries, func(entry store.Entry) bool {
		if entry.Kind != store.RegularFile {
			return false
		}
		info, err := disk.Lstat(filepath.Join(root, entry.Path))
		return err == nil && info.Mtime == entry.Mtime && info.Size < entry.Size
	})
}
