package removal_test

import (
	"errors"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/removal"
)

// deleteFirstFile creates build/{a,b}, and has MakeRoom delete build/a from a job that discards build.
func deleteFirstFile(t *testing.T) (*removal.Journal, removal.Job) {
	t.Helper()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `mkdir .git; write_file build/a; write_file build/b`)
	tree, err := disk.WalkTree(t.Context(), dir+"/build")
	fixture.RequireNoError(t, err)
	journal, err := removal.OpenJournal(t.Context(), dir+"/.git", 0)
	fixture.RequireNoError(t, err)
	t.Cleanup(journal.Close)
	job := removal.Job{Items: []removal.Item{{Dir: tree}}, Check: func([]string) error { return nil }}
	fixture.RequireNoError(t, journal.MakeRoom(t.Context(), job, []disk.File{tree.FileAt(0)}))
	return journal, job
}

func TestMakeRoomLeavesTheSnapshotUnmodified(t *testing.T) {
	journal, job := deleteFirstFile(t)
	tree := job.Items[0].Dir
	if disk.Exists(tree.Path()+"/a") || !tree.Contains("a") || !journal.WasDeleted(tree.FileAt(0)) {
		t.Fatal("expected a to be deleted from the disk and still listed in the snapshot")
	}
	outcome, err := journal.Discard(t.Context(), job)
	if err != nil || !outcome.Committed || disk.Exists(tree.Path()) {
		t.Errorf("Discard returned %+v, %v, expected it to delete %s", outcome, err, tree.Path())
	}
}

func TestChangeAfterMakeRoomRollsBack(t *testing.T) {
	for name, script := range map[string]string{
		"deleted file is recreated": `write_file a new`,
		"other file is edited":      `write_file b edited`,
		"other file is deleted":     `rm b`,
	} {
		t.Run(name, func(t *testing.T) {
			journal, job := deleteFirstFile(t)
			path := job.Items[0].Dir.Path()
			fixture.RunShell(t, path, script)
			outcome, err := journal.Discard(t.Context(), job)
			if outcome.Committed || !errors.Is(err, disk.ErrChanged) || !disk.Exists(path) {
				t.Errorf("Discard returned %+v, %v, expected ErrChanged and a rollback", outcome, err)
			}
		})
	}
}
