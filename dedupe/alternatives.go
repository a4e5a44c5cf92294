package dedupe

import (
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// Alternatives is the space that other methods would free in the repositories that have no reflinks.
type Alternatives struct {
	HardlinkBytes int64
	// SymlinkBytes is nil if Claude Code's settings cannot be read.
	SymlinkBytes *int64
	// StripBytes is for deleting the artifacts of every worktree except the main checkouts.
	StripBytes int64
}

// EstimateAlternatives takes the snapshots of a reflink plan. It returns nil if every repository may have reflinks.
// Files with equal paths, sizes and permissions count as identical.
func (p *Plan) EstimateAlternatives(ctx context.Context, snapshots []*scan.Snapshot) (*Alternatives, error) {
	snapshots = slices.DeleteFunc(slices.Clone(snapshots), func(snapshot *scan.Snapshot) bool {
		return p.mayReflink(snapshot.GitPart) || slices.ContainsFunc(snapshot.ListParts(), func(part *scan.Part) bool {
			return part.Artifact != nil && p.mayReflink(part)
		})
	})
	if len(snapshots) == 0 {
		return nil, nil
	}
	parts := scan.ListAllParts(snapshots)
	measured, err := usage.Measure(ctx, parts, usage.BlocksOnly, progress.Discard)
	if err != nil {
		return nil, err
	}
	alternatives := &Alternatives{HardlinkBytes: EstimateHardlinkBytes(snapshots, inuse.Observe(ctx, inuse.Explicit))}
	// The plan is discarded: equal sizes do not justify replacing a tree.
	symlinks := new(Plan)
	if symlinks.addSymlinkSteps(ctx, snapshots, nil, measured, hasEqualSize) == nil {
		alternatives.SymlinkBytes = new(symlinks.PredictedBytes)
	}
	strippable := slices.DeleteFunc(slices.Clone(parts), func(part *scan.Part) bool { return part.Artifact == nil || part.Worktree.IsMain })
	alternatives.StripBytes = measured.GetExclusiveBytes(strippable...)
	return alternatives, ctx.Err()
}

// mayReflink is Volume.MayReflink, corrected by the plan's probe.
func (p *Plan) mayReflink(part *scan.Part) bool {
	return part.Volume.MayReflink() && !slices.ContainsFunc(p.Volumes, func(volume VolumePlan) bool {
		return volume.PoolID == part.Volume.PoolID && volume.Sharing == disk.SharingNone
	})
}
