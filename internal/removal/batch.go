package removal

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"

	"github.com/sourcegraph/conc/iter"
)

// task is the state of one job in a batch.
type task struct {
	job   Job
	index int
	// result.Err excludes the task from the remaining steps.
	result *Result
	op     *operation
	// record names the trees that were stored for job.Save.
	record record.Record
	// unsyncedPaths is what the current step has written.
	unsyncedPaths []string
}

// batch takes its tasks through each step together, so that they share the step's sync.
type batch struct {
	journal   *Journal
	options   Options
	tasks     []*task
	hasStored bool
}

func (b *batch) run(ctx context.Context) {
	for _, t := range b.tasks {
		t.op = b.journal.newOperation(newIntent(t.job))
		defer t.op.release()
	}
	steps := []struct {
		name string
		run  func(context.Context)
	}{
		{name: "stored", run: b.storeContents},
		{name: "intent", run: b.writeIntents},
		{name: "locked", run: b.lockWorktrees},
		{name: "quarantined", run: b.quarantineItems},
		{name: "checked", run: b.verifyQuarantined},
		{name: "saved", run: b.saveRecords},
	}
	for _, step := range steps {
		b.failAll(ctx.Err())
		step.run(ctx)
		b.reportStep(step.name)
	}
	b.failAll(ctx.Err())
	b.commit()
	// Rollbacks come first, so that no kept worktree is absent while the others are deleted.
	for _, t := range b.tasks {
		if !t.result.Committed && t.op.dir != "" {
			t.result.Err = errors.Join(t.result.Err, t.op.rollBack(ctx))
			t.op.release()
		}
	}
	b.finish(ctx)
}

func (b *batch) listActive() []*task {
	return slices.DeleteFunc(slices.Clone(b.tasks), func(t *task) bool { return t.result.Err != nil })
}

func (b *batch) reportStep(name string) {
	if len(b.listActive()) > 0 {
		AfterStep(name)
	}
}

// runEach runs step for each active task, and keeps its error.
func (b *batch) runEach(step func(*task) error) {
	for _, t := range b.listActive() {
		t.result.Err = step(t)
	}
}

// runEachConcurrently is runEach for a step that changes nothing but its own task's
// operation and worktree. No two tasks have the same worktree.
func (b *batch) runEachConcurrently(step func(*task) error) {
	iter.Iterator[*task]{MaxGoroutines: disk.WriterCount()}.ForEach(b.listActive(), func(t **task) { (*t).result.Err = step(*t) })
}

func (b *batch) failAll(err error) {
	b.runEach(func(*task) error { return err })
}

// runDurably passes step to runEach or runEachConcurrently, and then syncs the paths that it returned together.
func (b *batch) runDurably(runEach func(func(*task) error), step func(*task) (unsyncedPaths []string, err error)) {
	runEach(func(t *task) (err error) {
		t.unsyncedPaths, err = step(t)
		return err
	})
	var paths []string
	for _, t := range b.listActive() {
		paths = append(paths, t.unsyncedPaths...)
	}
	if b.isGrouped() {
		b.failAll(disk.FlushFilesystems(paths))
	} else {
		b.failAll(disk.SyncEach(paths))
	}
}

// isGrouped reports whether the batch flushes whole filesystems. That also waits for
// other programs' writes, so it pays only where it replaces many single syncs.
func (b *batch) isGrouped() bool {
	const minGroupedTaskCount = 4
	return len(b.tasks) >= minGroupedTaskCount
}

func (b *batch) writeIntents(context.Context) {
	b.runDurably(b.runEach, func(t *task) ([]string, error) {
		nearDir := b.journal.git.GitDir
		if len(t.job.Items) > 0 {
			nearDir = filepath.Dir(t.job.Items[0].getPath())
		}
		if err := t.op.prepare(nearDir); err != nil {
			return nil, err
		}
		return t.op.writeIntent()
	})
	b.runDurably(b.runEach, func(t *task) ([]string, error) { return t.op.publishIntent() })
}

func (b *batch) lockWorktrees(context.Context) {
	b.runEach(func(t *task) error {
		if err := verifyUnlocked(string(t.op.Worktree)); err != nil {
			return err
		}
		return t.op.lockWorktree(t.job.Admin)
	})
}

func (b *batch) quarantineItems(ctx context.Context) {
	b.runEach(func(t *task) error { return t.op.createQuarantineDir() })
	b.runDurably(b.runEachConcurrently, func(t *task) ([]string, error) { return t.op.buildReplacements(ctx, t.job.Items) })
	b.runEach(func(t *task) error { return t.op.quarantineItems(t.job) })
}

func (b *batch) verifyQuarantined(ctx context.Context) {
	if active := b.listActive(); len(active) > 0 && b.options.CheckBatch != nil {
		quarantined := make([]QuarantinedJob, len(active))
		for i, t := range active {
			quarantined[i] = QuarantinedJob{Index: t.index, Paths: t.op.listQuarantinePaths()}
		}
		for i, err := range b.options.CheckBatch(ctx, quarantined) {
			if err != nil {
				active[i].result.Err = &PreconditionError{Err: err}
			}
		}
	}
	b.runEachConcurrently(func(t *task) error { return b.journal.verifyQuarantined(ctx, t.job, t.op.listQuarantinePaths()) })
}

func (b *batch) commit() {
	b.runDurably(b.runEach, func(t *task) ([]string, error) {
		if t.job.BeforeCommit != nil {
			if err := t.job.BeforeCommit(); err != nil {
				return nil, err
			}
		}
		unsyncedPaths, err := t.op.commit()
		t.result.Committed = err == nil
		if t.result.Committed && t.job.Save != nil {
			t.result.RecordID = t.op.getID()
		}
		return unsyncedPaths, err
	})
	b.reportStep("committed")
}

// finish publishes the records of the committed tasks, and deletes their items.
func (b *batch) finish(ctx context.Context) {
	b.runDurably(b.runEachConcurrently, func(t *task) ([]string, error) { return t.op.getDraft().Publish() })
	b.reportStep("published")
	b.runEach(func(t *task) error { return t.op.verifyInodes() })
	var paths []string
	for _, t := range b.listActive() {
		paths = append(paths, t.op.listQuarantinePaths()...)
	}
	// One call deletes all trees concurrently. What it fails to delete is reported for its own task below.
	_ = disk.RemoveTree(ctx, paths...)
	b.runEach(func(t *task) error { return t.op.deleteCommitted(ctx) })
}
