package removal_test

import (
	"cmp"
	"errors"
	"io/fs"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"

	"github.com/sourcegraph/conc/pool"
)

// stageWorktree checks out a new branch called name in a staged worktree.
func (r testRepository) stageWorktree(lock *repolock.Lock, name string) (*removal.Creation, error) {
	ctx := r.t.Context()
	creation, err := lock.BeginCreation(ctx, removal.CreationSpec{Path: r.getPath(name), Commit: r.readHead(), NewBranch: name})
	if err != nil {
		return nil, err
	}
	worktree := creation.Worktree
	return creation, cmp.Or(
		worktree.AttachHead(ctx, name), worktree.CreateRef(ctx, "refs/heads/"+name, r.readHead()), worktree.CheckOutHead(ctx))
}

func (r testRepository) createWorktree(lock *repolock.Lock, name string) error {
	creation, err := r.stageWorktree(lock, name)
	if err != nil {
		return err
	}
	return creation.Publish(r.t.Context())
}

func (r testRepository) requireCreated(name string) {
	r.t.Helper()
	requireEqual(r.t, "status", "## "+name, r.runShell(`git -C `+name+` status --porcelain --branch
		git -C main worktree list --porcelain | grep -qx "worktree $(pwd -P)/`+name+`"`))
}

func TestCreationsRunConcurrentlyUnderTheRepositoryLock(t *testing.T) {
	t.Parallel()
	const creationCount = 12
	repo := createRepository(t, 0)
	repo.acquireLock()
	tasks := pool.New().WithErrors()
	for index := range creationCount {
		tasks.Go(func() error {
			name := "parent/" + getWorktreeName(index)
			lock, err := repolock.AcquireWorktree(t.Context(), repo.getGitDir(), repo.getPath(name), time.Minute)
			if err != nil {
				return err
			}
			defer lock.Release()
			return repo.createWorktree(lock, name)
		})
	}
	fixture.RequireNoError(t, tasks.Wait())
	for index := range creationCount {
		repo.requireCreated("parent/" + getWorktreeName(index))
	}
}

func TestCreationWaitsForTheReftableLock(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 0)
	if !disk.Exists(repo.getGitDir() + "/reftable") {
		t.Skip("requires init.defaultRefFormat=reftable")
	}
	repo.runShell(`touch main/.git/reftable/tables.list.lock; (sleep 1; rm main/.git/reftable/tables.list.lock) >/dev/null 2>&1 &`)
	fixture.RequireNoError(t, repo.createWorktree(repo.acquireWorktreeLock("new"), "new"))
	repo.requireCreated("new")
}

func TestRollBackDeletesWorktreeAndBranch(t *testing.T) {
	t.Parallel()
	for _, isPublished := range []bool{false, true} {
		repo := createRepository(t, 0)
		creation, err := repo.stageWorktree(repo.acquireWorktreeLock("new"), "new")
		fixture.RequireNoError(t, err)
		if isPublished {
			fixture.RequireNoError(t, creation.Publish(t.Context()))
		}
		fixture.RequireNoError(t, creation.RollBack(t.Context()))
		repo.requireNoLeftovers()
		requireEqual(t, "remains", "head\nmain", repo.runShell(`ls -A; git -C main branch --list new; ls main/.git/worktrees`))
	}
}

func TestPublishReplacesNothing(t *testing.T) {
	t.Parallel()
	for _, script := range []string{":", "mkdir new"} {
		repo := createRepository(t, 0)
		repo.runShell(script)
		creation, err := repo.stageWorktree(repo.acquireWorktreeLock("new"), "new")
		fixture.RequireNoError(t, err)
		repo.runShell(`mkdir -p new; echo mine >new/notes`)
		if err := creation.Publish(t.Context()); !errors.Is(err, fs.ErrExist) {
			t.Fatalf("Publish returned %v, expected fs.ErrExist", err)
		}
		fixture.RequireNoError(t, creation.RollBack(t.Context()))
		requireEqual(t, "destination", "notes", repo.runShell(`ls -A new`))
	}
}

func TestWorktreeLockIsExclusiveBeforeAndAfterCreation(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 0)
	requireLocked := func() {
		t.Helper()
		_, err := repolock.AcquireWorktree(t.Context(), repo.getGitDir(), repo.getPath("new"), 0)
		requireEqual(t, "ErrLocked", true, errors.Is(err, disk.ErrLocked))
	}
	lock := repo.acquireWorktreeLock("new")
	requireLocked()
	creation, err := repo.stageWorktree(lock, "new")
	fixture.RequireNoError(t, err)
	requireLocked()
	requireEqual(t, "pending count", 0, repolock.CountPending(repo.getGitDir()))
	requireEqual(t, "recovery count", 0, len(repo.acquireLock().Recoveries))
	fixture.RequireNoError(t, creation.Publish(t.Context()))
	requireLocked()
	lock.Release()
	repo.acquireWorktreeLock("new")
	requireEqual(t, "state directory exists", false, disk.Exists(repo.getGitDir()+"/wtjanitor"))
}

func TestWorktreeLockPermitsNoDiscardAndPreventsOne(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 2)
	lock := repo.acquireWorktreeLock("w0")
	_, discardErr := lock.Discard(t.Context(), repo.newRemovalJob("w0"))
	_, creationErr := repo.stageWorktree(lock, "other")
	for _, err := range []error{discardErr, creationErr, lock.CollectGarbage(t.Context()), lock.Require(repo.getGitDir())} {
		requireEqual(t, "ErrNotLocked", true, errors.Is(err, removal.ErrNotLocked))
	}
	results := repo.acquireLock().DiscardAll(t.Context(), listJobs(2, repo.newRemovalJob), removal.Options{})
	if err := results[0].Err; !errors.Is(err, removal.ErrWorktreeLocked) || !errors.Is(err, disk.ErrChanged) || !results[1].Committed {
		t.Fatalf("results = %+v, expected only w0 to be kept", results)
	}
}

func TestWorktreeLockWaitsForQuarantinedWorktree(t *testing.T) {
	repo := createRepository(t, 1)
	var err error
	fixture.InterceptStep(t, "quarantined", func() {
		_, err = repolock.AcquireWorktree(t.Context(), repo.getGitDir(), repo.getPath("w0"), 0)
	})
	repo.discardJob(repo.newRemovalJob("w0"))
	requireEqual(t, "ErrLocked", true, errors.Is(err, disk.ErrLocked))
}
