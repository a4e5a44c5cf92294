// Package removal is the only code that deletes or replaces a user's files. It
// moves them into a quarantine directory, verifies them again, saves what must be
// saved, and only then deletes them.
//
// Each operation writes its intent first, so that after a kill Recover can roll it
// back or, past its commit point, finish it. An error never leads to more force.
//
// Every change is a method of Journal, which holds the flock of a repository or of
// one worktree. Other packages reach it through repolock.Lock.
package removal

import (
	"context"
	"slices"
	"sync"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// AfterStep is called with the name of each completed step, for all jobs of a batch.
// Tests replace it to kill the process or to change files at that step. A worktree
// removal passes stored, intent, locked, quarantined, checked, pinned, saved, committed,
// published and deleted. StagingDir.Replace passes staged. A Creation passes intent,
// registered, prepared, moved and linked.
var AfterStep = func(string) {}

// Journal is the right to run operations in a repository. The methods of a nil, zero
// or closed Journal change nothing and return ErrNotLocked.
type Journal struct {
	git git.Client
	// worktreePath is set if only that worktree is locked, which permits no discard.
	worktreePath string
	// stagedPath is where BeginCreation builds that worktree. The lock covers it too.
	stagedPath string
	unlock     func()
	// deletedFiles holds the walked files that MakeRoom has unlinked.
	deletedFiles map[disk.File]bool

	mutex sync.Mutex
	// retained holds the operations that outlive the call that began them.
	retained map[*operation]bool
}

func newJournal(gitDir string) *Journal {
	return &Journal{
		git:          git.Client{GitDir: gitDir},
		deletedFiles: map[disk.File]bool{},
		retained:     map[*operation]bool{},
	}
}

// OpenJournal acquires the flock on gitDir. It fails with disk.ErrLocked if
// another process still holds it after timeout.
func OpenJournal(ctx context.Context, gitDir string, timeout time.Duration) (*Journal, error) {
	unlock, err := disk.LockDir(ctx, gitDir, timeout)
	if err != nil {
		return nil, err
	}
	journal := newJournal(gitDir)
	journal.unlock = unlock
	return journal, nil
}

// IsOpen reports whether the journal holds its flock.
func (j *Journal) IsOpen() bool { return j != nil && j.unlock != nil }

// HoldsRepository reports whether the journal holds the flock of the whole repository.
func (j *Journal) HoldsRepository() bool { return j.IsOpen() && j.worktreePath == "" }

// HoldsWorktree reports whether the journal holds the flock of the repository or of the worktree at path.
func (j *Journal) HoldsWorktree(path string) bool {
	return j.HoldsRepository() || j.IsOpen() && slices.Contains([]string{j.worktreePath, j.stagedPath}, disk.ResolvePath(path))
}

// Close releases the flock, and leaves any unfinished operation to the next
// recovery. Further calls do nothing.
func (j *Journal) Close() {
	if !j.IsOpen() {
		return
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for op := range j.retained {
		op.release()
	}
	j.unlock()
	j.unlock = nil
}

func (j *Journal) retainOperation(op *operation) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.retained[op] = true
}

func (j *Journal) releaseOperation(op *operation) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	delete(j.retained, op)
	op.release()
}
