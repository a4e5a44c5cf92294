package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"wtjanitor/internal/git"
)

// unmergedBranch is the commits of one tip that the target branches do not contain.
type unmergedBranch struct {
	tip          git.Commit
	commits      []git.Commit
	forkPoints   []string // the parents of commits that a target contains
	base         string
	netChange    git.Change // from base to tip
	touchedPaths git.Change // changed by any of the commits
}

func listCommitIDs(commits []git.Commit) []string {
	ids := make([]string, len(commits))
	for i, commit := range commits {
		ids[i] = commit.ID
	}
	return ids
}

// listUnmergedBranches omits a branch that has an empty commit or no net change,
// since comparing files cannot show that it was merged.
func listUnmergedBranches(ctx context.Context, client git.Client, unmerged git.Graph, tips []string) ([]*unmergedBranch, error) {
	var branches []*unmergedBranch
	var ids, ranges []string
	for _, tip := range tips {
		branch := &unmergedBranch{tip: unmerged[tip], commits: unmerged.ListReachable(tip), touchedPaths: git.Change{}}
		if len(branch.commits) == 0 || len(branch.commits) > maxBranchCommits {
			continue
		}
		branch.forkPoints = listForkPoints(branch.commits, unmerged)
		var err error
		branch.base, err = branch.findBase(ctx, client)
		if err != nil {
			return nil, err
		}
		if branch.base != "" {
			branches = append(branches, branch)
			ids = append(ids, listCommitIDs(branch.commits)...)
			ranges = append(ranges, tip+" "+branch.base)
		}
	}
	ids = sortUnique(ids)
	// The ranges come last, because git takes each as the new parent list of its commit.
	changes, err := client.DiffCommits(ctx, slices.Concat(ids, ranges))
	if err != nil {
		return nil, err
	}
	for i, branch := range branches {
		branch.netChange = changes[len(ids)+i]
		maps.Copy(branch.touchedPaths, branch.netChange)
		for _, commit := range branch.commits {
			index, _ := slices.BinarySearch(ids, commit.ID)
			if len(changes[index]) == 0 && len(commit.Parents) < 2 {
				branch.netChange = nil
			}
			maps.Copy(branch.touchedPaths, changes[index])
		}
	}
	return slices.DeleteFunc(branches, func(branch *unmergedBranch) bool { return len(branch.netChange) == 0 }), nil
}

// listForkPoints returns the distinct parents of commits that are not in unmerged.
func listForkPoints(commits []git.Commit, unmerged git.Graph) []string {
	var forkPoints []string
	for _, commit := range commits {
		for _, parent := range commit.Parents {
			if unmerged[parent].ID == "" {
				forkPoints = append(forkPoints, parent)
			}
		}
	}
	return sortUnique(forkPoints)
}

// findBase returns the merge base with the targets, or "" if there is none.
// It runs git only if the branch has several fork points.
func (b *unmergedBranch) findBase(ctx context.Context, client git.Client) (string, error) {
	if len(b.forkPoints) > 1 {
		return client.FindMergeBase(ctx, b.tip.ID, b.forkPoints...)
	}
	return cmp.Or(b.forkPoints...), nil
}

// selectCandidates returns the first of commits whose change could be that of the squash commit.
func (b *unmergedBranch) selectCandidates(commits []git.Commit, changesByID map[string]git.Change) []git.Commit {
	var candidates []git.Commit
	for _, commit := range commits {
		if len(candidates) < maxCandidates && b.isCandidateChange(changesByID[commit.ID]) {
			candidates = append(candidates, commit)
		}
	}
	return candidates
}

// isCandidateChange reports whether change gives one of the branch's files its final
// content, or modifies all of them.
func (b *unmergedBranch) isCandidateChange(change git.Change) bool {
	commonCount := 0
	for path, state := range change {
		finalState, isInBranch := b.netChange[path]
		if !isInBranch {
			continue
		}
		if state == finalState {
			return true
		}
		commonCount++
	}
	return commonCount == len(b.netChange)
}

// findSquashCommit returns the first of candidates that equals the tip on every
// touched path or, failing that, whose patch equals the branch's. It returns "" if none does.
func (b *unmergedBranch) findSquashCommit(ctx context.Context, client git.Client, candidates []git.Commit) (string, error) {
	comparisons := listCommitIDs(candidates)
	for _, candidate := range candidates {
		comparisons = append(comparisons, candidate.ID+" "+b.tip.ID)
	}
	changes, err := client.DiffCommits(ctx, comparisons)
	if err != nil {
		return "", err
	}
	for i, candidate := range candidates {
		differenceFromTip := changes[len(candidates)+i]
		if countCommonPaths(differenceFromTip, b.touchedPaths) == 0 {
			return candidate.ID, nil
		}
	}
	pathCount := len(b.netChange)
	if pathCount != len(b.touchedPaths) {
		return "", nil
	}
	var branchPatch string
	for i, candidate := range candidates {
		if len(changes[i]) != pathCount || countCommonPaths(changes[i], b.netChange) != pathCount {
			continue
		}
		if branchPatch == "" {
			branchPatch, err = client.BuildNormalizedPatch(ctx, b.base, b.tip.ID)
			if err != nil {
				return "", err
			}
		}
		candidatePatch, err := client.BuildNormalizedPatch(ctx, candidate.Parents[0], candidate.ID)
		if err != nil {
			return "", err
		}
		if candidatePatch == branchPatch {
			return candidate.ID, nil
		}
	}
	return "", nil
}

func countCommonPaths(a, b git.Change) int {
	count := 0
	for path := range b {
		if _, isCommon := a[path]; isCommon {
			count++
		}
	}
	return count
}
