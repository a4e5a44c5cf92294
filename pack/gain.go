package pack

import (
	"context"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

// predictGains drops the artifacts whose packing frees nothing, and completes the remaining steps.
func (p *planner) predictGains(ctx context.Context) error {
	for _, artifact := range p.listArtifacts() {
		p.stubBytes[artifact] = p.estimateStubBytes(artifact)
	}
	estimates, err := p.estimateStoredBytes(ctx)
	if err != nil {
		return err
	}
	if p.measured, err = p.getUsage(); err != nil {
		return err
	}
	// This pass charges nothing, so that shared trees do not affect the average costs of the next.
	if estimates, err = p.dropAndReestimate(ctx, nil, estimates); err != nil {
		return err
	}
	costs := p.averageCosts(p.mapStoredBytes(estimates))
	if estimates, err = p.dropAndReestimate(ctx, costs, estimates); err != nil {
		return err
	}
	p.completeSteps(estimates)
	return nil
}

// dropAndReestimate returns estimates if it drops no artifact. Otherwise it estimates again,
// because a dropped artifact may have paid for content that a remaining one has too.
func (p *planner) dropAndReestimate(ctx context.Context, costs map[*scan.Artifact]int64, estimates []backup.Estimate) ([]backup.Estimate, error) {
	if !p.dropArtifactsWithoutGain(costs) {
		return estimates, nil
	}
	return p.estimateStoredBytes(ctx)
}

func (p *planner) estimateStubBytes(artifact *scan.Artifact) int64 {
	switch {
	case !needsStub(artifact):
		return 0
	case p.effort == store.Quick:
		return pkgmgr.ApproximateStubBytes(artifact.Root)
	default:
		return pkgmgr.NewStubLayout(artifact.Root).EstimateAllocatedBytes()
	}
}

func (p *planner) listArtifacts() []*scan.Artifact {
	var artifacts []*scan.Artifact
	for _, step := range p.steps {
		artifacts = append(artifacts, step.Artifacts...)
	}
	return artifacts
}

// estimateStoredBytes sets the backup plan of each step, and returns one estimate for each.
func (p *planner) estimateStoredBytes(ctx context.Context) ([]backup.Estimate, error) {
	plans := make([]*backup.Plan, len(p.steps))
	for i := range p.steps {
		step := &p.steps[i]
		step.backup = p.newBackupPlan(step.Worktree, step.Artifacts)
		plans[i] = step.backup
	}
	return backup.EstimateStoredBytes(ctx, plans, p.effort)
}

func (p *planner) mapStoredBytes(estimates []backup.Estimate) map[*scan.Artifact]int64 {
	storedBytes := map[*scan.Artifact]int64{}
	for i, step := range p.steps {
		for j, artifact := range step.Artifacts {
			storedBytes[artifact] = estimates[i].ArtifactBytes[j]
		}
	}
	return storedBytes
}

// averageCosts spreads the stored bytes of the artifacts at one path of a repository over
// all of them, by size. The first copy is not charged alone for what the others reuse.
func (p *planner) averageCosts(storedBytes map[*scan.Artifact]int64) map[*scan.Artifact]int64 {
	type groupKey struct {
		repo         *scan.Repository
		relativePath string
	}
	groups := map[groupKey][]*scan.Artifact{}
	for artifact := range storedBytes {
		key := groupKey{repo: artifact.Worktree.Repo, relativePath: artifact.RelativePath}
		groups[key] = append(groups[key], artifact)
	}
	costs := map[*scan.Artifact]int64{}
	for _, group := range groups {
		var groupStoredBytes, groupAllocatedBytes int64
		for _, artifact := range group {
			groupStoredBytes += storedBytes[artifact]
			groupAllocatedBytes += p.measured.GetAllocatedBytes(&artifact.Part)
		}
		ratio := float64(groupStoredBytes) / float64(max(1, groupAllocatedBytes))
		for _, artifact := range group {
			costs[artifact] = int64(ratio * float64(p.measured.GetAllocatedBytes(&artifact.Part)))
		}
	}
	return costs
}

// dropArtifactsWithoutGain refuses each artifact that frees no more than
// its cost and its stub when all the others are packed too.
func (p *planner) dropArtifactsWithoutGain(costs map[*scan.Artifact]int64) (hasDropped bool) {
	deletion := p.measured.NewDeletion()
	deletion.Add(scan.ListArtifactParts(p.listArtifacts())...)
	hasNoGain := func(artifact *scan.Artifact) bool {
		freedBytes := deletion.GetMarginalBytes(&artifact.Part)
		// Allocated bytes would make inline and compressed files on btrfs look shared.
		isShared := freedBytes < p.measured.GetOnDiskBytes(&artifact.Part)/2
		var cause NoGainCause
		switch {
		// Packing would free the directories, but unpacking would turn every link into a copy.
		case isShared && artifact.Kind.Ecosystem.UsesStore(artifact.Root, artifact.Worktree.Tree):
			cause = LinkedToManagerStore
		case freedBytes > costs[artifact]+p.stubBytes[artifact]:
			return false
		case isShared:
			cause = SharedBlocks
		default:
			cause = NoSmallerWhenPacked
		}
		p.refusals = append(p.refusals, Refusal{Path: artifact.Root.Path(), Reason: &NoGainError{Cause: cause}})
		hasDropped = true
		return true
	}
	for i := range p.steps {
		p.steps[i].Artifacts = slices.DeleteFunc(slices.Clone(p.steps[i].Artifacts), hasNoGain)
	}
	p.steps = slices.DeleteFunc(p.steps, func(step Step) bool { return len(step.Artifacts) == 0 })
	return hasDropped
}

func (p *planner) completeSteps(estimates []backup.Estimate) {
	deletion := p.measured.NewDeletion()
	for i := range p.steps {
		step := &p.steps[i]
		parts := scan.ListArtifactParts(step.Artifacts)
		freedBytes := deletion.Add(parts...)
		for _, artifact := range step.Artifacts {
			step.StubBytes += p.stubBytes[artifact]
		}
		freedBytes -= step.StubBytes
		step.AllocatedBytes = p.measured.GetAllocatedBytes(parts...)
		step.StoredBytes = estimates[i].TotalBytes
		step.Gain = estimates[i].GetNetGain(step.backup, freedBytes, p.snapshotByRepo[step.Worktree.Repo].GitPart.Volume)
		step.PredictedBytes = step.Gain.GetTotal()
	}
}
