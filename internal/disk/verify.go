package disk

import (
	"context"
	"errors"
	"path/filepath"
)

// ErrChanged reports that a path no longer matches the snapshot that a plan was built from.
var ErrChanged = errors.New("changed since the plan was made")

// ChangedError identifies the first path that differs from an earlier walk. It matches ErrChanged.
type ChangedError struct {
	// Path is absolute and refers to the earlier walk, even if the tree has since been renamed.
	Path string
}

func (e *ChangedError) Error() string { return ErrChanged.Error() + ": " + e.Path }

// Unwrap returns ErrChanged.
func (e *ChangedError) Unwrap() error { return ErrChanged }

// VerifyUnchanged walks currentPath and compares it with before, an earlier walk
// of the same tree. It returns a *ChangedError if the root is a different inode or
// an entry below it differs, and the walk's error if the tree cannot be read completely.
func (c Comparison) VerifyUnchanged(ctx context.Context, before *Dir, currentPath string) error {
	after, err := WalkTree(ctx, currentPath)
	if err != nil {
		return err
	}
	difference := c.FindFirstDifference(before, after)
	if difference != "" || after.Ino != before.Ino {
		return &ChangedError{Path: filepath.Join(before.Path(), difference)}
	}
	return nil
}
