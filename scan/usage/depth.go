package usage

import (
	"cmp"
	"slices"

	"wtjanitor/internal/disk"
)

// These limits on bytes read keep a default report near the cost of one du.
const (
	fullReadBudgetBytes = 64 << 20
	pairReadBudgetBytes = 768 << 20
	// Source files with equal partial hashes are nearly always identical, so fewer are read.
	sourceCostFactor = 8
)

// readDepth selects how large files with equal partial hashes are verified.
type readDepth uint8

const (
	// trustPartialHash counts the files as identical.
	trustPartialHash readDepth = iota
	// leaveUnverified counts them at the rate at which other candidates passed a full read.
	leaveUnverified
	// readPair hashes the first and last file in full, and applies the result to all.
	readPair
	// readAll hashes every file in full.
	readAll
)

// selectReadDepths distributes the read budgets. Build outputs have priority, since
// they often differ only in an embedded path that the partial hash misses.
// A sample that is absent from the result has the depth trustPartialHash.
func selectReadDepths(samples []*groupSample, checkoutCount int) map[*groupSample]readDepth {
	var toVerify, dependencies []*groupSample
	var nonDependencyBytes, dependencyBytes int64
	for _, sample := range samples {
		candidateBytes := sample.fileSize * int64(sample.candidateCount)
		if slices.ContainsFunc(sample.files, isSourceOrBuildOutput) {
			toVerify = append(toVerify, sample)
			nonDependencyBytes += candidateBytes
		} else {
			dependencies = append(dependencies, sample)
			dependencyBytes += candidateBytes
		}
	}
	if nonDependencyBytes+dependencyBytes <= fullReadBudgetBytes {
		toVerify = append(toVerify, dependencies...)
	}
	// An order that is independent of size makes the verified groups an unbiased sample.
	slices.SortFunc(toVerify, func(a, b *groupSample) int {
		return cmp.Compare(disk.MixHash(0, uint64(a.fileSize)), disk.MixHash(0, uint64(b.fileSize)))
	})
	depths := map[*groupSample]readDepth{}
	remainingBytes := int64(pairReadBudgetBytes)
	for _, sample := range toVerify {
		cost := 2 * sample.fileSize * int64(max(1, sample.candidateCount/checkoutCount))
		if findMeasuredFile(sample.files).GetPart().Artifact == nil {
			cost *= sourceCostFactor
		}
		switch {
		case nonDependencyBytes <= fullReadBudgetBytes:
			depths[sample] = readAll
		case cost <= remainingBytes:
			depths[sample] = readPair
			remainingBytes -= cost
		default:
			depths[sample] = leaveUnverified
		}
	}
	return depths
}

func isSourceOrBuildOutput(file sampledFile) bool {
	return !file.GetPart().IsPartial && !file.owners.first.isDependency()
}
