package sweep

import (
	"context"
	"maps"
	"slices"
	"sync"

	"wtjanitor/internal/store"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep/retention"
)

// The values of retention.Rule.Flag that this package refers to.
const (
	flagMergedAfter   = "merged-after"
	flagPackAfter     = "pack-after"
	flagIncludeManual = "include-manual"
	flagDedupe        = "dedupe"
)

// Estimate is the predicted effect of a sweep, from unverified evaluations. It disregards
// size budgets and free-space targets.
type Estimate struct {
	RemovalCount int
	StripCount   int
	PackCount    int
	// FreedBytes is net of what the store gains, and excludes deduplication.
	FreedBytes int64
	// DeletedParts are the parts that are no longer there to deduplicate.
	DeletedParts scan.Parts
}

// Suggestion is what one additional flag would add to a sweep.
type Suggestion struct {
	// Estimate is the difference from the sweep without the flag. It has no DeletedParts.
	Estimate
	// Flags holds the sweep's own flags and the suggested one.
	Flags retention.Flags
}

// RecommendedFlags returns the flags that select the lossless preset.
func RecommendedFlags() retention.Flags { return retention.Flags{retention.FlagRecommended: "true"} }

// EstimateSweep predicts a sweep under each repository's policy, with extraFlags added to
// the flags that it was evaluated with. measured must cover the repositories' parts.
func EstimateSweep(ctx context.Context, measured *usage.Usage, repositories []*RepositoryEvaluation, extraFlags retention.Flags) Estimate {
	return selectWithFlags(repositories, extraFlags).estimate(ctx, measured, repositories)
}

func selectWithFlags(repositories []*RepositoryEvaluation, extraFlags retention.Flags) selection {
	var all selection
	for _, repository := range repositories {
		policy := repository.Resolution.Policy
		if len(extraFlags) > 0 {
			// An invalid key is in Threshold.Err, with which nothing is selected.
			resolution, _ := retention.Resolve(mergeFlags(repository.options.Flags, extraFlags), repository.Snapshot.Repo.Config)
			policy = resolution.Policy
		}
		policy.MinFree = nil
		selected := repository.selectWorktrees(policy)
		all.actions = append(all.actions, selected.actions...)
		all.packCandidates = append(all.packCandidates, selected.packCandidates...)
	}
	return all
}

func mergeFlags(flags, extraFlags retention.Flags) retention.Flags {
	merged := maps.Clone(extraFlags)
	maps.Copy(merged, flags)
	return merged
}

func (s selection) equals(other selection) bool {
	isSameAction := func(left, right *Action) bool { return left.Kind == right.Kind && left.Worktree == right.Worktree }
	return slices.EqualFunc(s.actions, other.actions, isSameAction) && slices.Equal(s.packCandidates, other.packCandidates)
}

func (s selection) estimate(ctx context.Context, measured *usage.Usage, repositories []*RepositoryEvaluation) Estimate {
	packs, _ := selectPacks(ctx, measured, repositories, s.packCandidates) // a sweep would then pack nothing either
	steps := newSteps(ctx, measured, slices.Concat(s.actions, packs.actions), store.Quick)
	var estimate Estimate
	for _, step := range steps {
		switch step.Kind {
		case ActionRemove:
			estimate.RemovalCount++
		case ActionStrip:
			estimate.StripCount++
		case ActionPack:
			estimate.PackCount++
		}
		estimate.FreedBytes += step.PredictedBytes
		estimate.DeletedParts = append(estimate.DeletedParts, step.listDeletedParts()...)
	}
	return estimate
}

// listSuggestions returns the flags that would remove or free more than the repositories' own policy.
func listSuggestions(ctx context.Context, measured *usage.Usage, repositories []*RepositoryEvaluation) []Suggestion {
	own := selectWithFlags(repositories, nil)
	// Most sweeps have no suggestion, and then need no estimate.
	estimateOwn := sync.OnceValue(func() Estimate { return own.estimate(ctx, measured, repositories) })
	var suggestions []Suggestion
	for _, extraFlags := range []retention.Flags{RecommendedFlags(), {flagMergedAfter: "1d"}, {flagIncludeManual: "true"}} {
		selected := selectWithFlags(repositories, extraFlags)
		if selected.equals(own) {
			continue
		}
		options := repositories[0].options
		// The preset is lossless, so it cannot be combined with discarding.
		if options.DiscardArtifacts && extraFlags[retention.FlagRecommended] != "" {
			continue
		}
		baseline := estimateOwn()
		effect := selected.estimate(ctx, measured, repositories)
		added := Estimate{
			RemovalCount: effect.RemovalCount - baseline.RemovalCount,
			StripCount:   max(0, effect.StripCount-baseline.StripCount),
			PackCount:    max(0, effect.PackCount-baseline.PackCount),
			FreedBytes:   max(0, effect.FreedBytes-baseline.FreedBytes),
		}
		if added.RemovalCount > 0 || added.FreedBytes > 0 {
			suggestions = append(suggestions, Suggestion{Estimate: added, Flags: mergeFlags(options.Flags, extraFlags)})
		}
	}
	return suggestions
}
