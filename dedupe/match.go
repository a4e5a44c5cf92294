package dedupe

import (
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/scan/usage"

	"github.com/cespare/xxhash/v2"
	"github.com/sourcegraph/conc/iter"
)

// matcher finds the identical files among those of the same size, and passes them to share.
type matcher struct {
	share    shareFunc
	recorder *recorder
	// isReplaceable reports whether a file can be a destination.
	isReplaceable func(*openFile) bool
	maxOpenFiles  int
}

// getMaxOpenFiles returns the number of files that one worker may have open, which is
// at least two. Together the workers use at most half of the file descriptor limit.
func getMaxOpenFiles() int {
	const reservedDescriptors = 3
	descriptorsPerWorker := disk.OpenFileLimit() / (2 * disk.WorkerCount())
	return min(maxBatchFiles, max(2, descriptorsPerWorker-reservedDescriptors))
}

func newMatcher(share shareFunc, recorder *recorder) *matcher {
	return &matcher{
		share:         share,
		recorder:      recorder,
		isReplaceable: func(*openFile) bool { return true },
		maxOpenFiles:  getMaxOpenFiles(),
	}
}

// shareIdentical reads as little as possible. Files at the same path in sibling worktrees are assumed
// to be identical, and a partial hash of one of them matches files at different paths. Sharing
// verifies every byte, and only the files that it rejects are hashed in full.
// It overwrites the elements of sameSizeGroups.
func (m *matcher) shareIdentical(ctx context.Context, sameSizeGroups [][]usage.Inode) {
	candidates := partitionSets(ctx, sameSizeGroups, m.partitionByPath)
	m.shareGroups(ctx, slices.Concat(candidates...))
	retries := partitionSets(ctx, listSetsWithMismatches(candidates), m.partitionByContent)
	m.shareGroups(ctx, slices.Concat(retries...))
}

func (m *matcher) partitionByPath(inodes []usage.Inode) [][]usage.Inode {
	if isInline(inodes[0]) {
		return nil
	}
	return m.mergeByHash(groupBy(inodes, hashRelativePath), disk.Handle.PartialHash)
}

func (m *matcher) partitionByContent(inodes []usage.Inode) [][]usage.Inode {
	var groups [][]usage.Inode
	for _, similar := range m.mergeByHash(splitIntoSingletons(inodes), disk.Handle.PartialHash) {
		groups = append(groups, m.mergeByHash(splitIntoSingletons(similar), disk.Handle.Hash)...)
	}
	return groups
}

// listSetsWithMismatches returns, for each size that had a mismatch, the source files followed by the mismatches.
func listSetsWithMismatches(groupsBySize [][]*candidateGroup) [][]usage.Inode {
	var sets [][]usage.Inode
	for _, groups := range groupsBySize {
		if !slices.ContainsFunc(groups, func(group *candidateGroup) bool { return len(group.mismatches) > 0 }) {
			continue
		}
		var sources, mismatches []usage.Inode
		for _, group := range groups {
			sources = append(sources, group.inodes...)
			mismatches = append(mismatches, group.mismatches...)
		}
		sets = append(sets, append(sources, mismatches...))
	}
	return sets
}

// partitionSets returns, for each set, the groups into which partition divides it.
func partitionSets(ctx context.Context, sets [][]usage.Inode, partition func([]usage.Inode) [][]usage.Inode) [][]*candidateGroup {
	mapper := iter.Mapper[[]usage.Inode, []*candidateGroup]{MaxGoroutines: disk.WorkerCount()}
	return mapper.Map(sets, func(set *[]usage.Inode) []*candidateGroup {
		if ctx.Err() != nil {
			return nil
		}
		subsets := partition(*set)
		// The groups live until the end of the run, so they reuse the set's backing array.
		buffer := *set
		copy(buffer, slices.Concat(subsets...))
		var groups []*candidateGroup
		for _, subset := range subsets {
			groups = append(groups, &candidateGroup{inodes: buffer[:len(subset)]})
			buffer = buffer[len(subset):]
		}
		return groups
	})
}

// isInline reports whether files of the sample's size are stored in the metadata, as small files
// are on btrfs. One sample represents them all, unless it is compressed.
func isInline(sample usage.Inode) bool {
	const maxInlineBytes = 4096
	if sample.Size > maxInlineBytes {
		return false
	}
	file, err := openInode(sample)
	if err != nil {
		return false
	}
	defer file.handle.Close()
	return file.layout.Inline && !file.layout.Encoded
}

// hashRelativePath hashes the path of inode relative to its worktree.
func hashRelativePath(inode usage.Inode) uint64 {
	return disk.MixHash(inode.Dir.HashRel(nil), xxhash.Sum64String(inode.Name()))
}

// groupBy preserves the order of the items within each group, and orders the groups by their first items.
func groupBy[T any, K comparable](items []T, getKey func(T) K) [][]T {
	var groups [][]T
	indexByKey := map[K]int{}
	for _, item := range items {
		key := getKey(item)
		index, exists := indexByKey[key]
		if !exists {
			index = len(groups)
			indexByKey[key] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], item)
	}
	return groups
}

func splitIntoSingletons(inodes []usage.Inode) [][]usage.Inode {
	return slices.Collect(slices.Chunk(inodes, 1))
}

// hashFunc hashes an open file of the given size.
type hashFunc func(handle disk.Handle, size int64) (uint64, error)

// mergeByHash hashes the first readable file of each cluster, and merges the clusters with equal hashes.
// It records and omits the unreadable files that it encounters.
func (m *matcher) mergeByHash(clusters [][]usage.Inode, hash hashFunc) [][]usage.Inode {
	if len(clusters) == 1 {
		return clusters
	}
	var merged [][]usage.Inode
	indexByHash := map[uint64]int{}
	for _, cluster := range clusters {
		for i, inode := range cluster {
			sum, err := hashInode(inode, hash)
			if err != nil {
				m.recorder.recordFailure(inode.Path(), err)
				continue
			}
			if index, exists := indexByHash[sum]; exists {
				merged[index] = append(merged[index], cluster[i:]...)
			} else {
				indexByHash[sum] = len(merged)
				merged = append(merged, slices.Clip(cluster[i:]))
			}
			break
		}
	}
	return merged
}

func hashInode(inode usage.Inode, hash hashFunc) (uint64, error) {
	handle, err := inode.Open()
	if err != nil {
		return 0, err
	}
	defer handle.Close()
	return hash(handle, inode.Size)
}
