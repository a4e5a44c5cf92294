package scan

import (
	"context"
	"fmt"
	"path/filepath"
)

// InspectRegistration reads the admin directory of w, whose own directory is absent.
// The result has no Tree and no Rest, and its ChangedPaths are the staged changes.
func (s *Snapshot) InspectRegistration(ctx context.Context, w *Worktree) (*WorktreeSnapshot, error) {
	admin := s.GitPart.Root.DirAtPath("worktrees/" + filepath.Base(w.AdminDir))
	if admin == nil {
		return nil, fmt.Errorf("cannot read %s", w.AdminDir)
	}
	if err := FindDeletionBlocker(admin); err != nil {
		return nil, err
	}
	builder := snapshotBuilder{WorktreeSnapshot: &WorktreeSnapshot{Worktree: w, Admin: admin}}
	err := builder.readAdminDir(ctx)
	if err == nil && admin.Contains("index") {
		builder.ChangedPaths, err = w.Git().ListStagedPaths(ctx, w.Head)
	}
	builder.findSubmodules(ctx, w, "")
	return builder.WorktreeSnapshot, err
}
