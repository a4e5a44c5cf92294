package sweep

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/git"
	"wtjanitor/scan"
)

// commitBackup describes how a record preserves a worktree's history. "git push --mirror"
// publishes everything that a ref reaches, so the record's ref names a pushed commit,
// and the commits that were never pushed go into a pack.
type commitBackup struct {
	// pin is the target of the record's ref.
	pin string
	// packTips are the tips of the pack, whose estimated size is packBytes.
	packTips  []string
	packBytes int64
}

// commitSearch finds the commits to save for a set of worktrees. It compares them with
// the remote-tracking refs once, since that cost grows with the number of refs.
type commitSearch struct {
	namedByWorktree map[*scan.Worktree]namedCommits
	unpushed        git.Graph
	err             error
}

// namedCommits are the commits other than HEAD that an admin directory names.
type namedCommits struct {
	own     []string
	fetched []string
	err     error
}

// newCommitSearch reads the admin directories of worktrees, which belong to repo.
func newCommitSearch(ctx context.Context, repo *scan.Repository, worktrees []*scan.WorktreeSnapshot) commitSearch {
	search := commitSearch{namedByWorktree: map[*scan.Worktree]namedCommits{}}
	worktrees = slices.DeleteFunc(slices.Clone(worktrees), func(w *scan.WorktreeSnapshot) bool { return w.IsMain || w.Head == "" })
	var tips []string
	for i, named := range mapConcurrently(worktrees, func(worktree *scan.WorktreeSnapshot) namedCommits {
		own, fetched, err := worktree.ListReflogCommits(ctx)
		return namedCommits{own: own, fetched: fetched, err: err}
	}) {
		search.namedByWorktree[worktrees[i].Worktree] = named
		tips = append(tips, worktrees[i].Head)
		tips = append(tips, named.fetched...)
	}
	slices.Sort(tips)
	search.unpushed, search.err = repo.ListUnpushedCommits(ctx, slices.Compact(tips))
	return search
}

func (s commitSearch) isPushed(commit string) bool { return s.unpushed[commit].ID == "" }

// findCommitsToSave omits the FETCH_HEAD commits that a remote contains, since
// FETCH_HEAD can name every branch of that remote.
func (s commitSearch) findCommitsToSave(ctx context.Context, worktree *scan.Worktree) (commitBackup, error) {
	named, found := s.namedByWorktree[worktree]
	if err := errors.Join(s.err, named.err); err != nil || !found {
		return commitBackup{}, err
	}
	pin, err := s.findCommitToPin(ctx, worktree)
	if err != nil {
		return commitBackup{}, err
	}
	tips := slices.Concat(named.own, slices.DeleteFunc(slices.Clone(named.fetched), s.isPushed))
	if pin != worktree.Head {
		tips = append(tips, worktree.Head)
	}
	if len(tips) == 0 {
		return commitBackup{pin: pin}, nil
	}
	packBytes, err := worktree.Repo.Git.EstimatePackSize(ctx, tips, pin)
	if err != nil || packBytes == 0 {
		return commitBackup{pin: pin}, err
	}
	return commitBackup{pin: pin, packTips: tips, packBytes: packBytes}, nil
}

// findCommitToPin returns HEAD if it was pushed, and otherwise the common ancestor of its
// fork points. A newer commit, such as the squash, is unsuitable: a shallow fetch can
// cut off its ancestors, on which the pack depends.
func (s commitSearch) findCommitToPin(ctx context.Context, worktree *scan.Worktree) (string, error) {
	if s.isPushed(worktree.Head) {
		return worktree.Head, nil
	}
	var forkPoints []string
	for _, commit := range s.unpushed.ListReachable(worktree.Head) {
		for _, parent := range commit.Parents {
			if s.isPushed(parent) {
				forkPoints = append(forkPoints, parent)
			}
		}
	}
	if len(forkPoints) == 0 {
		// The history is unrelated to the remote's, so the pack holds all of it.
		return worktree.Repo.ResolveDefaultTip(ctx)
	}
	pin := forkPoints[0]
	for _, forkPoint := range forkPoints[1:] {
		ancestor, err := worktree.Repo.Git.FindMergeBase(ctx, pin, forkPoint)
		if err != nil {
			return "", err
		}
		if ancestor != "" {
			pin = ancestor
		}
	}
	return pin, nil
}
