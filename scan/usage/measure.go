package usage

import (
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"

	"github.com/sourcegraph/conc/iter"
)

// Effort selects how much Measure reads.
type Effort uint8

const (
	// Sampled opens a bounded, size-weighted, deterministic sample of the files.
	// The result is still exact for small inputs.
	Sampled Effort = iota
	// Exact opens every file.
	Exact
	// BlocksOnly is Sampled without duplicate detection.
	BlocksOnly
)

// Measure computes the usage of parts, which must not overlap. It detects sharing only
// among parts: any other owner of a block counts as external. It reports each
// opened file to reporter. The only error is ctx.Err().
func Measure(ctx context.Context, parts scan.Parts, effort Effort, reporter progress.Reporter) (*Usage, error) {
	return MeasureReplaceable(ctx, parts, effort, func(Inode) bool { return true }, reporter)
}

// MeasureReplaceable is Measure where only the inodes that isReplaceable accepts count as
// duplicates. The others can still be their originals. isReplaceable is called concurrently.
func MeasureReplaceable(
	ctx context.Context, parts scan.Parts, effort Effort, isReplaceable func(Inode) bool, reporter progress.Reporter,
) (*Usage, error) {
	index, trie := buildIndex(parts)
	result := &Usage{index: index, parts: make(map[*scan.Part]*measuredPart, len(parts))}
	for _, part := range index.parts {
		result.parts[part.Part] = part
	}
	checkoutCount := countCheckouts(parts)
	var samples []*groupSample
	samples, result.IsEstimated = drawSamples(index, effort, checkoutCount)
	totals := newAccumulator(result, trie, newSnapshotDetector(parts))
	finishSample := func(sample *groupSample, depth readDepth) {
		sample.verifyCandidates(ctx, depth)
		totals.addSample(sample, depth)
		sample.files = nil
	}

	// With Sampled, groups with candidates wait for a second pass, so that the
	// read budget is spent only on files whose partial hashes match.
	workers := iter.Iterator[*groupSample]{MaxGoroutines: disk.WorkerCount()}
	workers.ForEach(samples, func(element **groupSample) {
		sample := *element
		sample.inodes = index.addPartialCopies(sample.inodes)
		sample.openFiles(ctx, effort != BlocksOnly, isReplaceable)
		reporter.AddFiles(int64(len(sample.files)))
		if effort != Sampled || sample.candidateCount == 0 {
			finishSample(sample, readAll)
		}
	})
	samples = slices.DeleteFunc(samples, func(sample *groupSample) bool { return sample.files == nil })
	depths := selectReadDepths(samples, checkoutCount)
	workers.ForEach(samples, func(sample **groupSample) { finishSample(*sample, depths[*sample]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	totals.extrapolateSamples()
	trie.assignSetsToParts()
	return result, nil
}

// countCheckouts returns the number of worktree roots among parts. The first
// part always counts as one, so the result is never zero.
func countCheckouts(parts scan.Parts) int {
	checkoutCount := 1
	for _, part := range parts[min(1, len(parts)):] {
		if part.Worktree != nil && part.Root == part.Worktree.Tree {
			checkoutCount++
		}
	}
	return checkoutCount
}
