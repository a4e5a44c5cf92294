package removal

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
)

// rollBack returns every item to its path. It deletes nothing until all are back.
func (op *operation) rollBack(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	for i, quarantinePath := range op.listQuarantinePaths() {
		if err := op.rollBackMove(ctx, i, quarantinePath); err != nil {
			return &RollbackError{Path: string(op.Moves[i].From), QuarantinePath: quarantinePath, Err: err}
		}
	}
	if op.AdminDir != "" {
		if err := errors.Join(op.unlockWorktree(), op.getDraft().Abort(ctx)); err != nil {
			return err
		}
	}
	return op.cleanUp(ctx)
}

func (op *operation) rollBackMove(ctx context.Context, index int, quarantinePath string) error {
	itemMove := op.Moves[index]
	var err error
	if itemMove.HasReplacement {
		err = op.rollBackReplacement(ctx, index, quarantinePath)
	} else {
		err = itemMove.rollBack(quarantinePath)
	}
	if err != nil {
		return err
	}
	path := string(itemMove.From)
	if info, err := disk.Lstat(path); err == nil && itemMove.Perm != nil && info.Ino == itemMove.Inode {
		return disk.SetPerm(path, *itemMove.Perm)
	}
	return nil
}

// unlockWorktree deletes the lock files that contain this operation's token.
func (op *operation) unlockWorktree() error {
	var err error
	for _, name := range []string{indexLockFile, worktreeLockFile} {
		path := filepath.Join(string(op.AdminDir), name)
		if content, _ := os.ReadFile(path); string(content) == op.getLockToken() {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// rollBack undoes as much of the move as has happened.
func (m move) rollBack(quarantinePath string) error {
	path := string(m.From)
	quarantined, err := disk.Lstat(quarantinePath)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// Until a swap happens, quarantinePath is the replacement symlink rather than the item.
	isQuarantined := err == nil && (!m.IsSwap || !quarantined.IsSymlink())
	if !isQuarantined {
		return nil
	}
	return disk.PreserveMtime(filepath.Dir(path), func() error { return m.renameBack(quarantinePath) })
}

// renameBack replaces nothing but the symlink of a swap.
func (m move) renameBack(quarantinePath string) error {
	path := string(m.From)
	if current, err := disk.Lstat(path); m.IsSwap && err == nil && current.IsSymlink() {
		return disk.ExchangeDir(quarantinePath, path)
	}
	return disk.Rename(quarantinePath, path)
}
