package scan

import (
	"context"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"wtjanitor/internal/git"
)

// History is the pushed and merged state of a worktree's HEAD, as of the last
// fetch. The zero value means that the state is unknown.
type History struct {
	// IsPushed is true if deleting the worktree and its branch would lose no commit's changes.
	IsPushed bool
	// IsOnRemote is true if a remote-tracking ref contains HEAD itself. IsPushed can be true
	// without it, and a ref that reaches HEAD could then publish commits that were never pushed.
	IsOnRemote bool
	// UnpushedCount is the number of commits that no remote-tracking ref (or
	// LocalBase) contains. It is zero if unknown or IsPushed.
	UnpushedCount int
	// IsMerged is true if the default branch contains HEAD or SquashCommit.
	IsMerged bool
	// SquashCommit is the commit that a squash or rebase merge made of the branch, if any.
	// It is in the default branch if IsMerged is set, and otherwise in another remote branch.
	SquashCommit string
	// PullRequestRef is the remote's ref, such as refs/pull/7/head, from which HEAD was
	// fetched. It is set only if that is the reason for IsPushed.
	PullRequestRef string
	// LocalBase is the branch that replaces the remote as the reference if HasNoRemote is set.
	LocalBase string
	// HasNoRemote is true if the repository has no remote-tracking refs.
	HasNoRemote bool
}

// ResolveDefaultTip returns the tip of the remote default branch or, if there is
// none, the HEAD of the main checkout or bare repository.
func (r *Repository) ResolveDefaultTip(ctx context.Context) (string, error) {
	tips, err := readRemoteTips(ctx, r)
	if err != nil {
		return "", err
	}
	if len(tips.defaults) == 0 {
		return r.Git.ResolveCommit(ctx, "HEAD")
	}
	return tips.defaults[0], nil
}

// readHistories returns the History of every worktree. The pushed and merged state
// costs the same number of git processes for any number of worktrees.
func readHistories(ctx context.Context, repo *Repository) (map[*Worktree]History, error) {
	tips, err := readRemoteTips(ctx, repo)
	if err != nil {
		return nil, err
	}
	if len(tips.all) == 0 {
		return readLocalHistories(ctx, repo)
	}
	heads := listHeads(repo.Worktrees)
	var unpushed, unmerged git.Graph
	calls := pool.New().WithErrors().WithFirstError()
	calls.Go(func() (err error) {
		unpushed, err = repo.Git.ListCommitsExcluding(ctx, heads, tips.all)
		return err
	})
	if len(tips.defaults) > 0 {
		calls.Go(func() (err error) {
			unmerged, err = repo.Git.ListCommitsExcluding(ctx, heads, tips.defaults)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	mergedCommits, err := findSquashCommits(ctx, repo, unmerged, heads, tips.defaults)
	if err != nil {
		return nil, err
	}
	histories := map[*Worktree]History{}
	var unpushedWorktrees []*Worktree
	for _, w := range repo.Worktrees {
		if w.Head == "" {
			continue
		}
		history := History{IsOnRemote: unpushed[w.Head].ID == "", SquashCommit: mergedCommits[w.Head]}
		history.IsMerged = history.SquashCommit != "" || unmerged != nil && unmerged[w.Head].ID == ""
		history.IsPushed = history.SquashCommit != "" || history.IsOnRemote
		if !history.IsPushed {
			unpushedWorktrees = append(unpushedWorktrees, w)
		}
		histories[w] = history
	}
	unpushedHistories, err := readUnpushedHistories(ctx, repo, unpushedWorktrees, unpushed, tips)
	if err != nil {
		return nil, err
	}
	maps.Copy(histories, unpushedHistories)
	return histories, nil
}

// readUnpushedHistories returns the History of worktrees, whose heads are in unpushed and were
// not merged into a default branch. Their work can still be in another remote branch or a pull request.
func readUnpushedHistories(
	ctx context.Context, repo *Repository, worktrees []*Worktree, unpushed git.Graph, tips remoteTips,
) (map[*Worktree]History, error) {
	pullRequestRefs, err := findPullRequestRefs(ctx, repo, worktrees)
	if err != nil {
		return nil, err
	}
	var squashCommits map[string]string
	if !slices.Equal(tips.all, sortUnique(tips.defaults)) {
		squashCommits, err = findSquashCommits(ctx, repo, unpushed, listHeads(worktrees), tips.all)
		if err != nil {
			return nil, err
		}
	}
	histories := map[*Worktree]History{}
	for _, w := range worktrees {
		switch {
		case pullRequestRefs[w] != "":
			histories[w] = History{IsPushed: true, PullRequestRef: pullRequestRefs[w]}
		case squashCommits[w.Head] != "":
			histories[w] = History{IsPushed: true, SquashCommit: squashCommits[w.Head]}
		default:
			histories[w] = History{UnpushedCount: len(unpushed.ListReachable(w.Head))}
		}
	}
	return histories, nil
}

// findSquashCommits runs a squashSearch for heads, unless wtjanitor.squashMerges is off.
func findSquashCommits(ctx context.Context, repo *Repository, unmerged git.Graph, heads, targetTips []string) (map[string]string, error) {
	if !repo.Settings.SquashMerges {
		return nil, nil
	}
	return squashSearch{client: repo.Git, targetTips: targetTips, unmerged: unmerged}.findSquashCommits(ctx, heads)
}

// readLocalHistories compares each worktree with the branch of the main checkout,
// for a repository without remote-tracking refs.
func readLocalHistories(ctx context.Context, repo *Repository) (map[*Worktree]History, error) {
	base, err := repo.Git.ResolveCommit(ctx, "refs/heads/"+repo.headBranch)
	if err != nil {
		return nil, err
	}
	heads := listHeads(repo.Worktrees)
	var unmerged git.Graph
	if base != "" {
		unmerged, err = repo.Git.ListCommitsExcluding(ctx, heads, []string{base})
		if err != nil {
			return nil, err
		}
	}
	squashCommits, err := findSquashCommits(ctx, repo, unmerged, heads, []string{base})
	if err != nil {
		return nil, err
	}
	histories := map[*Worktree]History{}
	for _, w := range repo.Worktrees {
		history := History{HasNoRemote: true, LocalBase: repo.headBranch}
		if base != "" && w.Head != "" && w.Branch != repo.headBranch {
			history.SquashCommit = squashCommits[w.Head]
			if history.SquashCommit == "" {
				history.UnpushedCount = len(unmerged.ListReachable(w.Head))
			}
			history.IsMerged = history.UnpushedCount == 0
			history.IsPushed = history.IsMerged
		}
		histories[w] = history
	}
	return histories, nil
}

// listHeads returns the distinct HEAD commits of worktrees.
func listHeads(worktrees []*Worktree) []string {
	var heads []string
	for _, w := range worktrees {
		if w.Head != "" {
			heads = append(heads, w.Head)
		}
	}
	return sortUnique(heads)
}
