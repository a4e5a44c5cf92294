// Package dedupe makes identical files share their storage, and reverses it.
package dedupe

import (
	"context"
	"errors"
	"fmt"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// Mode is a method of sharing storage.
type Mode string

// The modes. Only Reflink keeps worktrees isolated, so it never falls back to another.
const (
	Reflink  Mode = "reflink"
	Hardlink Mode = "hardlink"
	Symlink  Mode = "symlink"
	// Unshare is the mode of a plan from NewUnsharePlan.
	Unshare Mode = "unshare"
)

// Modes lists the modes that NewPlan accepts.
var Modes = []Mode{Reflink, Hardlink, Symlink}

// Options configure NewPlan.
type Options struct {
	Mode Mode
	// Effort selects how a reflink plan is measured. Apply always examines every file.
	Effort usage.Effort
	// Source is the worktree that symlinks point to. Nil selects the main checkout.
	Source *scan.Worktree
	// ExcludedParts are omitted from a reflink plan, for example because they are about to be deleted.
	ExcludedParts map[*scan.Part]bool
}

// Plan describes what sharing or unsharing would do. It is immutable.
type Plan struct {
	Mode Mode
	// PredictedBytes is the space that Apply would free. It is negative for Unshare.
	PredictedBytes int64
	// IsEstimated reports that PredictedBytes is extrapolated from a sample.
	IsEstimated bool
	// Volumes lists the filesystems of a reflink plan.
	Volumes []VolumePlan
	// Links lists the directories that would start or stop sharing files with another.
	Links []Link
	// Refusals lists the paths that the plan omits.
	Refusals []Refusal

	// Only the steps of Mode are set.
	reflinkSteps  []reflinkStep
	hardlinkSteps []hardlinkStep
	symlinkSteps  []symlinkStep
	unshareSteps  []unshareStep
}

// VolumePlan is the portion of a reflink plan on one filesystem.
type VolumePlan struct {
	*scan.Volume
	// Sharing is Volume.Sharing or, if that is unknown, the result of a probe.
	Sharing        disk.Sharing
	PredictedBytes int64
}

// Link is a directory and the directory that it shares files with.
type Link struct {
	Worktree *scan.Worktree
	Path     string
	// SourcePath is empty if the other directory is unknown.
	SourcePath string
	FileCount  int
	// Bytes is the space that linking frees, or that unsharing allocates.
	Bytes int64
	// StoredFileCount and StoredBytes describe the caches that are stored when a symlink replaces Path.
	StoredFileCount int
	StoredBytes     int64
}

// NewPlan plans the sharing of files among the snapshots.
func NewPlan(ctx context.Context, snapshots []*scan.Snapshot, options Options, reporter progress.Reporter) (*Plan, error) {
	plan := &Plan{Mode: options.Mode}
	var err error
	switch options.Mode {
	case Reflink:
		err = plan.planReflinks(ctx, snapshots, options, reporter)
	case Hardlink:
		plan.planHardlinks(ctx, snapshots)
	case Symlink:
		err = plan.planSymlinks(ctx, snapshots, options.Source, reporter)
	default:
		err = fmt.Errorf("invalid mode %q, expected one of %q", options.Mode, Modes)
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	return plan, nil
}

// HasWork reports whether Apply might change anything.
func (p *Plan) HasWork() bool { return len(p.listSteps()) > 0 }

// GetPredictedBytesInPart returns the space that a reflink plan would free in part.
func (p *Plan) GetPredictedBytesInPart(part *scan.Part) int64 {
	for _, step := range p.reflinkSteps {
		if step.volume.PoolID == part.Volume.PoolID {
			return step.usage.GetDuplicateBytes(part)
		}
	}
	return 0
}

// GetPredictedBytesInPool returns the space that a reflink plan would free on the filesystem with poolID.
func (p *Plan) GetPredictedBytesInPool(poolID uint64) int64 {
	for _, volume := range p.Volumes {
		if volume.PoolID == poolID {
			return volume.PredictedBytes
		}
	}
	return 0
}

func (p *Plan) addRefusal(path string, reason error) {
	p.Refusals = append(p.Refusals, Refusal{Path: path, Reason: reason})
}

// selectIdle returns the worktrees whose files may be replaced, and adds a refusal for each of the others.
func (p *Plan) selectIdle(activity *inuse.Snapshot, worktrees []*scan.WorktreeSnapshot) []*scan.WorktreeSnapshot {
	var idle []*scan.WorktreeSnapshot
	for _, w := range worktrees {
		if !w.IsComplete {
			p.addRefusal(w.Path, &RefusalError{Kind: WorktreeUnreadable})
		} else if err := checkIdle(activity, w); err != nil {
			p.addRefusal(w.Path, err)
		} else {
			idle = append(idle, w)
		}
	}
	return idle
}

// checkIdle returns a RefusalError if a process or an agent uses w.
func checkIdle(activity *inuse.Snapshot, w *scan.WorktreeSnapshot) error {
	if err := activity.CheckIdle(w); err != nil {
		return &RefusalError{Kind: WorktreeInUse, Cause: err}
	}
	return nil
}
