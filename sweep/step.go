package sweep

import (
	"cmp"
	"context"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
)

// ActionKind is what an action does. The values are serialized in the audit log.
type ActionKind string

// The kinds of action.
const (
	// ActionRemove removes a worktree, or only its registration if its directory was deleted.
	ActionRemove ActionKind = "remove"
	// ActionStrip deletes artifacts, and stores what is not proved reproducible.
	ActionStrip ActionKind = "strip"
	// ActionPack moves artifacts into the store, build output included.
	ActionPack ActionKind = "pack"
)

// Action is one change to one worktree.
type Action struct {
	Kind     ActionKind
	Worktree *scan.WorktreeSnapshot
	// Backup says which files are stored and which are deleted. It is nil if the worktree is missing.
	Backup *backup.Plan
	// DeletesBranch is true if a removal also deletes the worktree's merged branch.
	DeletesBranch bool

	repository *RepositoryEvaluation
	// stubBytes is the size of the stubs that a pack leaves.
	stubBytes int64
	// approval is nil for a removal that is only estimated, which cannot be applied.
	approval *approval
}

// GetCommitBytes returns the size of the pack of commits that the action saves.
func (a *Action) GetCommitBytes() int64 {
	if a.approval == nil {
		return 0
	}
	return a.approval.commits.packBytes
}

// ListArtifacts returns the artifacts that leave the worktree.
func (a *Action) ListArtifacts() []*scan.Artifact {
	if a.Backup == nil {
		return nil
	}
	artifacts := make([]*scan.Artifact, len(a.Backup.Artifacts))
	for index, artifact := range a.Backup.Artifacts {
		artifacts[index] = artifact.Artifact
	}
	return artifacts
}

// FindFallbackModules returns the node_modules of another checkout from which Node
// would resolve packages after a strip, or "". A pack leaves stubs that prevent this.
func (a *Action) FindFallbackModules() string {
	if a.Kind != ActionStrip || !slices.Contains(a.ListArtifacts(), a.Worktree.FindArtifactAt(pkgmgr.NodeModules)) {
		return ""
	}
	return a.Worktree.FindEnclosingModules()
}

func (a *Action) listDeletedParts() scan.Parts {
	if a.Kind == ActionRemove && !a.Worktree.IsMissing() {
		return a.Worktree.ListParts()
	}
	return scan.ListArtifactParts(a.ListArtifacts())
}

// getVolume returns the filesystem on which the action frees space.
func (a *Action) getVolume() *scan.Volume {
	if a.Worktree.IsMissing() {
		return a.getStoreVolume()
	}
	return a.Worktree.Rest.Volume
}

func (a *Action) getStoreVolume() *scan.Volume { return a.repository.Snapshot.GitPart.Volume }

// estimateAdminBytes returns what deleting the admin directory frees on the action's filesystem. It omits
// the submodules' git directories, which move into the store, and btrfs, which keeps small files in its metadata.
func (a *Action) estimateAdminBytes() int64 {
	volume := a.getStoreVolume()
	if a.Kind != ActionRemove || a.Worktree.Admin == nil || volume.Type == "btrfs" || volume.PoolID != a.getVolume().PoolID {
		return 0
	}
	adminBytes := a.Worktree.Admin.SumAllocatedBytes()
	if modules := a.Worktree.Admin.Child("modules"); modules != nil {
		adminBytes -= modules.SumAllocatedBytes()
	}
	return adminBytes
}

// Step is an action with its predicted effect after the preceding steps.
type Step struct {
	*Action
	// Stored is what the action adds to the store.
	Stored backup.Estimate
	// PredictedBytes is what the action frees, less what it saves. Blocks that only
	// several steps share count for the last of them, and stored content for the first.
	PredictedBytes int64

	// SnapshotBytes are deleted too, but return only as filesystem snapshots expire.
	SnapshotBytes int64

	// deletedBytes is the gain before anything is saved, SnapshotBytes included.
	deletedBytes int64
}

// GetSavedBytes returns the space that the step's restore record takes.
func (s Step) GetSavedBytes() int64 { return s.Stored.TotalBytes + s.GetCommitBytes() }

