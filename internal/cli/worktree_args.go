package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
)

// worktreeResolver finds the worktree or orphan that a WORKTREE argument refers to.
type worktreeResolver func(repo *scan.Repository, name string) (*scan.Worktree, error)

var errNoSuchWorktree = errors.New("names no worktree")

// resolveExactWorktree accepts a worktree's own path or name. It rejects a subdirectory,
// or "remove docs" would remove the worktree that contains docs.
func resolveExactWorktree(repo *scan.Repository, name string) (*scan.Worktree, error) {
	matches := repo.FindByName(name)
	if len(matches) == 0 {
		matches = findOrphansByName(repo, name)
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%q %w of %s; wtjanitor report lists them", name, errNoSuchWorktree, repo.Path)
	case 1:
		return matches[0], nil
	}
	var paths []string
	for _, worktree := range matches {
		paths = append(paths, worktree.Path)
	}
	return nil, fmt.Errorf("%q could mean %s; give a path", name, strings.Join(paths, " or "))
}

func findOrphansByName(repo *scan.Repository, name string) []*scan.Worktree {
	path := disk.ResolvePath(name)
	if orphan := repo.FindOrphanContaining(path); name != "" && orphan != nil && orphan.Path == path {
		return []*scan.Worktree{orphan}
	}
	return slices.DeleteFunc(repo.ListOrphans(), func(orphan *scan.Worktree) bool {
		return filepath.Base(orphan.Path) != name && orphan.GetLabel() != name
	})
}

// resolveEnclosingWorktree also accepts any existing path inside a worktree.
func resolveEnclosingWorktree(repo *scan.Repository, name string) (*scan.Worktree, error) {
	worktree, err := resolveExactWorktree(repo, name)
	if !errors.Is(err, errNoSuchWorktree) || !disk.Exists(name) {
		return worktree, err
	}
	path := disk.ResolvePath(name)
	if enclosing := cmp.Or(repo.FindOrphanContaining(path), repo.FindWorktreeContaining(path)); enclosing != nil {
		return enclosing, nil
	}
	return nil, err
}

// locateWorktreeArgs returns the repository of each name. A name that is not an existing path
// refers to the repository of the working directory.
func locateWorktreeArgs(ctx context.Context, names []string) ([]scan.Location, error) {
	var locations []scan.Location
	var locator scan.Locator
	for _, name := range names {
		location, err := locator.LocateOwner(ctx, name)
		if err != nil && disk.Exists(name) {
			return nil, err
		}
		if err != nil {
			location, err = locator.LocateOwner(ctx, ".")
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a directory, and %w", name, err)
		}
		locations = append(locations, location)
	}
	return locations, nil
}

// openWorktrees opens the repositories of WORKTREE arguments, and returns each worktree once.
// It fails for an orphan.
func (s *session) openWorktrees(ctx context.Context, names []string, access accessMode, resolve worktreeResolver) ([]*scan.Worktree, error) {
	return s.resolveWorktreeArgs(ctx, names, access, func(repo *scan.Repository, name string) (*scan.Worktree, error) {
		worktree, err := resolve(repo, name)
		if err == nil && worktree.IsOrphan {
			return nil, fmt.Errorf("%s is an orphan, which git does not list; only explain, pack, unpack and strip accept one", worktree.Path)
		}
		return worktree, err
	})
}

// openWorktreesOrOrphans is openWorktrees for the commands that work on artifacts without git.
// A worktree that lost its .git file counts as an orphan.
func (s *session) openWorktreesOrOrphans(ctx context.Context, names []string, access accessMode, resolve worktreeResolver) ([]*scan.Worktree, error) {
	return s.resolveWorktreeArgs(ctx, names, access, func(repo *scan.Repository, name string) (*scan.Worktree, error) {
		worktree, err := resolve(repo, name)
		if err != nil || !worktree.IsMissing() {
			return worktree, err
		}
		if orphan := repo.FindOrphanContaining(worktree.Path); orphan != nil && orphan.Path == worktree.Path {
			return orphan, nil
		}
		return worktree, nil
	})
}

// inspectAround is inspect for the repositories of worktrees. It also walks the orphans
// among them that are outside the agent roots.
func (s *session) inspectAround(
	ctx context.Context, worktrees []*scan.Worktree, scope scan.Scope, analyze func([]*scan.Snapshot, progress.Reporter) error,
) error {
	return s.inspect(ctx, scan.ListRepositories(worktrees), scope, lowHeapGrowth, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		for i, snapshot := range snapshots {
			orphans := slices.DeleteFunc(slices.Clone(worktrees), func(w *scan.Worktree) bool { return !w.IsOrphan || w.Repo != snapshot.Repo })
			snapshots[i], err = snapshot.Extend(ctx, reporter, orphans...)
			if err != nil {
				return err
			}
		}
		return analyze(snapshots, reporter)
	})
}

func (s *session) resolveWorktreeArgs(ctx context.Context, names []string, access accessMode, resolve worktreeResolver) ([]*scan.Worktree, error) {
	locations, err := runWithGitVersionCheck(ctx, func() ([]scan.Location, error) { return locateWorktreeArgs(ctx, names) })
	if err != nil {
		return nil, err
	}
	var worktrees []*scan.Worktree
	reposByGitDir := map[string]*scan.Repository{}
	for i, location := range locations {
		repo := reposByGitDir[location.GitDir]
		if repo == nil {
			repo, err = s.openRepository(ctx, location, access)
			if err != nil {
				return nil, err
			}
			reposByGitDir[location.GitDir] = repo
		}
		worktree, err := resolve(repo, names[i])
		if err != nil {
			return nil, err
		}
		// Each lookup of an orphan can return a new value.
		isSame := func(other *scan.Worktree) bool {
			return other.Path == worktree.Path && other.AdminDir == worktree.AdminDir
		}
		if !slices.ContainsFunc(worktrees, isSame) {
			worktrees = append(worktrees, worktree)
		}
	}
	return worktrees, nil
}

// openPresentWorktree opens one worktree, and fails if it is missing from the disk.
func (s *session) openPresentWorktree(ctx context.Context, name string, access accessMode) (*scan.Worktree, error) {
	worktrees, err := s.openWorktrees(ctx, []string{name}, access, resolveEnclosingWorktree)
	if err != nil {
		return nil, err
	}
	if err := worktrees[0].CheckPresent(); err != nil {
		return nil, err
	}
	return worktrees[0], nil
}
