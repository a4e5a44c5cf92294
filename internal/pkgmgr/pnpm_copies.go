package pkgmgr

import (
	"crypto/sha512"
	"encoding/hex"
	"path/filepath"
	"strings"
	"sync"

	"wtjanitor/internal/disk"
)

// pnpmExecutableSuffix ends the name of an executable file in pnpm's store.
const pnpmExecutableSuffix = "-exec"

// PnpmCopyFinder finds the copies of files in pnpm's stores. Worktrees share most of
// their files with a store, so it hashes each version of an inode once. Its zero value
// is ready for use, and it is safe for concurrent use.
type PnpmCopyFinder struct {
	// expectedPaths maps a pnpmFileKey to the path that its content has in the store. It
	// omits a worktree's private files, which are never looked up again.
	expectedPaths sync.Map
}

// pnpmFileKey identifies one version of an inode. Any write or chmod changes ctime.
type pnpmFileKey struct {
	store PnpmStore
	id    disk.ID
	size  int64
	mtime int64
	ctime int64
}

func newPnpmFileKey(store PnpmStore, id disk.ID, entry *disk.Entry) pnpmFileKey {
	return pnpmFileKey{store: store, id: id, size: entry.Size, mtime: entry.Mtime, ctime: entry.Ctime}
}

// Find returns the path of the file in store that is named by the SHA-512 of the
// content of file, and that still has this content. A file that was edited through
// its hard link has another hash, so the store's name for it never matches.
func (f *PnpmCopyFinder) Find(store PnpmStore, file disk.File) (path string, found bool) {
	path, err := f.getExpectedPath(store, file)
	if err != nil {
		return "", false
	}
	info, err := disk.Lstat(path)
	return path, err == nil && (info.ID() == file.ID() || f.verifyStoreFile(store, path, &info))
}

func (f *PnpmCopyFinder) getExpectedPath(store PnpmStore, file disk.File) (string, error) {
	key := newPnpmFileKey(store, file.ID(), file.Entry)
	if path, isCached := f.expectedPaths.Load(key); isCached {
		return path.(string), nil
	}
	digest := sha512.New()
	if err := file.CopyTo(digest); err != nil {
		return "", err
	}
	name := hex.EncodeToString(digest.Sum(nil))
	path := filepath.Join(string(store), "files", name[:2], name[2:])
	if file.Perm()&0o111 != 0 {
		path += pnpmExecutableSuffix
	}
	if file.LinkCount > 1 {
		f.expectedPaths.Store(key, path)
	}
	return path, nil
}

// verifyStoreFile is VerifyPnpmStoreFile for the version of the file that info describes.
func (f *PnpmCopyFinder) verifyStoreFile(store PnpmStore, path string, info *disk.Info) bool {
	key := newPnpmFileKey(store, info.ID(), &info.Entry)
	if verifiedPath, isCached := f.expectedPaths.Load(key); isCached && verifiedPath == path {
		return true
	}
	isIntact := VerifyPnpmStoreFile(path)
	if isIntact {
		f.expectedPaths.Store(key, path)
	}
	return isIntact
}

// VerifyPnpmStoreFile reports whether path is a regular file with the SHA-512 that its name states.
func VerifyPnpmStoreFile(path string) bool {
	info, err := disk.Lstat(path)
	if err != nil || !info.IsReadable() {
		return false
	}
	handle, err := disk.Open(path)
	if err != nil {
		return false
	}
	defer handle.Close()
	digest := sha512.New()
	expectedName := filepath.Base(filepath.Dir(path)) + strings.TrimSuffix(filepath.Base(path), pnpmExecutableSuffix)
	return handle.CopyTo(digest, info.Size) == nil && hex.EncodeToString(digest.Sum(nil)) == expectedName
}
