package dedupe

import (
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"

	"github.com/sourcegraph/conc/iter"
)

// unshareStep replaces the hard-linked files and the symlinked trees of one worktree with copies.
type unshareStep struct {
	worktree *scan.WorktreeSnapshot
	files    []disk.File
	trees    []symlinkedTree
}

// symlinkedTree is a symlink and the walked directory that it points to.
type symlinkedTree struct {
	symlink disk.File
	target  *disk.Dir
}

// stagedCopy is a copy that is ready to replace original. Its zero value means that copying failed.
type stagedCopy struct {
	original   disk.File
	stagedPath string
	fileCount  int
}

func (s unshareStep) listPaths() []string { return []string{s.worktree.Path} }

func (s unshareStep) listRepositories() []*scan.Repository {
	return []*scan.Repository{s.worktree.Repo}
}

// apply makes every copy and flushes them before it replaces anything, so that a
// power failure cannot leave an empty file in place of a linked one.
func (s unshareStep) apply(ctx context.Context, locks lockMap, recorder *recorder) {
	staging := openStagingDir(ctx, locks, inuse.Observe(ctx, inuse.Explicit), s.worktree, recorder)
	if staging == nil {
		return
	}
	defer closeStagingDir(ctx, staging, recorder)
	copies := s.stageFiles(ctx, staging, recorder)
	copies = append(copies, s.stageTrees(ctx, staging, recorder)...)
	disk.SyncFilesystem(s.worktree.Path)
	iter.ForEach(copies, func(staged *stagedCopy) {
		if staged.fileCount == 0 || ctx.Err() != nil {
			return
		}
		if err := staging.Replace(staged.original, staged.stagedPath); err != nil {
			recorder.recordFailure(staged.original.Path(), err)
			return
		}
		recorder.recordReplaced(staged.fileCount)
	})
}

func (s unshareStep) stageFiles(ctx context.Context, staging *removal.StagingDir, recorder *recorder) []stagedCopy {
	copier := &disk.Copier{AdjustMtime: newMtimeAdjuster(s.worktree.LastActive, slices.Values(s.files))}
	return iter.Map(s.files, func(file *disk.File) stagedCopy {
		if ctx.Err() != nil {
			return stagedCopy{}
		}
		stagedPath := staging.NewPath()
		if err := copier.CopyFile(*file, stagedPath); err != nil {
			recorder.recordFailure(file.Path(), err)
			return stagedCopy{}
		}
		return stagedCopy{original: *file, stagedPath: stagedPath, fileCount: 1}
	})
}

func (s unshareStep) stageTrees(ctx context.Context, staging *removal.StagingDir, recorder *recorder) []stagedCopy {
	var copies []stagedCopy
	for _, tree := range s.trees {
		copier := &disk.Copier{
			AdjustMtime: newMtimeAdjuster(s.worktree.LastActive, tree.target.AllFiles()),
			Retarget:    NewRetargeter(tree.target, tree.symlink.Path(), s.worktree.Worktree),
		}
		stagedPath := staging.NewPath()
		if err := copier.CopyTree(ctx, tree.target, stagedPath); err != nil {
			recorder.recordFailure(tree.symlink.Path(), err)
			continue
		}
		// The symlink counts as one file if its target is empty.
		fileCount := max(1, tree.summarize(s.worktree).FileCount)
		copies = append(copies, stagedCopy{original: tree.symlink, stagedPath: stagedPath, fileCount: fileCount})
	}
	return copies
}
