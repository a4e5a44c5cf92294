// Package progress lets an operation report how far it is without knowing who displays it.
package progress

import "sync/atomic"

// Reporter receives progress from concurrent workers. Its methods must be cheap
// and safe for concurrent use.
type Reporter interface {
	// AddFiles counts files that have been processed.
	AddFiles(count int64)
	// AddBytes counts bytes that have been processed.
	AddBytes(count int64)
	// AddTotalBytes announces bytes that will be processed.
	AddTotalBytes(count int64)
}

// Discard is a Reporter that ignores all progress.
var Discard Reporter = discard{}

type discard struct{}

func (discard) AddFiles(int64)      {}
func (discard) AddBytes(int64)      {}
func (discard) AddTotalBytes(int64) {}

// Counter is a Reporter that a display polls. The zero value is ready to use.
type Counter struct {
	fileCount  atomic.Int64
	doneBytes  atomic.Int64
	totalBytes atomic.Int64
}

// AddFiles implements Reporter.
func (c *Counter) AddFiles(count int64) { c.fileCount.Add(count) }

// AddBytes implements Reporter.
func (c *Counter) AddBytes(count int64) { c.doneBytes.Add(count) }

// AddTotalBytes implements Reporter.
func (c *Counter) AddTotalBytes(count int64) { c.totalBytes.Add(count) }

// Status is the value of a Counter at one moment. TotalBytes is zero if the total is unknown.
type Status struct {
	FileCount  int64
	DoneBytes  int64
	TotalBytes int64
}

// GetStatus returns the progress so far.
func (c *Counter) GetStatus() Status {
	return Status{FileCount: c.fileCount.Load(), DoneBytes: c.doneBytes.Load(), TotalBytes: c.totalBytes.Load()}
}
