package cli

import (
	"os"
	"runtime/debug"
)

// heapGrowth sets the GC percentage for the rest of a command. The walked trees live until exit and contain
// few pointers, so collections are cheap, and the peak can stay near their size instead of twice that.
type heapGrowth struct {
	// percentTimesFileCount keeps the growth about constant in bytes.
	percentTimesFileCount int64
	maxPercent            int64
}

var (
	// lowHeapGrowth is for commands that may write to the store, whose large buffers the percentage multiplies too.
	lowHeapGrowth = heapGrowth{percentTimesFileCount: 4_000_000, maxPercent: 100}
	// highHeapGrowth saves collections in commands whose heap is mostly the trees.
	highHeapGrowth = heapGrowth{percentTimesFileCount: 10_000_000, maxPercent: 400}
)

// setGCPercent does nothing if the user has set GOGC.
func (g heapGrowth) setGCPercent(fileCount int64) {
	const minPercent = 8
	if os.Getenv("GOGC") != "" {
		return
	}
	percent := g.percentTimesFileCount / (1 + fileCount)
	debug.SetGCPercent(int(min(g.maxPercent, max(minPercent, percent))))
}
