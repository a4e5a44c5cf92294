package removal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"wtjanitor/internal/disk"
)

// getFingerprintPath returns the file that identifies the replacement of the move at
// index. It is durable before the exchange.
func (op *operation) getFingerprintPath(index int) string {
	return op.getPath("replacement-" + strconv.Itoa(index))
}

// buildReplacements creates each replacement at its item's quarantine path, and
// returns the paths to sync before the exchange.
func (op *operation) buildReplacements(ctx context.Context, items []Item) (unsyncedPaths []string, err error) {
	for index, path := range op.listQuarantinePaths() {
		if !op.Moves[index].HasReplacement {
			continue
		}
		if err := items[index].BuildReplacement(path); err != nil {
			return nil, err
		}
		fingerprint, err := computeFingerprint(ctx, path)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(op.getFingerprintPath(index), []byte(fingerprint), 0o600); err != nil {
			return nil, err
		}
		unsyncedPaths = append(unsyncedPaths, op.getFingerprintPath(index), op.dir)
	}
	return unsyncedPaths, nil
}

// computeFingerprint hashes the metadata of everything below the directory at path.
func computeFingerprint(ctx context.Context, path string) (string, error) {
	tree, err := disk.WalkTree(ctx, path)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	for dir := range tree.AllDirs() {
		fmt.Fprintf(digest, "%q\n", dir.Rel(tree))
		for file := range dir.Files() {
			fmt.Fprintf(digest, "%q %d %d %d\n", file.Name(), file.Size, file.Mtime, file.Ctime)
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// rollBackReplacement undoes the exchange if it has happened. It fails with
// fs.ErrExist if the replacement has changed since, because it may hold the user's files.
func (op *operation) rollBackReplacement(ctx context.Context, index int, quarantinePath string) error {
	path := string(op.Moves[index].From)
	expected, err := os.ReadFile(op.getFingerprintPath(index))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	isReplacement := func(candidate string) bool {
		actual, err := computeFingerprint(ctx, candidate)
		return err == nil && actual == string(expected)
	}
	if _, err := disk.Lstat(quarantinePath); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if len(expected) == 0 || isReplacement(quarantinePath) {
		return nil
	}
	// A replacement that is partly deleted, or partly lost to a power failure, no longer has its fingerprint.
	if current, err := disk.Lstat(path); err == nil && current.Ino == op.Moves[index].Inode {
		return nil
	}
	return disk.PreserveMtime(filepath.Dir(path), func() error {
		if isReplacement(path) {
			return disk.ExchangeDir(quarantinePath, path)
		}
		return disk.Rename(quarantinePath, path)
	})
}
