package removal

import (
	"context"
	"slices"

	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
)

// storeContents writes what the jobs save into the store, from the trees in place.
// The comparison after the quarantine proves that this is what gets deleted.
func (b *batch) storeContents(ctx context.Context) {
	saving := slices.DeleteFunc(b.listActive(), func(t *task) bool { return t.job.Save == nil })
	if len(saving) == 0 {
		return
	}
	savingBatch := &batch{tasks: saving}
	blobs := record.OpenStore(b.journal.git.GitDir)
	defer blobs.Close()
	writer, err := blobs.NewWriter()
	if err != nil {
		savingBatch.failAll(err)
		return
	}
	defer writer.Abort()
	// An unreadable pack record stays where it is, and keeps garbage collection from running.
	packs, _ := record.ListPacks(b.journal.git.GitDir)
	writeTrees := func(t *task) (err error) {
		t.record, err = t.job.Save.WriteTrees(ctx, writer, t.job.Admin, packs, b.options.Reporter)
		return err
	}
	// The first task runs alone: two equal trees would split neighbouring files between frames, which compress worse.
	(&batch{tasks: saving[:1]}).runEach(writeTrees)
	(&batch{tasks: saving[1:]}).runEachConcurrently(writeTrees)
	if len(savingBatch.listActive()) > 0 {
		_, err = writer.Commit()
		savingBatch.failAll(err)
		b.hasStored = err == nil
	}
}

// saveRecords pins the worktrees' commits and writes the records as drafts.
func (b *batch) saveRecords(ctx context.Context) {
	b.runEach(func(t *task) error {
		if t.job.Save == nil {
			return nil
		}
		return t.op.getDraft().Create(t.record.Operation)
	})
	b.pinCommits(ctx)
	b.runDurably(b.runEachConcurrently, func(t *task) ([]string, error) {
		if t.job.Save == nil {
			return nil, nil
		}
		return t.op.getDraft().Write(ctx, t.record, t.job.Save)
	})
}

func (b *batch) pinCommits(ctx context.Context) {
	pinning := slices.DeleteFunc(b.listActive(), func(t *task) bool { return t.job.Admin == nil || t.record.Pin == "" })
	if len(pinning) == 0 {
		return
	}
	refs := make([]git.Ref, len(pinning))
	for i, t := range pinning {
		refs[i] = git.Ref{Name: t.op.getDraft().GetPinRef(), ID: t.record.Pin}
	}
	// One invalid ref fails git's whole transaction, so each is then created alone.
	if !b.isGrouped() || b.journal.git.CreateRefs(ctx, refs) != nil {
		for i, t := range pinning {
			t.result.Err = b.journal.git.CreateRef(ctx, refs[i].Name, refs[i].ID)
		}
	}
	b.reportStep("pinned")
}
