package git

import (
	"context"
	"slices"
)

// Divergence counts the commits that only a tip has, and those that only the base has.
type Divergence struct {
	AheadCount  int
	BehindCount int
}

// CountDivergence compares each of tips with base, with at most two git processes.
// A tip that equals base has no entry.
func (g Client) CountDivergence(ctx context.Context, tips []string, base string) (map[string]Divergence, error) {
	tips = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tips))), func(tip string) bool { return tip == base })
	if len(tips) == 0 || base == "" {
		return nil, nil
	}
	allTips := append([]string{base}, tips...)
	// The commits behind a common ancestor of all tips count for none. Exit code 1 means unrelated histories.
	ancestors, err := g.buildCommand(ctx, append([]string{"merge-base", "--octopus"}, allTips...)...).readRecords("\n")
	if err != nil && !isNegativeAnswer(err) {
		return nil, err
	}
	graph, err := g.ListCommitsExcluding(ctx, allTips, ancestors)
	if err != nil {
		return nil, err
	}
	isInBase := map[string]bool{}
	for _, commit := range graph.ListReachable(base) {
		isInBase[commit.ID] = true
	}
	divergences := make(map[string]Divergence, len(tips))
	for _, tip := range tips {
		divergence := Divergence{BehindCount: len(isInBase)}
		for _, commit := range graph.ListReachable(tip) {
			if isInBase[commit.ID] {
				divergence.BehindCount--
			} else {
				divergence.AheadCount++
			}
		}
		divergences[tip] = divergence
	}
	return divergences, nil
}

// HasModifiedSubmodule reports whether git status finds a change in any of the submodules at paths.
func (g Client) HasModifiedSubmodule(ctx context.Context, paths []string) (bool, error) {
	args := append([]string{"status", "--porcelain", "--ignore-submodules=none", "--untracked-files=normal", "--"}, paths...)
	output, err := g.buildCommand(ctx, args...).withEnv("GIT_LITERAL_PATHSPECS=1").readOutput()
	return output != "", err
}
