package removal

import (
	"errors"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
)

// The lock files that a removal creates in the admin directory.
const (
	worktreeLockFile = "locked"
	indexLockFile    = "index.lock"
)

// lockWorktree blocks git worktree prune while the worktree is quarantined, and
// stops other git processes from changing the index. A hard link is created
// atomically or fails, and its token identifies the lock as this operation's.
// A stale worktree lock that the plan saw is left as it is.
func (op *operation) lockWorktree(admin *disk.Dir) error {
	if admin == nil {
		return nil
	}
	for _, name := range []string{worktreeLockFile, indexLockFile} {
		if name == worktreeLockFile && admin.Contains(name) {
			continue
		}
		lockPath := filepath.Join(string(op.AdminDir), name)
		err := disk.Link(op.getPath(tokenFile), lockPath)
		if errors.Is(err, os.ErrExist) {
			return &disk.ChangedError{Path: lockPath}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (op *operation) quarantineItems(job Job) error {
	for i, quarantinePath := range op.listQuarantinePaths() {
		item := job.Items[i]
		// The rename changes the ctime, so this is the last chance to compare it.
		if item.Dir == nil && job.Save != nil {
			if err := verifyFileUnchanged(item.File); err != nil {
				return err
			}
		}
		if err := op.Moves[i].quarantineItem(item, quarantinePath); err != nil {
			return err
		}
	}
	return nil
}

func (m move) quarantineItem(item Item, quarantinePath string) error {
	path := string(m.From)
	if info, err := disk.Lstat(path); err != nil || info.Ino != m.Inode {
		return &disk.ChangedError{Path: path}
	}
	if m.Perm != nil {
		if err := disk.SetPerm(path, *m.Perm|0o200); err != nil {
			return err
		}
	}
	rename := disk.Rename
	if m.IsSwap || m.HasReplacement {
		rename = disk.ExchangeDir
	}
	if m.IsSwap {
		if err := os.Symlink(item.LinkTo, quarantinePath); err != nil {
			return err
		}
		if err := disk.SetMtime(quarantinePath, item.Dir.Mtime); err != nil {
			return err
		}
	}
	return disk.PreserveMtime(filepath.Dir(path), func() error { return rename(path, quarantinePath) })
}
