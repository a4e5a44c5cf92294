package scan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"regexp"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
)

const (
	lfsVersionLine     = "version https://git-lfs.github.com/spec/v1\n"
	minLFSPointerBytes = 126
	maxLFSPointerBytes = 1024
)

var lfsPointerPattern = regexp.MustCompile(`(?s)^` + regexp.QuoteMeta(lfsVersionLine) + `.*oid sha256:([0-9a-f]{64})\n`)

func getLFSObjectsDir(repo *Repository) string {
	storage, isSet := repo.Config.Get("lfs.storage")
	if !isSet {
		storage = "lfs"
	}
	return filepath.Join(paths.Expand(storage, repo.Git.GitDir), "objects")
}

// GetLFSObjectPath returns the path at which Git LFS stores the content whose
// hexadecimal SHA-256 is objectID.
func (r *Repository) GetLFSObjectPath(objectID string) string {
	return filepath.Join(getLFSObjectsDir(r), objectID[:2], objectID[2:4], objectID)
}

// isStoredLFSObject reports whether the blob with checkoutDigest is the Git LFS pointer
// to objectID, and repo stores that object. It hashes the stored copy: if that is
// corrupt, the worktree's file may be the only intact one.
func isStoredLFSObject(repo *Repository, objectID string, size int64, checkoutDigest [sha256.Size]byte) bool {
	pointer := fmt.Sprintf("%soid sha256:%s\nsize %d\n", lfsVersionLine, objectID, size)
	if sha256.Sum256([]byte(pointer+"\n")) != checkoutDigest {
		return false
	}
	object, err := disk.Open(repo.GetLFSObjectPath(objectID))
	if err != nil {
		return false
	}
	defer object.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, object)
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == objectID
}

// ListLFSObjects returns the paths of the stored Git LFS objects that HEAD points
// to, whether or not they are checked out.
func (w *Worktree) ListLFSObjects(ctx context.Context) ([]string, error) {
	if !disk.Exists(getLFSObjectsDir(w.Repo)) {
		return nil, nil
	}
	files, err := w.Repo.Git.ListTree(ctx, w.Head, true)
	if err != nil {
		return nil, err
	}
	var candidateIDs []string
	for _, file := range files {
		if file.Size >= minLFSPointerBytes && file.Size <= maxLFSPointerBytes {
			candidateIDs = append(candidateIDs, file.ID)
		}
	}
	blobs, err := w.Repo.Git.ReadBlobs(ctx, candidateIDs, maxLFSPointerBytes)
	if err != nil {
		return nil, err
	}
	var objectPaths []string
	for _, blob := range blobs {
		match := lfsPointerPattern.FindSubmatch(blob)
		if match == nil {
			continue
		}
		if path := w.Repo.GetLFSObjectPath(string(match[1])); disk.Exists(path) {
			objectPaths = append(objectPaths, path)
		}
	}
	return objectPaths, nil
}
