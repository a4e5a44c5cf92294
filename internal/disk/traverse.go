package disk

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/sourcegraph/conc"
)

// CoreCount is how many threads could run at once when the program started.
var CoreCount = runtime.GOMAXPROCS(0)

// WorkerCount is how many filesystem calls are kept in flight. It exceeds the
// core count so that a cold disk has a queue; on a warm cache the extra
// goroutines only wait for a core.
func WorkerCount() int { return min(max(16, 2*CoreCount), max(2, OpenFileLimit()/32)) }

// WriterCount is how many calls that change the filesystem are kept in flight. More
// than one for each core only contend for the filesystem's locks.
func WriterCount() int { return min(max(2, CoreCount), 8, WorkerCount()) }

// traversal visits a tree concurrently, depth first, so that few directories are
// open at once.
type traversal[T any] struct {
	enter func(T) []T
	leave func(T)

	mu            sync.Mutex
	workAvailable sync.Cond
	stack         []*traversalTask[T]
	activeWorkers int
}

type traversalTask[T any] struct {
	node            T
	parent          *traversalTask[T]
	pendingChildren int // children that have not been left yet
	wasEntered      bool
}

// traverse calls enter for each node, which returns its children, and leave
// once all of those have been left. Once ctx is canceled it enters no more nodes,
// but still leaves the nodes that it entered.
func traverse[T any](ctx context.Context, workerCount int, roots []T, enter func(T) []T, leave func(T)) {
	t := &traversal[T]{enter: enter, leave: leave}
	t.workAvailable.L = &t.mu
	t.pushTasks(nil, roots)
	var group conc.WaitGroup
	for range workerCount {
		group.Go(func() { t.runWorker(ctx) })
	}
	group.Wait()
}

func (t *traversal[T]) pushTasks(parent *traversalTask[T], nodes []T) {
	tasks := make([]traversalTask[T], len(nodes))
	for i, node := range slices.Backward(nodes) {
		tasks[i] = traversalTask[T]{node: node, parent: parent}
		t.stack = append(t.stack, &tasks[i])
		if i > 0 {
			t.workAvailable.Signal()
		}
	}
}

func (t *traversal[T]) runWorker(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.workAvailable.Broadcast()
	for len(t.stack) > 0 || t.activeWorkers > 0 {
		if len(t.stack) == 0 {
			t.workAvailable.Wait()
			continue
		}
		next := t.stack[len(t.stack)-1]
		t.stack = t.stack[:len(t.stack)-1]
		t.runTask(ctx, next)
	}
}

// runTask is called with the lock held, and releases it around the callbacks.
func (t *traversal[T]) runTask(ctx context.Context, s *traversalTask[T]) {
	t.activeWorkers++
	defer func() { t.activeWorkers-- }()
	if ctx.Err() == nil {
		var children []T
		t.runUnlocked(func() { children = t.enter(s.node) })
		s.wasEntered = true
		s.pendingChildren = len(children)
		t.pushTasks(s, children)
	}
	for s != nil && s.pendingChildren == 0 {
		if s.wasEntered {
			t.runUnlocked(func() { t.leave(s.node) })
		}
		s = s.parent
		if s != nil {
			s.pendingChildren--
		}
	}
}

func (t *traversal[T]) runUnlocked(call func()) {
	t.mu.Unlock()
	defer t.mu.Lock()
	call()
}

// firstError keeps the first error that concurrent workers report.
type firstError struct {
	once sync.Once
	err  error
}

func (f *firstError) record(err error) {
	if err != nil {
		f.once.Do(func() { f.err = err })
	}
}
