package pack

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/store"
)

func listExternalEntries(tree *store.Tree) []*store.Entry {
	var entries []*store.Entry
	for i := range tree.Entries {
		if tree.Entries[i].Kind == store.External {
			entries = append(entries, &tree.Entries[i])
		}
	}
	return entries
}

// hasExternalFiles reports whether pnpm's store still has every file that tree refers to.
func hasExternalFiles(tree *store.Tree) bool {
	isPresent := iter.Map(listExternalEntries(tree), func(entry **store.Entry) bool { return pkgmgr.VerifyPnpmStoreFile((*entry).Target) })
	return !slices.Contains(isPresent, false)
}

// linkExternalFiles hard links the files from pnpm's store into stagedPath, as pnpm
// does, and copies those that cannot be linked.
func linkExternalFiles(tree *store.Tree, stagedPath string) error {
	for _, entry := range listExternalEntries(tree) {
		path := filepath.Join(stagedPath, entry.Path)
		if disk.Link(entry.Target, path) == nil {
			continue
		}
		if err := copyExternalFile(entry, path); err != nil {
			return err
		}
	}
	return nil
}

func copyExternalFile(entry *store.Entry, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(copyRegularFile(file, entry.Target), file.Close(), disk.SetPerm(path, entry.Perm), disk.SetMtime(path, entry.Mtime))
}
