package dedupe

import (
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// reflinkStep shares the identical files of parts, which are on one filesystem.
type reflinkStep struct {
	volume VolumePlan
	parts  scan.Parts
	// idleWorktrees are those whose files may be replaced with clones.
	idleWorktrees []*scan.WorktreeSnapshot
	repos         []*scan.Repository
	usage         *usage.Usage
}

// planReflinks plans each filesystem separately, because blocks cannot be shared across filesystems.
func (p *Plan) planReflinks(ctx context.Context, snapshots []*scan.Snapshot, options Options, reporter progress.Reporter) error {
	var selected scan.Parts
	repoByPart := map[*scan.Part]*scan.Repository{}
	for _, snapshot := range snapshots {
		for _, part := range snapshot.ListParts() {
			if !options.ExcludedParts[part] {
				selected = append(selected, part)
				repoByPart[part] = snapshot.Repo
			}
		}
	}
	for _, parts := range groupBy(selected, func(part *scan.Part) uint64 { return part.Volume.PoolID }) {
		volume, err := p.planVolume(ctx, parts, repoByPart, options.Effort, reporter)
		if err != nil {
			return err
		}
		p.Volumes = append(p.Volumes, volume)
		p.PredictedBytes += volume.PredictedBytes
	}
	return nil
}

// planVolume measures the parts of one filesystem, and adds a step if they contain duplicates.
func (p *Plan) planVolume(
	ctx context.Context, parts scan.Parts, repoByPart map[*scan.Part]*scan.Repository, effort usage.Effort, reporter progress.Reporter,
) (VolumePlan, error) {
	sharing, err := ResolveSharing(parts)
	volume := VolumePlan{Volume: parts[0].Volume, Sharing: sharing}
	if err != nil {
		p.addRefusal(volume.Path, &RefusalError{Kind: ProbeFailed, Cause: err})
	}
	if !sharing.SupportsReflinks() {
		return volume, nil
	}
	var idleWorktrees []*scan.WorktreeSnapshot
	isReplaceable := func(usage.Inode) bool { return true }
	if sharing == disk.SharingClone {
		// A worktree in use remains a source: cloning only reads it, and each clone is verified.
		idleWorktrees = p.selectIdle(inuse.Observe(ctx, inuse.Explicit), listWorktrees(parts))
		parts = slices.DeleteFunc(slices.Clone(parts), func(part *scan.Part) bool { return part.Artifact == nil })
		isReplaceable = func(inode usage.Inode) bool {
			return canReplaceWithClone(inode.File) && slices.Contains(idleWorktrees, inode.GetPart().Worktree)
		}
	}
	// A file that has not been flushed has no blocks to compare.
	disk.SyncFilesystem(volume.Path)
	measured, err := usage.MeasureReplaceable(ctx, parts, effort, isReplaceable, reporter)
	if err != nil {
		return volume, err
	}
	volume.PredictedBytes = measured.GetDuplicateBytes(parts...)
	p.IsEstimated = p.IsEstimated || measured.IsEstimated
	// If the sample has no duplicates, those that it may have missed do not justify opening every file.
	if volume.PredictedBytes == 0 && measured.UnreadableCount == 0 {
		return volume, nil
	}
	step := reflinkStep{volume: volume, parts: parts, idleWorktrees: idleWorktrees, usage: measured}
	for _, part := range parts {
		step.repos = append(step.repos, repoByPart[part])
	}
	step.repos = slices.Compact(step.repos)
	p.reflinkSteps = append(p.reflinkSteps, step)
	return volume, nil
}

// ResolveSharing returns the sharing capability of the filesystem of parts[0]. If the scan could
// not determine it, ResolveSharing clones a temporary file, in a git directory if parts has one.
func ResolveSharing(parts scan.Parts) (disk.Sharing, error) {
	sharing := parts[0].Volume.Sharing
	if sharing != disk.SharingUnknown {
		return sharing, nil
	}
	gitPartIndex := slices.IndexFunc(parts, func(part *scan.Part) bool { return part.Worktree == nil })
	dir := parts[max(0, gitPartIndex)].Root.Path()
	err := disk.PreserveMtime(dir, func() (err error) {
		sharing, err = disk.ProbeByCloning(dir)
		return err
	})
	return sharing, err
}

// listWorktrees requires that the parts of each worktree are adjacent.
func listWorktrees(parts scan.Parts) []*scan.WorktreeSnapshot {
	var worktrees []*scan.WorktreeSnapshot
	for _, part := range parts {
		if part.Worktree != nil {
			worktrees = append(worktrees, part.Worktree)
		}
	}
	return slices.Compact(worktrees)
}

func (s reflinkStep) listPaths() []string { return []string{s.volume.Path} }

func (s reflinkStep) listRepositories() []*scan.Repository { return s.repos }

func (s reflinkStep) apply(ctx context.Context, locks lockMap, recorder *recorder) {
	// The matcher reorders the groups in place, so they are listed here and not stored in the plan.
	sameSizeGroups := s.usage.ListSameSizeGroups()
	if s.volume.Sharing != disk.SharingClone {
		newMatcher(newKernelSharer(ctx, s.volume.Path), recorder).shareIdentical(ctx, sameSizeGroups)
		return
	}
	activity := inuse.Observe(ctx, inuse.Explicit)
	stagingDirs := map[*scan.WorktreeSnapshot]*removal.StagingDir{}
	for _, w := range listWorktrees(s.parts) {
		if !slices.Contains(s.idleWorktrees, w) {
			continue
		}
		if staging := openStagingDir(ctx, locks, activity, w, recorder); staging != nil {
			stagingDirs[w] = staging
			defer closeStagingDir(ctx, staging, recorder)
		}
	}
	getStagingDir := func(file *openFile) *removal.StagingDir { return stagingDirs[file.GetPart().Worktree] }
	newCloneMatcher(ctx, getStagingDir, recorder).shareIdentical(ctx, sameSizeGroups)
}