// addGain adds the step's effect to the gain of each filesystem. Bytes that snapshots hold
// count, since removing further worktrees would not release them sooner.
func (s Step) addGain(gainByPool map[uint64]int64) {
	gainByPool[s.getVolume().PoolID] += s.deletedBytes
	gainByPool[s.getStoreVolume().PoolID] -= s.GetSavedBytes()
}

// newSteps predicts the gain of each action, applied in the given order. A part that
// several actions delete counts for the first.
func newSteps(ctx context.Context, measured *usage.Usage, actions []*Action, effort store.Effort) []Step {
	var backups []*backup.Plan
	for _, action := range actions {
		if action.Backup != nil {
			backups = append(backups, action.Backup)
		}
	}
	estimates, err := backup.EstimateStoredBytes(ctx, backups, effort)
	if err != nil {
		// One unreadable store must not stop the other repositories. Its steps fail with the cause.
		estimates = mapConcurrently(backups, estimateWithoutStore)
	}
	deletion := newPartDeletion(measured)
	steps := make([]Step, len(actions))
	for index, action := range actions {
		gain := deletion.add(action.listDeletedParts())
		gain.FreedBytes += action.estimateAdminBytes() - action.stubBytes
		step := Step{Action: action, SnapshotBytes: gain.SnapshotBytes, deletedBytes: sumGain(gain)}
		if action.Backup != nil {
			step.Stored = estimates[0]
			estimates = estimates[1:]
		}
		step.PredictedBytes = gain.FreedBytes - step.GetSavedBytes()
		steps[index] = step
	}
	return steps
}

// estimateWithoutStore assumes that nothing in plan deduplicates or compresses.
func estimateWithoutStore(plan *backup.Plan) backup.Estimate {
	estimate := backup.Estimate{TotalBytes: plan.GetRawBytes()}
	for _, artifact := range plan.Artifacts {
		estimate.ArtifactBytes = append(estimate.ArtifactBytes, artifact.StoredRawBytes)
	}
	return estimate
}

// partDeletion is a usage.Deletion to which a part may be added repeatedly.
type partDeletion struct {
	deletion  *usage.Deletion
	isDeleted map[*scan.Part]bool
}

func newPartDeletion(measured *usage.Usage) partDeletion {
	return partDeletion{deletion: measured.NewDeletion(), isDeleted: map[*scan.Part]bool{}}
}

// add returns the gain of deleting parts after the earlier calls.
func (d partDeletion) add(parts scan.Parts) usage.Gain {
	added := slices.DeleteFunc(slices.Clone(parts), func(part *scan.Part) bool { return d.isDeleted[part] })
	for _, part := range added {
		d.isDeleted[part] = true
	}
	return d.deletion.AddGain(added...)
}

// sumGain returns the bytes that are free once every snapshot has expired.
func sumGain(gain usage.Gain) int64 { return gain.FreedBytes + gain.SnapshotBytes }

// orderActions returns actions grouped by kind in the order of kinds, and longest idle first within a kind.
func orderActions(actions []*Action, kinds ...ActionKind) []*Action {
	return slices.SortedStableFunc(slices.Values(actions), func(left, right *Action) int {
		return cmp.Or(
			cmp.Compare(slices.Index(kinds, left.Kind), slices.Index(kinds, right.Kind)),
			left.Worktree.LastActive.Compare(right.Worktree.LastActive),
		)
	})
}

// dropSuperseded returns actions without the packs and strips of the worktrees that are also removed.
func dropSuperseded(actions []*Action) []*Action {
	isRemoved := findRemovedWorktrees(actions)
	return slices.DeleteFunc(slices.Clone(actions), func(action *Action) bool {
		return action.Kind != ActionRemove && isRemoved[action.Worktree.Worktree]
	})
}

func findRemovedWorktrees(actions []*Action) map[*scan.Worktree]bool {
	isRemoved := map[*scan.Worktree]bool{}
	for _, action := range actions {
		if action.Kind == ActionRemove {
			isRemoved[action.Worktree.Worktree] = true
		}
	}
	return isRemoved
}
