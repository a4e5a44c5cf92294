package view

import (
	"wtjanitor/report"
)

// newReportSuggestions words the savings of a report. The commands that keep isolation come first,
// and the one that combines the lossless steps comes last.
func newReportSuggestions(result *report.Report, scopeArgs []string) []Suggestion {
	savings := result.Savings
	suggestions := []Suggestion{}
	if savings.ReflinkBytes > 0 {
		suggestions = append(suggestions, Suggestion{
			Command:     FormatCommand("dedupe", scopeArgs...),
			FreedBytes:  new(savings.ReflinkBytes),
			IsEstimated: result.Usage.IsEstimated,
			Effect:      "shares identical files; worktrees stay isolated",
		})
	}
	if result.Packing.PredictedBytes > 0 {
		suggestions = append(suggestions, newPackSuggestion(result.Packing))
	}
	if savings.Sweep.RemovalCount > 0 {
		suggestions = append(suggestions, Suggestion{
			Command:    FormatCommand("sweep", scopeArgs...),
			FreedBytes: new(savings.Sweep.FreedBytes),
			Effect:     "removes " + FormatCount(savings.Sweep.RemovalCount, "worktree") + " idle over " + formatCommonThreshold(result.Repositories),
		})
	}
	if savings.HardlinkBytes > 0 {
		suggestions = append(suggestions, Suggestion{
			Command:     FormatCommand("dedupe --mode hardlink", scopeArgs...),
			FreedBytes:  new(savings.HardlinkBytes),
			IsEstimated: true,
			Effect:      "links equal packages, at a cost in isolation; this filesystem has no reflinks",
		})
	}
	if savings.UsesPnpmStore {
		suggestions = append(suggestions, Suggestion{
			Command: "pnpm store prune",
			Effect:  "frees the packages that only pnpm's store still holds, after a sweep or a strip",
		})
	}
	if len(describeEstimate(savings.Recommended)) > 0 || savings.RecommendedReflinkBytes > 0 {
		suggestions = append(suggestions, newRecommendedSuggestion(savings.Recommended, savings.RecommendedReflinkBytes, scopeArgs))
	}
	return suggestions
}

// formatCommonThreshold names the idle threshold if all of repos, which is not empty, have the same one.
func formatCommonThreshold(repos []report.Repository) string {
	threshold := newThresholdEntry(repos[0].Evaluation.Threshold)
	for _, repo := range repos[1:] {
		if newThresholdEntry(repo.Evaluation.Threshold) != threshold {
			return "their idle threshold"
		}
	}
	return threshold.String()
}
