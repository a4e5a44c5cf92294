package usage

import (
	"math"
	"slices"
	"sort"

	"wtjanitor/internal/disk"

	"github.com/cespare/xxhash/v2"
)

// These limits on opened files keep a default report near the cost of one du.
const (
	maxExactFiles           = 4000 // up to this many files are all opened
	minSampledFiles         = 2000
	sampledFilesPerCheckout = 20
	maxSamplingInterval     = 100 // at least one file in this many is sampled
	wholeGroupBudgetDivisor = 8   // a group sampled whole may use up to 1/8 of the file budget
)

// nonDependencyWeight favours source files and build output, whose rate of duplication
// varies much more from file to file than that of dependencies.
const nonDependencyWeight = 4

// groupSample is the sampled inodes of one size group, and the state of their comparison.
type groupSample struct {
	*sizeGroup
	// probability is the chance that the group is sampled or, if isSampledByName, that each inode is.
	probability float64
	// isSampledByName is set for a group that is too large to sample whole.
	isSampledByName bool
	isSelected      bool
	// inodes is the sample until openFiles replaces it with files.
	inodes []Inode
	files  []sampledFile
	// candidateCount is the number of files that only a full read can prove to be
	// duplicates, or the originals of duplicates.
	candidateCount int
}

// drawSamples selects the inodes to open, and returns the non-empty samples,
// largest file size first. isEstimated is set if any group has a probability below 1,
// or any part is partial.
func drawSamples(index *inodeIndex, effort Effort, checkoutCount int) (samples []*groupSample, isEstimated bool) {
	samplesByGroup := make([]*groupSample, len(index.groups))
	fileCount := 0
	hasPartialParts := len(index.partialParts) > 0
	for i, group := range index.groups {
		mayHaveCopy := group.inodeCount > 1 || hasPartialParts
		if group.mayReflink || mayHaveCopy && effort != BlocksOnly {
			samplesByGroup[i] = &groupSample{sizeGroup: group}
			samples = append(samples, samplesByGroup[i])
			fileCount += group.inodeCount
		}
	}
	if len(samples) == 0 {
		return nil, false
	}
	fileBudget := max(minSampledFiles, fileCount/maxSamplingInterval)
	switch {
	case effort == Exact:
		fileBudget = fileCount
	case hasPartialParts:
		// Only a few worktrees are measured, and each of their files is opened with its copies.
	case fileCount <= maxExactFiles:
		fileBudget = maxExactFiles
	default:
		fileBudget = max(fileBudget, sampledFilesPerCheckout*checkoutCount)
	}
	selectGroups(samples, fileBudget)
	index.visitInodes(func(inode Inode, group *sizeGroup) {
		if sample := samplesByGroup[group.index]; sample != nil {
			sample.addIfSampled(inode)
		}
	})
	isEstimated = hasPartialParts || slices.ContainsFunc(samples, func(sample *groupSample) bool { return sample.probability < 1 })
	return slices.DeleteFunc(samples, func(sample *groupSample) bool { return len(sample.inodes) == 0 }), isEstimated
}

// selectGroups selects whole groups, each with a probability that grows with its
// file size, so that about fileBudget files are opened. Systematic sampling over
// the sorted groups makes the selection even and deterministic.
func selectGroups(samples []*groupSample, fileBudget int) {
	// The weight is bytes per unit of work, with a small bias towards large
	// groups: including or omitting one of them changes the estimate most.
	weights := make([]float64, len(samples))
	for i, sample := range samples {
		weights[i] = float64(sample.allocatedBytes) / math.Sqrt(float64(sample.inodeCount))
		if sample.hasNonDependency {
			weights[i] *= nonDependencyWeight
		}
	}
	computeScale := func(step int) float64 { return math.Exp2(float64(-step) / 8) }
	fitsBudget := func(step int) bool {
		scale := computeScale(step)
		expectedFileCount := 0.0
		for i, sample := range samples {
			expectedFileCount += float64(sample.inodeCount) * min(1, scale*weights[i])
		}
		return expectedFileCount <= float64(fileBudget)
	}
	scale := computeScale(sort.Search(512, fitsBudget))
	cumulativeProbability := 0.5
	for i, sample := range samples {
		sample.probability = min(1, scale*weights[i])
		sample.isSampledByName = sample.probability < 1 && sample.inodeCount > fileBudget/wholeGroupBudgetDivisor
		if sample.isSampledByName || sample.probability == 1 {
			sample.isSelected = true
			continue
		}
		cumulativeProbability += sample.probability
		if cumulativeProbability >= 1 {
			sample.isSelected = true
			cumulativeProbability--
		}
	}
}

// addIfSampled adds inode to the population that the sample represents and, if it is selected, to the sample.
func (s *groupSample) addIfSampled(inode Inode) {
	if s.probability < 1 {
		inode.owners.extrapolatedBytes[getSizeBand(s.fileSize)] += inode.GetAllocatedBytes()
	}
	if !s.isSelected || s.isSampledByName && !isNameSampled(inode.File, s.probability) {
		return
	}
	if s.inodes == nil && !s.isSampledByName {
		s.inodes = make([]Inode, 0, s.inodeCount)
	}
	s.inodes = append(s.inodes, inode)
}

// isNameSampled decides by a hash of the file and directory names, so the same
// file is selected in every worktree.
func isNameSampled(file disk.File, probability float64) bool {
	hash := xxhash.Sum64String(file.Name())
	if file.Dir.Parent != nil {
		hash = disk.MixHash(hash, xxhash.Sum64String(file.Dir.Name))
	}
	return float64(hash) < probability*math.MaxUint64
}
