package scan

import (
	"context"
	"errors"
	"fmt"

	"wtjanitor/internal/git"
)

// ErrIncomplete is returned by Verify for a snapshot that is nil, not complete or of an orphan.
var ErrIncomplete = errors.New("worktree snapshot is incomplete")

// VerifiedWorktree is a worktree whose tracked files were all read and compared with
// the index. Only Verify creates one, so code that requires it cannot act on file
// timestamps alone. A verified worktree can still have changes.
type VerifiedWorktree struct {
	snapshot WorktreeSnapshot
}

// Verify reads every tracked file of w and its submodules. It does not modify w.
func Verify(ctx context.Context, w *WorktreeSnapshot) (*VerifiedWorktree, error) {
	if w == nil || !w.IsComplete || w.IsOrphan {
		return nil, ErrIncomplete
	}
	changedPaths, _, err := findChangedPaths(ctx, w, verifyMode)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.Path, err)
	}
	verified := &VerifiedWorktree{snapshot: *w}
	verified.snapshot.ChangedPaths = changedPaths
	verified.snapshot.Submodules = verifySubmodules(ctx, w.Submodules)
	return verified, nil
}

// GetSnapshot returns a shallow copy of the snapshot that was verified, with exact
// ChangedPaths. It shares the Worktree, the trees and the parts of the original.
func (v *VerifiedWorktree) GetSnapshot() *WorktreeSnapshot { return &v.snapshot }

// ListChangedPaths returns the sorted paths whose staged state or content differs from HEAD.
func (v *VerifiedWorktree) ListChangedPaths() []string { return v.snapshot.ChangedPaths }

// TrackedPathError reports that the index has gained a path inside an artifact.
type TrackedPathError struct {
	Path string // relative to the worktree root
}

func (e *TrackedPathError) Error() string { return "git now tracks " + e.Path }

// VerifyUntracked reads the index again, and returns a *TrackedPathError if it lists
// a path in any of artifacts. For an artifact in a submodule, it reads that index too.
func (w *WorktreeSnapshot) VerifyUntracked(ctx context.Context, artifacts []*Artifact) error {
	indexes, err := w.readIndexes(ctx)
	if err != nil {
		return err
	}
	submoduleIndexes := map[*Submodule]git.Index{}
	for _, a := range artifacts {
		if path := indexes.findPathWithin(a.RelativePath); path != "" {
			return &TrackedPathError{Path: path}
		}
		if a.Submodule == nil {
			continue
		}
		if _, wasRead := submoduleIndexes[a.Submodule]; !wasRead {
			submoduleIndexes[a.Submodule], err = a.Submodule.checkout.ReadIndex(ctx)
			if err != nil {
				return err
			}
		}
		if path := submoduleIndexes[a.Submodule].FindPathWithin(a.Root.Rel(a.Submodule.Tree)); path != "" {
			return &TrackedPathError{Path: a.Submodule.Path + "/" + path}
		}
	}
	return nil
}

func (w *WorktreeSnapshot) readIndexes(ctx context.Context) (prefixedIndexes, error) {
	if w.IsOrphan {
		return readOrphanIndexes(ctx, w.Worktree)
	}
	index, err := w.ReadIndex(ctx)
	return prefixedIndexes{{Index: index}}, err
}
