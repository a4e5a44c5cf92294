package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/progress"
)

// maxCompleteSiblingFiles is the size up to which siblings are walked completely if their
// files will be compared, so that the figures for a small repository are exact.
const maxCompleteSiblingFiles = 4000

// siblingSet is the worktrees outside Scope.Targets that were searched only for cross-references.
type siblingSet struct {
	// parts holds the partial part of each sibling, whose snapshot has only Worktree, Tree and references set.
	parts map[*Worktree]*Part
	// walkTrees walks the siblings completely on its first call. It is nil without siblings.
	walkTrees func() []*disk.Dir
}

// selectTargets returns the registered worktrees of repo that are in s.Targets.
func (s Scope) selectTargets(repo *Repository) []*Worktree {
	return slices.DeleteFunc(slices.Clone(repo.Worktrees), func(w *Worktree) bool { return !slices.Contains(s.Targets, w) })
}

// coverSiblings returns a snapshot that also has the cross-references from the unwalked worktrees.
func (s *Snapshot) coverSiblings(ctx context.Context, scope Scope, reporter progress.Reporter) (*Snapshot, error) {
	siblings := s.selectUnwalked(s.Repo.Worktrees)
	if len(siblings) == 0 {
		return s, nil
	}
	roots := make([]string, len(siblings))
	for i, w := range siblings {
		roots[i] = w.Path
	}
	rootIDs := getRootIDs(s.Repo)
	var fileCount atomic.Int64
	shouldList := func(dir *disk.Dir, name []byte) bool {
		fileCount.Add(1)
		return affectsReferences(dir, name)
	}
	trees := disk.Walker{Prune: rootIDs, ShouldList: shouldList, Progress: reporter}.Walk(ctx, roots...)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A link count shows that a hard link is shared, but only the other files' extents show who shares a block.
	mayReflink := slices.ContainsFunc(ListPartsToMeasure([]*Snapshot{s}), func(part *Part) bool { return part.Volume.MayReflink() })
	if (mayReflink || scope.FindsDuplicates) && fileCount.Load() <= maxCompleteSiblingFiles {
		return s.Extend(ctx, reporter, siblings...)
	}
	base := *s
	base.siblings.parts = map[*Worktree]*Part{}
	volumes := volumesByDevice{}
	for i, w := range siblings {
		builder := snapshotBuilder{WorktreeSnapshot: &WorktreeSnapshot{Worktree: w, Tree: trees[i]}}
		builder.findReferences(ctx)
		base.siblings.parts[w] = &Part{Root: trees[i], Volume: volumes.probeVolume(trees[i], ".git"), Worktree: builder.WorktreeSnapshot, IsPartial: true}
	}
	base.siblings.walkTrees = sync.OnceValue(func() []*disk.Dir {
		completeTrees := disk.Walker{Prune: rootIDs}.Walk(ctx, roots...)
		if ctx.Err() != nil {
			return nil
		}
		return completeTrees
	})
	return assembleSnapshot(&base, s.GitPart, nil), ctx.Err()
}

// affectsReferences reports whether searchTree examines the regular file name in the worktree directory dir.
func affectsReferences(dir *disk.Dir, name []byte) bool {
	return string(name) == ".git" || pkgmgr.IsSitePackages(dir)
}

// listReferenceSources returns each worktree and orphan whose cross-references are known, once.
func (s *Snapshot) listReferenceSources() []*WorktreeSnapshot {
	var siblings []*WorktreeSnapshot
	for _, w := range s.Repo.Worktrees {
		if part := s.siblings.parts[w]; part != nil && s.Get(w) == nil {
			siblings = append(siblings, part.Worktree)
		}
	}
	return slices.Concat(s.Worktrees, siblings, s.Orphans)
}

// ListTrees returns the tree of each of s.Worktrees and of each worktree outside Scope.Targets.
// Its first call walks the latter.
func (s *Snapshot) ListTrees() []*disk.Dir {
	var trees []*disk.Dir
	for _, w := range s.Worktrees {
		trees = append(trees, w.Tree)
	}
	if s.siblings.walkTrees != nil {
		trees = append(trees, s.siblings.walkTrees()...)
	}
	return trees
}
