package usage

import (
	"cmp"
	"sync"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// sizeBandCount is the number of size ranges that are estimated separately. Behavior changes at
// their boundaries: btrfs inlines files up to 2 KiB, and a partial hash is complete up to its limit.
const sizeBandCount = 3

func getSizeBand(fileSize int64) int {
	switch {
	case fileSize <= btrfsMaxInlineBytes:
		return 0
	case fileSize <= disk.PartialHashLimit:
		return 1
	}
	return 2
}

// stratumKey groups files that probably have similar rates of duplication and sharing.
type stratumKey struct {
	worktree     *scan.WorktreeSnapshot
	artifactKind string
	sizeBand     int
	// Files with hard links in another part, or outside the parts, are seldom also reflinked.
	isLinkedAcrossParts bool
	isLinkedExternally  bool
}

// stratum sums the sampled files of one key, each weighted by the inverse of its
// probability. Only ratios are derived from it: the walk provides exact totals.
type stratum struct {
	populationBytes int64
	sampledBytes    int64
	duplicateBytes  int64
	unverifiedBytes int64
	// unownedBytes is the allocated bytes that are reflinked, inline or saved by compression.
	unownedBytes int64
}

// accumulator converts samples into byte counts. It only adds integers, so the
// result does not depend on the order of the samples.
type accumulator struct {
	mutex        sync.Mutex
	result       *Usage
	trie         *ownerTrie
	strata       map[stratumKey]*stratum
	sharedBlocks []sharedBlocks
	snapshots    *snapshotDetector
	// unverifiedBytes is the unverified duplicates of groups that were opened completely.
	unverifiedBytes map[*measuredPart]int64
	// confirmedBytes / rehashedBytes is the rate at which partial-hash matches passed a full read.
	rehashedBytes  int64
	confirmedBytes int64
}

func newAccumulator(result *Usage, trie *ownerTrie, snapshots *snapshotDetector) *accumulator {
	return &accumulator{
		result:          result,
		trie:            trie,
		snapshots:       snapshots,
		strata:          map[stratumKey]*stratum{},
		unverifiedBytes: map[*measuredPart]int64{},
	}
}

func (a *accumulator) getStratum(owners *ownerSet, sizeBand int) *stratum {
	part := owners.first
	key := stratumKey{
		worktree:            part.Worktree,
		sizeBand:            sizeBand,
		isLinkedAcrossParts: owners.partCount > 1,
		isLinkedExternally:  owners.last == a.trie.external,
	}
	if part.Artifact != nil {
		key.artifactKind = part.Artifact.Kind.Name
	}
	if a.strata[key] == nil {
		a.strata[key] = &stratum{}
	}
	return a.strata[key]
}

// addSample adds a sample that was verified to the given depth. It is safe for concurrent use.
func (a *accumulator) addSample(sample *groupSample, depth readDepth) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for i := range sample.files {
		a.recordAccuracy(&sample.files[i], sample, depth)
		a.addFile(&sample.files[i], sample)
		if sample.files[i].hasLayout {
			a.snapshots.addFile(&sample.files[i])
		}
	}
	a.addSharedBlocks(sample)
}

func (a *accumulator) recordAccuracy(file *sampledFile, sample *groupSample, depth readDepth) {
	if file.isLayoutUnknown {
		a.result.IsSharingUnknown = true
	}
	if sample.fileSize > disk.PartialHashLimit && depth != readAll && (file.isDuplicate || file.wasRehashed) {
		a.result.IsEstimated = true
	}
	if file.compressionSavings > 0 {
		a.result.IsEstimated = true
	}
	if file.err == nil {
		return
	}
	a.result.UnreadableCount++
	if a.result.FirstErr == nil || file.err.Error() < a.result.FirstErr.Error() {
		a.result.FirstErr = file.err
	}
}

// addFile adds the duplicate bytes of file, and subtracts its unowned bytes from its owner set.
func (a *accumulator) addFile(file *sampledFile, sample *groupSample) {
	reflinkedBytes := file.getReflinkedBytes()
	unownedBytes := file.GetAllocatedBytes() - file.scaleToStored(file.GetAllocatedBytes()-reflinkedBytes)
	if file.layout.Inline {
		// An inline file is metadata, which free space excludes, although du reports a block.
		unownedBytes = file.GetAllocatedBytes()
	}
	// A partially reflinked file can free only its unshared data.
	dataBytes := file.GetAllocatedBytes() - file.layout.ReservedBytes
	reclaimableBytes := file.scaleToStored(cmp.Or(max(0, dataBytes-reflinkedBytes), dataBytes))
	var duplicateBytes, unverifiedBytes int64
	if file.isUnverified {
		unverifiedBytes = reclaimableBytes
	} else if file.isDuplicate {
		duplicateBytes = reclaimableBytes
	}
	if file.wasRehashed {
		a.rehashedBytes += file.scaleToStored(file.GetAllocatedBytes())
		a.confirmedBytes += duplicateBytes
	}
	part := file.owners.first
	if sample.probability == 1 {
		part.duplicateBytes += duplicateBytes
		file.owners.physicalBytes -= unownedBytes
		if unverifiedBytes > 0 {
			a.unverifiedBytes[part] += unverifiedBytes
		}
		return
	}
	sums := a.getStratum(file.owners, getSizeBand(sample.fileSize))
	sums.sampledBytes += sample.applyWeight(file.GetAllocatedBytes())
	sums.unownedBytes += sample.applyWeight(unownedBytes)
	sums.duplicateBytes += sample.applyWeight(duplicateBytes)
	sums.unverifiedBytes += sample.applyWeight(unverifiedBytes)
}

// extrapolateSamples applies the ratios of each stratum to its population.
func (a *accumulator) extrapolateSamples() {
	for part, unverifiedBytes := range a.unverifiedBytes {
		part.duplicateBytes += a.estimateConfirmedBytes(unverifiedBytes)
	}
	for _, owners := range a.trie.sets {
		for sizeBand, bytes := range owners.extrapolatedBytes {
			if bytes == 0 {
				continue
			}
			sums := a.getStratum(owners, sizeBand)
			sums.populationBytes += bytes
			duplicateBytes := sums.duplicateBytes + a.estimateConfirmedBytes(sums.unverifiedBytes)
			owners.first.duplicateBytes += scaleBytes(bytes, duplicateBytes, sums.sampledBytes)
			owners.physicalBytes -= scaleBytes(bytes, sums.unownedBytes, sums.sampledBytes)
		}
	}
	a.attributeSharedBlocks()
}

func (a *accumulator) estimateConfirmedBytes(unverifiedBytes int64) int64 {
	return scaleBytes(unverifiedBytes, a.confirmedBytes, a.rehashedBytes)
}

// scaleBytes returns bytes * numerator / denominator, or 0 if denominator is 0.
func scaleBytes(bytes, numerator, denominator int64) int64 {
	if denominator == 0 {
		return 0
	}
	return int64(float64(bytes) * float64(numerator) / float64(denominator))
}

// applyWeight scales bytes by the inverse of the sampling probability.
func (s *groupSample) applyWeight(bytes int64) int64 { return int64(float64(bytes) / s.probability) }

func (f *sampledFile) getReflinkedBytes() int64 {
	return min(f.layout.SharedBytes, f.GetAllocatedBytes())
}
