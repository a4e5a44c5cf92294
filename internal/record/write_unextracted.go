package record

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/textfile"
)

// WriteUnextracted publishes a pack or strip record of trees that are already in the store,
// for the restored worktree at pack.Path. pack supplies Operation, Path, Branch, Rebuilds
// and Artifacts. The caller holds the repository's lock.
func WriteUnextracted(client git.Client, pack Record) error {
	pack.Format = CurrentFormat
	pack.IsFromRestore = true
	pack.Time = time.Now().UTC()
	pack.ID = pack.Time.Format("20060102-") + strings.ToLower(rand.Text()[:8])
	pack.GitDir = textfile.RawString(client.GitDir)
	pack.SHA256 = map[string]string{}
	if _, err := (Draft{Git: client}).assignOwner(&pack); err != nil {
		return err
	}
	text, err := pack.encodeMetadata()
	if err != nil {
		return err
	}
	destination := filepath.Join(getRecordParentDir(GetStateDir(client.GitDir), pack.Operation), pack.ID)
	// Listings skip this name, and a garbage collection deletes what a kill leaves under it.
	temporaryDir := destination + deletedSuffix
	if err := os.MkdirAll(temporaryDir, 0o700); err != nil {
		return err
	}
	if err := disk.WriteDurably(filepath.Join(temporaryDir, metadataFile), text); err != nil {
		return err
	}
	return disk.Rename(temporaryDir, destination)
}
