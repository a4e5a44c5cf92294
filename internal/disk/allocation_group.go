package disk

import "sync"

// AllocationGroups is a bit set of XFS allocation groups, each of which has its own lock.
// Calls that need the same group are slower concurrently than sequentially. Groups
// only schedule work, so an incorrect one affects speed and never correctness.
type AllocationGroups uint64

// AllocationGroupSize is the size of an allocation group in bytes, or zero where a filesystem has none.
type AllocationGroupSize uint64

// ReadAllocationGroupSize returns the group size of the filesystem that holds the directory dir.
func ReadAllocationGroupSize(dir string) AllocationGroupSize {
	h, err := openPath(dir, openDirFlags)
	if err != nil {
		return 0
	}
	defer h.Close()
	return h.readAllocationGroupSize()
}

// FindGroup returns the allocation group in which a file's blocks start.
func (size AllocationGroupSize) FindGroup(layout Layout) AllocationGroups {
	if size == 0 {
		return 0
	}
	return 1 << (layout.StartOffset / uint64(size) % 64)
}

// GroupLimiter allows up to WriterCount concurrent callers, and one for each allocation group.
type GroupLimiter struct {
	mu         sync.Mutex
	released   sync.Cond
	freeSlots  int
	busyGroups AllocationGroups
}

// NewGroupLimiter returns a limiter with no busy groups.
func NewGroupLimiter() *GroupLimiter {
	limiter := &GroupLimiter{freeSlots: WriterCount()}
	limiter.released.L = &limiter.mu
	return limiter
}

// RunLimited calls runBatch for each of batches once its groups are free, largest
// batch first. It empties the map.
func RunLimited[T any](limiter *GroupLimiter, batches map[AllocationGroups][]T, runBatch func([]T)) {
	limiter.mu.Lock()
	defer limiter.mu.Unlock()
	for len(batches) > 0 {
		var selectedGroups AllocationGroups
		var largestBatch []T
		for requiredGroups, batch := range batches {
			if requiredGroups&limiter.busyGroups == 0 && len(batch) > len(largestBatch) {
				selectedGroups = requiredGroups
				largestBatch = batch
			}
		}
		if largestBatch == nil || limiter.freeSlots == 0 {
			limiter.released.Wait()
			continue
		}
		delete(batches, selectedGroups)
		limiter.busyGroups |= selectedGroups
		limiter.freeSlots--
		func() {
			limiter.mu.Unlock()
			defer limiter.mu.Lock()
			runBatch(largestBatch)
		}()
		limiter.busyGroups &^= selectedGroups
		limiter.freeSlots++
		limiter.released.Broadcast()
	}
}
