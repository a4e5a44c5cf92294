package view

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"wtjanitor/sweep"
	"wtjanitor/sweep/retention"
)

// newRecommendedSuggestion words the estimate of sweep --recommended, to which deduplication
// adds dedupeBytes. The command ends with scopeArgs.
func newRecommendedSuggestion(estimate sweep.Estimate, dedupeBytes int64, scopeArgs []string) Suggestion {
	effects := describeEstimate(estimate)
	if dedupeBytes > 0 {
		effects = append(effects, "shares identical files")
	}
	return Suggestion{
		Command:     FormatCommand("sweep --recommended", scopeArgs...),
		FreedBytes:  new(max(0, estimate.FreedBytes) + dedupeBytes),
		IsEstimated: true,
		Effect:      english.WordSeries(effects, "and") + "; nothing is lost",
	}
}

// newSweepSuggestion returns a command with the sweep's own flags, the suggested one and args.
func newSweepSuggestion(suggestion sweep.Suggestion, args []string) Suggestion {
	return Suggestion{
		Command:     FormatCommand("sweep", slices.Concat(formatPolicyFlags(suggestion.Flags), args)...),
		FreedBytes:  new(suggestion.FreedBytes),
		IsEstimated: true,
		Effect:      "also " + english.WordSeries(describeEstimate(suggestion.Estimate), "and"),
	}
}

func describeEstimate(estimate sweep.Estimate) []string {
	return describeStepCounts(estimate.RemovalCount, estimate.StripCount, estimate.PackCount, "s")
}

func formatPolicyFlags(flags retention.Flags) []string {
	var args []string
	for _, rule := range retention.Rules {
		value, isSet := flags[rule.Flag]
		switch {
		case !isSet:
		case !rule.IsSwitch:
			args = append(args, "--"+rule.Flag, value)
		case value == "true":
			args = append(args, "--"+rule.Flag)
		default:
			args = append(args, "--"+rule.Flag+"="+value)
		}
	}
	return args
}
