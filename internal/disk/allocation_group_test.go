package disk

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/sourcegraph/conc"
)

func TestGroupLimiterRunsEveryBatchWithOneCallerPerGroup(t *testing.T) {
	limiter := NewGroupLimiter()
	var activeCallers [4]atomic.Int32
	var completedCount atomic.Int32
	var workers conc.WaitGroup
	for range 8 {
		workers.Go(func() {
			batches := map[AllocationGroups][]int{0b0011: {0, 1}, 0b1100: {2, 3}, 0b0110: {1, 2}, 0b1000: {3}}
			RunLimited(limiter, batches, func(groups []int) {
				for _, group := range groups {
					callerCount := activeCallers[group].Add(1)
					if callerCount > 1 {
						t.Errorf("group %d has %d concurrent callers, expected 1", group, callerCount)
					}
					defer activeCallers[group].Add(-1)
				}
				runtime.Gosched()
				completedCount.Add(1)
			})
		})
	}
	workers.Wait()
	if completedCount.Load() != 32 {
		t.Errorf("%d batches completed, expected 32", completedCount.Load())
	}
}
