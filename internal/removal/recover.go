package removal

import (
	"context"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
)

// Recovery is the result of recovering one interrupted operation.
type Recovery struct {
	// Paths lists the operation's items. It is empty for a staging directory.
	Paths []string
	// Committed means that the operation had reached its commit point, so the items
	// are deleted rather than rolled back.
	Committed bool
	// IsCreation means that Paths holds a worktree that was being created. If Committed, it now exists.
	IsCreation bool
	// Err is set if the operation is still pending.
	Err error
}

// Recover rolls back each interrupted operation that had not reached its commit
// point, and finishes each that had. It skips those that another process is running.
// It must run before any other operation of this journal begins.
func (j *Journal) Recover(ctx context.Context) []Recovery {
	if !j.IsOpen() {
		return []Recovery{{Err: ErrNotLocked}}
	}
	return j.recoverOperations(ctx)
}

func (j *Journal) recoverOperations(ctx context.Context) []Recovery {
	var recoveries []Recovery
	for _, dir := range listPendingDirs(j.git.GitDir) {
		unlock, err := disk.TryLockDir(dir)
		if isHeldOrGone(err) {
			continue
		}
		if err != nil {
			recoveries = append(recoveries, Recovery{Err: &RecoveryError{Kind: UnreadableIntent, Path: dir, Err: err}})
			continue
		}
		op := &operation{git: j.git, dir: dir}
		wasReported := disk.Exists(op.getPath(undeletableMarker))
		if recovery := op.recover(ctx); !wasReported || recovery.Err == nil {
			recoveries = append(recoveries, recovery)
		}
		unlock()
	}
	removeStalePathLocks(j.git.GitDir)
	removeEmptyStateDirs(j.git.GitDir)
	return recoveries
}

func (op *operation) recover(ctx context.Context) Recovery {
	recovery := Recovery{Committed: disk.Exists(op.getPath(commitMarker))}
	err := op.readIntent()
	for _, itemMove := range op.Moves {
		recovery.Paths = append(recovery.Paths, string(itemMove.From))
	}
	switch {
	case err != nil:
		recovery.Err = err
	case op.Creation != nil:
		recovery.Paths = []string{string(op.Worktree)}
		recovery.IsCreation = true
		recovery.Committed, recovery.Err = op.recoverCreation(ctx)
	case recovery.Committed:
		recovery.Err = op.finish(ctx)
	default:
		recovery.Err = op.rollBack(ctx)
	}
	return recovery
}

// finish publishes the record of a committed operation and deletes the quarantined items.
func (op *operation) finish(ctx context.Context) error {
	// The process may have been killed before it synced the commit.
	if err := disk.Sync(op.dir); err != nil {
		return err
	}
	if err := runDurably(op.getDraft().Publish); err != nil {
		return err
	}
	AfterStep("published")
	if err := op.verifyInodes(); err != nil {
		return err
	}
	return op.deleteCommitted(ctx)
}

// CountPending returns the number of interrupted operations in the repository at
// gitDir, without those that ListUndeletable returns. It needs no lock.
func CountPending(gitDir string) int {
	count := 0
	for _, dir := range listPendingDirs(gitDir) {
		if !disk.Exists(filepath.Join(dir, undeletableMarker)) && !isHeldOrGone(probeLock(dir)) {
			count++
		}
	}
	return count
}

// ListUndeletable returns the directories that hold files which a committed operation
// was not permitted to delete. It needs no lock.
func ListUndeletable(gitDir string) []string {
	var dirs []string
	for _, dir := range listPendingDirs(gitDir) {
		op := &operation{dir: dir}
		if disk.Exists(op.getPath(undeletableMarker)) && op.readIntent() == nil {
			dirs = append(dirs, op.getQuarantineDir())
		}
	}
	return dirs
}

func listPendingDirs(gitDir string) []string { return listSubdirs(record.GetPendingDir(gitDir)) }

func listSubdirs(parent string) []string {
	entries, _ := os.ReadDir(parent) // The directory is usually absent.
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}
