package sweep

import (
	"maps"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/units"
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"
)

// SpaceTarget is the free space required on one filesystem.
type SpaceTarget struct {
	// Filesystem is the state of the filesystem before any change.
	disk.Filesystem
	// Path is a directory on the filesystem that the sweep does not delete.
	Path string
	// RequiredBytes is the largest requirement of any repository on the filesystem.
	RequiredBytes int64
}

// measureGain returns the larger of predictedGain and the measured gain, since
// filesystem snapshots can hide a gain and further deletion would not change that.
func (t SpaceTarget) measureGain(predictedGain int64) int64 {
	disk.SyncFilesystem(t.Path)
	current, _ := disk.StatFilesystem(t.Path) // on failure, the prediction decides
	return max(predictedGain, current.FreeBytes-t.FreeBytes)
}

// SpaceTargets holds at most one target for each filesystem.
type SpaceTargets []SpaceTarget

// NewPlanIfTargetsMet returns a plan without steps if every repository's policy has a
// free-space target that is met, and otherwise nil. It walks no directory.
func NewPlanIfTargetsMet(repos []*scan.Repository, options Options) *Plan {
	var targets SpaceTargets
	for _, repo := range repos {
		resolution, err := retention.Resolve(options.Flags, repo.Config)
		if err != nil || resolution.Policy.MinFree == nil {
			return nil
		}
		targets = targets.addRepository(repo, resolution.Policy.MinFree)
	}
	if slices.ContainsFunc(targets, func(target SpaceTarget) bool { return target.FreeBytes < target.RequiredBytes }) {
		return nil
	}
	return &Plan{Targets: targets}
}

// addRepository extends targets to each filesystem that has a worktree of repo, unless minFree is nil.
func (targets SpaceTargets) addRepository(repo *scan.Repository, minFree *units.FreeSpaceTarget) SpaceTargets {
	if minFree == nil {
		return targets
	}
	for _, worktree := range repo.ListPresent() {
		filesystem, err := disk.StatFilesystem(worktree.Path)
		if err != nil {
			continue
		}
		target := targets.find(filesystem.PoolID)
		if target == nil {
			targets = append(targets, SpaceTarget{Filesystem: filesystem, Path: findPersistentDir(worktree)})
			target = &targets[len(targets)-1]
		}
		target.RequiredBytes = max(target.RequiredBytes, minFree.ToBytes(filesystem.TotalBytes))
	}
	return targets
}

func (targets SpaceTargets) find(poolID uint64) *SpaceTarget {
	for index := range targets {
		if targets[index].PoolID == poolID {
			return &targets[index]
		}
	}
	return nil
}

// requiresMore reports whether a repository whose policy has minFree, which may be nil,
// continues to free space on a filesystem that has gained gainBytes.
func (targets SpaceTargets) requiresMore(minFree *units.FreeSpaceTarget, poolID uint64, gainBytes int64) bool {
	if minFree == nil {
		return true
	}
	target := targets.find(poolID)
	return target != nil && target.FreeBytes+gainBytes < minFree.ToBytes(target.TotalBytes)
}

func (a *Action) getMinFree() *units.FreeSpaceTarget { return a.repository.Resolution.Policy.MinFree }

// selectRequiredActions drops the steps that follow the one predicted to meet their
// filesystem's target. Bytes that deduplication frees in a part are not counted
// again for deleting that part.
func (targets SpaceTargets) selectRequiredActions(steps []Step, dedupeGains map[*scan.Part]int64) []*Action {
	gainByPool := map[uint64]int64{}
	for part, gain := range dedupeGains {
		gainByPool[part.Volume.PoolID] += gain
	}
	uncountedGains := maps.Clone(dedupeGains)
	var required []*Action
	for _, step := range steps {
		poolID := step.getVolume().PoolID
		if !targets.requiresMore(step.getMinFree(), poolID, gainByPool[poolID]) {
			continue
		}
		for _, part := range step.listDeletedParts() {
			step.deletedBytes = max(0, step.deletedBytes-uncountedGains[part])
			delete(uncountedGains, part)
		}
		step.addGain(gainByPool)
		required = append(required, step.Action)
	}
	return required
}

// PredictShortfall returns the number of bytes by which the plan is expected to miss its targets.
func (p *Plan) PredictShortfall() int64 {
	gainByPool := map[uint64]int64{}
	for _, step := range p.Steps {
		step.addGain(gainByPool)
	}
	for _, cleanup := range p.Cleanups {
		gainByPool[cleanup.poolID] += cleanup.PredictedBytes
	}
	var shortfall int64
	for _, target := range p.Targets {
		gain := gainByPool[target.PoolID]
		if p.Dedupe != nil {
			gain += p.Dedupe.GetPredictedBytesInPool(target.PoolID)
		}
		shortfall += max(0, target.RequiredBytes-target.FreeBytes-gain)
	}
	return shortfall
}

// findPersistentDir returns a directory on the worktree's filesystem that outlives the worktree.
func findPersistentDir(worktree *scan.Worktree) string {
	expected, _ := disk.StatFilesystem(worktree.Path) // an unreadable worktree frees nothing
	parent := filepath.Dir(worktree.Path)
	for _, dir := range []string{worktree.Repo.Path, filepath.Dir(parent), parent} {
		filesystem, err := disk.StatFilesystem(dir)
		if err == nil && filesystem.PoolID == expected.PoolID {
			return dir
		}
	}
	return worktree.Path
}
