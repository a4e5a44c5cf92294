package scan

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"wtjanitor/internal/git"
)

// Limits of the search for squash and rebase merges. Each applies to one branch, so no
// branch affects the result for another. Past a limit, a branch counts as not merged.
const (
	maxBranchCommits = 500
	maxTargetCommits = 10000
	maxCandidates    = 32
)

// maxPathspecs is the largest number of paths for which passing pathspecs to git is
// faster than comparing whole trees.
const maxPathspecs = 500

// squashSearch looks for the squash and rebase merges in a set of target branches. It uses
// neither patch IDs nor merge-tree, because both accept a branch that differs from what was merged.
type squashSearch struct {
	client     git.Client
	targetTips []string
	// unmerged holds the commits of the searched tips that no target contains.
	unmerged git.Graph
}

// findSquashCommits maps each of tips that was merged to the resulting commit. A tip whose
// comparison requires objects that a partial clone lacks counts as not merged.
func (s squashSearch) findSquashCommits(ctx context.Context, tips []string) (map[string]string, error) {
	squashCommits, err := s.searchTogether(ctx, tips)
	if !errors.Is(err, git.ErrNotFetched) {
		return squashCommits, err
	}
	squashCommits = map[string]string{}
	for _, tip := range tips {
		found, err := s.searchTogether(ctx, []string{tip})
		if err != nil && !errors.Is(err, git.ErrNotFetched) {
			return nil, err
		}
		maps.Copy(squashCommits, found)
	}
	return squashCommits, nil
}

// searchTogether lists and compares the commits of the targets once for all tips.
func (s squashSearch) searchTogether(ctx context.Context, tips []string) (map[string]string, error) {
	targetGraph, err := s.readTargetGraph(ctx, tips)
	if err != nil || len(targetGraph) == 0 {
		return nil, err
	}
	// Git ends a walk early if dates are out of order, and then lists excluded commits.
	unmerged := maps.Clone(s.unmerged)
	maps.DeleteFunc(unmerged, func(id string, _ git.Commit) bool { return targetGraph[id].ID != "" })
	branches, err := listUnmergedBranches(ctx, s.client, unmerged, tips)
	if err != nil {
		return nil, err
	}
	targetCommits := slices.SortedFunc(maps.Values(targetGraph), func(a, b git.Commit) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.ID, b.ID))
	})
	eligibleByBranch := make([][]git.Commit, len(branches))
	changesByID := map[string]git.Change{}
	touchedPaths := git.Change{}
	for i, branch := range branches {
		eligibleByBranch[i] = branch.selectEligible(targetCommits, targetGraph)
		for _, commit := range eligibleByBranch[i] {
			changesByID[commit.ID] = nil
		}
		maps.Copy(touchedPaths, branch.touchedPaths)
	}
	var pathspecs []string
	if len(touchedPaths) <= maxPathspecs {
		pathspecs = slices.Sorted(maps.Keys(touchedPaths))
	}
	ids := slices.Sorted(maps.Keys(changesByID))
	changes, err := s.client.DiffCommits(ctx, ids, pathspecs...)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		changesByID[id] = changes[i]
	}
	squashCommits := map[string]string{}
	for i, branch := range branches {
		squashCommit, err := branch.findSquashCommit(ctx, s.client, branch.selectCandidates(eligibleByBranch[i], changesByID))
		if err != nil {
			return nil, err
		}
		squashCommits[branch.tip.ID] = squashCommit
	}
	return squashCommits, nil
}

// readTargetGraph returns the commits of the targets, without the history that all unmerged
// tips contain. It does not stop at a date, since one commit with a wrong date would hide its ancestors.
func (s squashSearch) readTargetGraph(ctx context.Context, tips []string) (git.Graph, error) {
	var commits []git.Commit
	for _, tip := range tips {
		if reachable := s.unmerged.ListReachable(tip); len(reachable) <= maxBranchCommits {
			commits = append(commits, reachable...)
		}
	}
	if len(commits) == 0 {
		return nil, nil
	}
	commonAncestors, err := s.client.ListCommonAncestors(ctx, listForkPoints(commits, s.unmerged))
	if err != nil {
		return nil, err
	}
	return s.client.ListCommitsExcluding(ctx, s.targetTips, commonAncestors)
}

// selectEligible returns the first of commits that have one parent, are no older than the
// tip, and are not its ancestors. commits is the content of targetGraph, oldest first.
func (b *unmergedBranch) selectEligible(commits []git.Commit, targetGraph git.Graph) []git.Commit {
	start, _ := slices.BinarySearchFunc(commits, b.tip.Time, func(commit git.Commit, time int64) int { return cmp.Compare(commit.Time, time) })
	if start == len(commits) {
		return nil
	}
	isAncestor := map[string]bool{}
	for _, ancestor := range targetGraph.ListReachable(b.forkPoints...) {
		isAncestor[ancestor.ID] = true
	}
	var eligible []git.Commit
	for _, commit := range commits[start:] {
		if len(eligible) < maxTargetCommits && len(commit.Parents) == 1 && !isAncestor[commit.ID] {
			eligible = append(eligible, commit)
		}
	}
	return eligible
}
