package scan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// trackedFile is a file whose content has to be compared with its index entry.
type trackedFile struct {
	disk.File
	entry *git.IndexEntry
}

// findModifiedContent returns the paths of those files whose content equals neither
// the blob nor the result of checking the blob out.
func findModifiedContent(ctx context.Context, w *Worktree, files []trackedFile) ([]string, error) {
	format := w.Repo.Config.GetObjectFormat()
	matches := make([]bool, len(files))
	errs := make([]error, len(files))
	workerCount := min(disk.WorkerCount(), 1+len(files)/64)
	iter.Iterator[trackedFile]{MaxGoroutines: workerCount}.ForEachIdx(files, func(i int, file *trackedFile) {
		errs[i] = ctx.Err()
		if errs[i] == nil {
			matches[i], errs[i] = MatchesBlob(file.File, file.entry, format)
		}
	})
	var modifiedPaths []string
	var mismatched []trackedFile
	var readErr error
	for i, file := range files {
		wasDeletedOrTruncated := errors.Is(errs[i], fs.ErrNotExist) || errors.Is(errs[i], io.EOF)
		switch {
		case wasDeletedOrTruncated, errs[i] == nil && !matches[i] && file.IsSymlink():
			modifiedPaths = append(modifiedPaths, strings.Clone(file.entry.Path))
		case errs[i] != nil:
			readErr = errs[i]
		case !matches[i]:
			mismatched = append(mismatched, file)
		}
	}
	if len(mismatched) == 0 || readErr != nil {
		return modifiedPaths, readErr
	}
	differingPaths, err := compareWithCheckout(ctx, w, mismatched)
	return append(modifiedPaths, differingPaths...), err
}

// MatchesBlob reads file and reports whether its bytes equal the blob of entry.
func MatchesBlob(file disk.File, entry *git.IndexEntry, format git.ObjectFormat) (bool, error) {
	digest := format.NewObject("blob", file.Size)
	switch {
	case file.IsSymlink():
		digest.Write([]byte(file.Target()))
	case !file.IsReadable():
		return false, fmt.Errorf("%s is a mount or a cloud placeholder", entry.Path)
	default:
		if err := file.CopyTo(digest); err != nil {
			return false, err
		}
	}
	return string(digest.Sum(nil)) == entry.ID, nil
}

// compareWithCheckout returns the paths of those files that differ from their blob
// after checkout conversions, such as line endings, filters and Git LFS.
func compareWithCheckout(ctx context.Context, w *Worktree, files []trackedFile) ([]string, error) {
	blobs := make([]git.Blob, len(files))
	for i, file := range files {
		blobs[i] = git.Blob{ID: hex.EncodeToString([]byte(file.entry.ID)), Path: strings.Clone(file.entry.Path)}
	}
	checkoutDigests, err := w.Git().HashCheckedOutBlobs(ctx, blobs)
	if err != nil {
		return nil, err
	}
	var differingPaths []string
	for i, file := range files {
		digest := sha256.New()
		if err := errors.Join(ctx.Err(), file.CopyTo(digest)); err != nil {
			return nil, err
		}
		contentID := hex.EncodeToString(digest.Sum(nil))
		digest.Write([]byte("\n")) // a checkout digest covers a trailing newline
		actual := [sha256.Size]byte(digest.Sum(nil))
		expected := checkoutDigests[blobs[i]]
		if actual != expected && !isStoredLFSObject(w.Repo, contentID, file.Size, expected) {
			differingPaths = append(differingPaths, blobs[i].Path)
		}
	}
	return differingPaths, nil
}
