package sparse

import (
	"context"
	"errors"

	"wtjanitor/scan"
)

// Status is the sparse checkout of one worktree.
type Status struct {
	Worktree *scan.Worktree
	Cone     Cone
	// UsesPatterns means that the checkout is not in cone mode. Cone.Dirs then has the patterns.
	UsesPatterns bool
	// Excluded is the tracked files outside the cone.
	Excluded Totals
	// Err is set if the cone or the layout could not be read.
	Err error
}

// ListStatuses returns the status of each of the worktrees.
func ListStatuses(ctx context.Context, worktrees []*scan.Worktree) []Status {
	layouts := LayoutCache{}
	statuses := make([]Status, len(worktrees))
	for i, w := range worktrees {
		statuses[i] = readStatus(ctx, w, layouts)
	}
	return statuses
}

func readStatus(ctx context.Context, w *scan.Worktree, layouts LayoutCache) Status {
	cone, err := ReadCone(ctx, w)
	if errors.Is(err, ErrNotCone) {
		return Status{Worktree: w, Cone: cone, UsesPatterns: true}
	}
	if err != nil || cone.IsFull {
		return Status{Worktree: w, Cone: cone, Err: err}
	}
	layout, err := layouts.ReadHeadLayout(ctx, w)
	if err != nil {
		return Status{Worktree: w, Cone: cone, Err: err}
	}
	return Status{Worktree: w, Cone: cone, Excluded: sumFiles(layout.listDifference(Cone{IsFull: true}, cone))}
}
