package report

import (
	"context"
	"slices"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// estimatePacking plans, from a small sample, to pack every linked worktree and orphan, longest idle first.
func estimatePacking(ctx context.Context, snapshots []*scan.Snapshot, processes *inuse.Snapshot, measure measureFunc) *pack.Plan {
	var candidates []*scan.WorktreeSnapshot
	for _, snapshot := range snapshots {
		candidates = slices.Concat(candidates, snapshot.Worktrees, snapshot.Orphans)
	}
	candidates = slices.DeleteFunc(candidates, func(w *scan.WorktreeSnapshot) bool { return w.IsMain })
	slices.SortStableFunc(candidates, func(a, b *scan.WorktreeSnapshot) int { return a.LastActive.Compare(b.LastActive) })
	options := pack.Options{
		Worktrees: candidates,
		Caller:    inuse.Unattended,
		Processes: processes,
		GetUsage:  measure,
		Effort:    store.Quick,
	}
	plan, err := pack.NewPlan(ctx, snapshots, options, progress.Discard)
	if err != nil {
		return &pack.Plan{} // An unreadable store only removes one suggestion.
	}
	return plan
}
