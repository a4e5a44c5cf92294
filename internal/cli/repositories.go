package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/view"
	"wtjanitor/restore"
	"wtjanitor/scan"

	"github.com/sourcegraph/conc"
)

// accessMode says whether opening a repository acquires its lock.
type accessMode uint8

const (
	readAccess accessMode = iota
	// worktreeAccess takes no lock and gives no warning: the engine locks each worktree,
	// which also recovers its interrupted operations.
	worktreeAccess
	// deferredWriteAccess fails at once if another process holds the lock. It then holds no lock until
	// the plan is applied, so a scan or a prompt blocks nobody. Each step revalidates its precondition.
	deferredWriteAccess
	// waitingWriteAccess waits up to lockTimeout, because agents start several commands at once.
	waitingWriteAccess
)

const lockTimeout = 30 * time.Second

// runWithGitVersionCheck runs a command's first git operation concurrently with the check of
// git's version. The error of the check takes precedence.
func runWithGitVersionCheck[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	var group conc.WaitGroup
	var versionErr error
	group.Go(func() { _, versionErr = git.ReadVersion(ctx) })
	result, err := operation()
	group.Wait()
	return result, cmp.Or(versionErr, err)
}

// openRepository lists a repository's worktrees. For write access it first acquires the lock,
// which recovers the operations of a killed process.
func (s *session) openRepository(ctx context.Context, location scan.Location, access accessMode) (*scan.Repository, error) {
	switch access {
	case worktreeAccess:
	case readAccess:
		if repolock.CountPending(location.GitDir) > 0 {
			s.warn(view.DescribePendingOperation(location.GitDir))
		}
	default:
		if err := s.openForWriting(ctx, location.GitDir, access); err != nil {
			return nil, err
		}
	}
	return scan.Open(ctx, location)
}

func (s *session) openForWriting(ctx context.Context, gitDir string, access accessMode) error {
	var timeout time.Duration
	if access == waitingWriteAccess {
		timeout = lockTimeout
	}
	lock, err := s.acquireLock(ctx, gitDir, timeout)
	if err != nil {
		return err
	}
	s.locks.Add(lock)
	if access == deferredWriteAccess {
		// The lock was needed only for recovery, which must precede the scan.
		lock.Release()
		s.locks.Defer(gitDir, func() (*repolock.Lock, error) { return s.acquireLock(ctx, gitDir, lockTimeout) })
	}
	return nil
}

func (s *session) acquireLock(ctx context.Context, gitDir string, timeout time.Duration) (*repolock.Lock, error) {
	lock, err := repolock.Acquire(ctx, gitDir, timeout)
	if err != nil {
		return nil, err
	}
	s.reportRecoveries(lock.Recoveries)
	return lock, nil
}

func (s *session) reportRecoveries(recoveries []restore.Recovery) {
	for _, recovery := range recoveries {
		if recovery.Err != nil {
			s.reportError(recovery.Err)
		} else if len(recovery.Paths) > 0 {
			s.warn(view.DescribeRecovery(recovery))
		}
	}
}

// getLock fails unless repo was opened for write access. It acquires a deferred lock,
// so a command with a confirmation calls it only afterwards.
func (s *session) getLock(repo *scan.Repository) (*repolock.Lock, error) {
	return s.locks.Get(repo.Git.GitDir)
}

// openEnclosingRepository opens the repository that contains the working directory.
func (s *session) openEnclosingRepository(ctx context.Context, access accessMode) (*scan.Repository, error) {
	location, err := runWithGitVersionCheck(ctx, func() (scan.Location, error) { return scan.Locate(ctx, ".") })
	if err != nil {
		return nil, err
	}
	return s.openRepository(ctx, location, access)
}

// readEnclosingRepository is openEnclosingRepository without a version check, a lock or a warning.
func readEnclosingRepository(ctx context.Context, dir string) (*scan.Repository, error) {
	location, err := scan.Locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	return scan.Open(ctx, location)
}

// openRepositories finds and opens the repositories in scope.
func (s *session) openRepositories(ctx context.Context, scope searchScope, access accessMode) ([]*scan.Repository, error) {
	found, err := scope.findRepositories(ctx)
	if err != nil {
		return nil, err
	}
	return s.openSearchResult(ctx, found, access)
}

// openSearchResult reports the repositories that cannot be opened, and fails only if none can.
func (s *session) openSearchResult(ctx context.Context, found scan.SearchResult, access accessMode) ([]*scan.Repository, error) {
	var repos []*scan.Repository
	errs := found.Errors
	for _, location := range found.Locations {
		repo, err := s.openRepository(ctx, location, access)
		if err == nil {
			repos = append(repos, repo)
		} else if location.IsNamed || !errors.Is(err, scan.ErrNoCommits) {
			errs = append(errs, err)
		}
	}
	if len(repos) == 0 || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), errors.Join(errs...))
	}
	s.reportErrors(errs)
	return repos, nil
}

// inspect takes a snapshot of each repository and then calls analyze, under one progress line.
func (s *session) inspect(
	ctx context.Context, repos []*scan.Repository, scope scan.Scope, growth heapGrowth,
	analyze func([]*scan.Snapshot, progress.Reporter) error,
) error {
	return s.stderr.ShowProgress("Scanning", func(counter *progress.Counter) error {
		snapshots, err := scan.InspectAll(ctx, repos, scope, counter)
		if err != nil {
			return err
		}
		growth.setGCPercent(counter.GetStatus().FileCount)
		return analyze(snapshots, counter)
	})
}
