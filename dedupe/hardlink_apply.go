package dedupe

import (
	"context"
	"errors"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"

	"github.com/sourcegraph/conc/iter"
)

// maxHardlinkStepFiles bounds the files of a step with several trees, and so the time
// between its process listing and its last replacement.
const maxHardlinkStepFiles = 2000

// hardlinkStep links trees that share one process listing and one staging directory.
// They have the same hardlinkStepKey.
type hardlinkStep struct {
	trees []treeMatch
}

// hardlinkStepKey is equal for trees that need the same locks and are on the same mount.
type hardlinkStepKey struct {
	sourceRepo      *scan.Repository
	destinationRepo *scan.Repository
	device          uint64
	mountID         uint64
}

func (t treeMatch) getStepKey() hardlinkStepKey {
	packageKey := t.packages[0].destination.key
	return hardlinkStepKey{
		sourceRepo:      t.source.Worktree.Repo,
		destinationRepo: t.destination.Worktree.Repo,
		device:          packageKey.device,
		mountID:         packageKey.mountID,
	}
}

func splitIntoHardlinkSteps(trees []treeMatch) []hardlinkStep {
	var steps []hardlinkStep
	for _, group := range groupBy(trees, treeMatch.getStepKey) {
		fileCount := 0
		for i, tree := range group {
			if i == 0 || fileCount+tree.fileCount > maxHardlinkStepFiles {
				steps = append(steps, hardlinkStep{})
				fileCount = 0
			}
			last := &steps[len(steps)-1]
			last.trees = append(last.trees, tree)
			fileCount += tree.fileCount
		}
	}
	return steps
}

func (s hardlinkStep) listPaths() []string {
	paths := make([]string, len(s.trees))
	for i, tree := range s.trees {
		paths[i] = tree.destination.Worktree.Path
	}
	return paths
}

func (s hardlinkStep) listRepositories() []*scan.Repository {
	key := s.trees[0].getStepKey()
	return []*scan.Repository{key.destinationRepo, key.sourceRepo}
}

func (s hardlinkStep) apply(ctx context.Context, locks lockMap, recorder *recorder) {
	activity := inuse.Observe(ctx, inuse.Explicit)
	var staging *removal.StagingDir
	var matches []packageMatch
	for _, tree := range s.trees {
		if !tree.prepare(locks, activity, recorder) {
			continue
		}
		if staging == nil {
			staging = openStagingDir(ctx, locks, activity, tree.destination.Worktree, recorder)
		}
		if staging != nil {
			matches = append(matches, tree.packages...)
		}
	}
	if staging == nil {
		return
	}
	defer closeStagingDir(ctx, staging, recorder)
	iter.ForEach(matches, func(match *packageMatch) { linkPackage(ctx, staging, match, recorder) })
}

// prepare preserves the last activity of both worktrees, and reports whether the trees
// may be linked. If not, it records the reason.
func (t treeMatch) prepare(locks lockMap, activity *inuse.Snapshot, recorder *recorder) bool {
	for _, w := range []*scan.WorktreeSnapshot{t.source.Worktree, t.destination.Worktree} {
		if err := checkIdle(activity, w); err != nil {
			recorder.recordFailure(w.Path, err)
			return false
		}
	}
	err := errors.Join(preserveLastActivity(locks, &t.destination.Part), preserveLastActivity(locks, &t.source.Part))
	recorder.recordFailure(t.destination.Root.Path(), err)
	return err == nil
}

// linkPackage stops at the first failure, so that the manifest is replaced only after all other files.
func linkPackage(ctx context.Context, staging *removal.StagingDir, match *packageMatch, recorder *recorder) {
	sourceFiles := match.source.listFiles()
	for i, file := range match.destination.listFiles() {
		if match.isSkipped[i] {
			continue
		}
		if ctx.Err() != nil {
			return
		}
		if err := replaceWithLink(staging, sourceFiles[i], file); err != nil {
			recorder.recordFailure(file.Path(), err)
			return
		}
		recorder.recordReplaced(1)
	}
}

func replaceWithLink(staging *removal.StagingDir, source, destination disk.File) error {
	stagedPath := staging.NewPath()
	if err := disk.Link(source.Path(), stagedPath); err != nil {
		return err
	}
	if info, err := disk.Lstat(stagedPath); err != nil || !source.IsUnchanged(&info.Entry) {
		return disk.ErrChanged
	}
	return staging.Replace(destination, stagedPath)
}
