package dedupe

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"wtjanitor/internal/progress"
)

// Result is what Apply did.
type Result struct {
	// FileCount is the number of files whose storage changed.
	FileCount int
	// FreedBytes is the measured change in free space.
	FreedBytes int64
	// Skipped is sorted by the message of the cause.
	Skipped []Skip
}

// Skip counts the paths that failed with one cause.
type Skip struct {
	Cause error
	Count int
	// ExamplePath is the first of the paths in lexical order.
	ExamplePath string
}

// recorder accumulates the results of concurrent workers.
type recorder struct {
	reporter  progress.Reporter
	fileCount atomic.Int64

	mutex          sync.Mutex
	skipsByMessage map[string]Skip
}

func newRecorder(reporter progress.Reporter) *recorder {
	return &recorder{reporter: reporter, skipsByMessage: map[string]Skip{}}
}

// recordReplaced counts files that were replaced, and reports them as progress.
func (r *recorder) recordReplaced(fileCount int) {
	r.fileCount.Add(int64(fileCount))
	r.reporter.AddFiles(int64(fileCount))
}

// recordFailure counts err, if it is not nil. A file that was deleted or truncated
// is normal, and a cancellation is reported once, by the caller of Apply.
func (r *recorder) recordFailure(path string, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return
	}
	// Without its path, one errno is one cause for any number of files.
	if errno, isErrno := errors.AsType[syscall.Errno](err); isErrno {
		err = errno
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	skip, exists := r.skipsByMessage[err.Error()]
	if !exists || path < skip.ExamplePath {
		skip.Cause = err
		skip.ExamplePath = path
	}
	skip.Count++
	r.skipsByMessage[err.Error()] = skip
}

func (r *recorder) recordStepFailure(failed step, err error) {
	for _, path := range failed.listPaths() {
		r.recordFailure(path, err)
	}
}

func (r *recorder) getResult() Result {
	result := Result{FileCount: int(r.fileCount.Load())}
	for _, message := range slices.Sorted(maps.Keys(r.skipsByMessage)) {
		result.Skipped = append(result.Skipped, r.skipsByMessage[message])
	}
	return result
}
