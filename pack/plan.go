// Package pack moves the artifacts of a worktree into the store, and extracts them
// again exactly. It leaves a stub in place of each node_modules.
package pack

import (
	"cmp"
	"context"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// Options are the inputs of NewPlan.
type Options struct {
	// Worktrees are the candidates, in order. They may be orphans.
	Worktrees []*scan.WorktreeSnapshot
	Caller    inuse.Caller
	// Processes is computed if nil.
	Processes *inuse.Snapshot
	// GetUsage, if set, returns a measurement that covers the parts of Worktrees. It is
	// called after the store's growth is estimated, so it may wait for a concurrent one.
	GetUsage func() (*usage.Usage, error)
	// Effort is that of backup.EstimateStoredBytes.
	Effort store.Effort
}

// Plan lists the artifacts to pack. It is immutable.
type Plan struct {
	Steps    []Step
	Refusals []Refusal
	// PredictedBytes is net of the store's growth and of the stubs.
	PredictedBytes int64
	IsEstimated    bool

	caller inuse.Caller
}

// Step packs the artifacts of one worktree, together or not at all.
type Step struct {
	Worktree  *scan.WorktreeSnapshot
	Artifacts []*scan.Artifact
	// AllocatedBytes is the size of the artifacts, and StoredBytes what they add to the store.
	AllocatedBytes int64
	StoredBytes    int64
	// StubBytes is the size of the stubs that replace the artifacts.
	StubBytes int64
	// PredictedBytes is the net gain after the preceding steps. It is negative for a
	// step that pays for content which later steps share.
	PredictedBytes int64
	// Gain splits PredictedBytes between the worktree's filesystem and the store's.
	Gain backup.Gain

	backup *backup.Plan
}

// Refusal is a worktree or an artifact that is not packed.
type Refusal struct {
	// Path is absolute.
	Path   string
	Reason error
}

// NewPlan selects the artifacts of options.Worktrees whose packing frees space.
// snapshots must cover the other worktrees of their repositories too.
func NewPlan(ctx context.Context, snapshots []*scan.Snapshot, options Options, reporter progress.Reporter) (*Plan, error) {
	p := &planner{
		snapshotByRepo: map[*scan.Repository]*scan.Snapshot{},
		getUsage:       options.GetUsage,
		effort:         options.Effort,
		stubBytes:      map[*scan.Artifact]int64{},
	}
	if p.getUsage == nil {
		p.getUsage = func() (*usage.Usage, error) {
			return usage.Measure(ctx, scan.ListPartsToMeasure(snapshots), usage.BlocksOnly, reporter)
		}
	}
	for _, snapshot := range snapshots {
		p.snapshotByRepo[snapshot.Repo] = snapshot
	}
	processes := options.Processes
	for _, worktree := range options.Worktrees {
		if worktree.IsComplete && len(listUnpacked(worktree)) == 0 {
			continue
		}
		if processes == nil {
			processes = inuse.Observe(ctx, options.Caller)
		}
		p.addWorktree(worktree, processes)
	}
	if len(p.steps) > 0 {
		if err := p.predictGains(ctx); err != nil {
			return nil, err
		}
	}
	plan := &Plan{Steps: p.steps, Refusals: p.refusals, IsEstimated: len(p.steps) > 0, caller: options.Caller}
	plan.PredictedBytes = sumPredictedBytes(plan.Steps)
	return plan, ctx.Err()
}

func listUnpacked(worktree *scan.WorktreeSnapshot) []*scan.Artifact {
	return slices.DeleteFunc(slices.Clone(worktree.Artifacts), func(artifact *scan.Artifact) bool { return artifact.IsStub })
}

func sumPredictedBytes(steps []Step) int64 {
	var predictedBytes int64
	for _, step := range steps {
		predictedBytes += step.PredictedBytes
	}
	return predictedBytes
}

// HasWork reports whether the plan has a step.
func (p *Plan) HasWork() bool { return len(p.Steps) > 0 }

// Select returns the plan with only the selected steps. Their predictions hold if
// they are a prefix of p.Steps.
func (p *Plan) Select(isSelected func(Step) bool) *Plan {
	selected := *p
	selected.Steps = slices.DeleteFunc(slices.Clone(p.Steps), func(step Step) bool { return !isSelected(step) })
	selected.PredictedBytes = sumPredictedBytes(selected.Steps)
	return &selected
}

// planner is the mutable state of one call to NewPlan.
type planner struct {
	snapshotByRepo map[*scan.Repository]*scan.Snapshot
	getUsage       func() (*usage.Usage, error)
	measured       *usage.Usage
	effort         store.Effort
	stubBytes      map[*scan.Artifact]int64

	steps    []Step
	refusals []Refusal
}

func (p *planner) addWorktree(worktree *scan.WorktreeSnapshot, processes *inuse.Snapshot) {
	if blocker := FindBlocker(p.snapshotByRepo[worktree.Repo], worktree, processes); blocker != nil {
		p.refusals = append(p.refusals, Refusal{Path: worktree.Path, Reason: blocker})
		return
	}
	step := Step{Worktree: worktree}
	for _, artifact := range p.newBackupPlan(worktree, listUnpacked(worktree)).Artifacts {
		if blocker := cmp.Or(artifact.FindBlocker(), findSpecialFile(artifact.Root)); blocker != nil {
			p.refusals = append(p.refusals, Refusal{Path: artifact.Root.Path(), Reason: blocker})
		} else {
			step.Artifacts = append(step.Artifacts, artifact.Artifact)
		}
	}
	if len(step.Artifacts) > 0 {
		p.steps = append(p.steps, step)
	}
}

func (p *planner) newBackupPlan(worktree *scan.WorktreeSnapshot, artifacts []*scan.Artifact) *backup.Plan {
	options := backup.Options{Mode: backup.StoreAll, Artifacts: artifacts, Snapshot: p.snapshotByRepo[worktree.Repo]}
	return backup.NewPlan(worktree, options)
}
