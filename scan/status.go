package scan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// Status says whether a worktree has uncommitted work. Like git status, it trusts file
// timestamps, so nothing may be deleted on its basis.
type Status struct {
	IsDirty bool
	// Err is set if the worktree could not be read. IsDirty is then unknown.
	Err error
}

// ReadHistories returns the History of each worktree of repo, without reading their files.
func ReadHistories(ctx context.Context, repo *Repository) (map[*Worktree]History, error) {
	return readHistories(ctx, repo)
}

// ReadStatuses returns the status of each of repo.Worktrees. It enters no ignored directory,
// and starts no git process for an ordinary worktree. A missing worktree has the zero Status.
func ReadStatuses(ctx context.Context, repo *Repository) []Status {
	cache := new(ignoreCache)
	return iter.Mapper[*Worktree, Status]{MaxGoroutines: GetConcurrency()}.Map(repo.Worktrees, func(w **Worktree) Status {
		if (*w).IsMissing() {
			return Status{}
		}
		isDirty, err := checkDirty(ctx, *w, cache)
		if err != nil {
			return Status{Err: fmt.Errorf("%s: %w", (*w).Path, err)}
		}
		return Status{IsDirty: isDirty}
	})
}

func checkDirty(ctx context.Context, listed *Worktree, cache *ignoreCache) (bool, error) {
	index, err := listed.Git().ReadIndex(ctx, listed.Repo.Config.GetObjectFormat())
	if err != nil {
		return false, err
	}
	w := walkTrackedDirs(ctx, listed, index)
	if err := errors.Join(ctx.Err(), w.Tree.FirstError(), w.Admin.Err); err != nil {
		return false, err
	}
	changedPaths, gitlinks, err := findChangedPaths(ctx, w, inspectMode)
	if err != nil || len(changedPaths) > 0 {
		return len(changedPaths) > 0, err
	}
	if hasUntracked, err := findUntrackedLazily(ctx, w, cache); err != nil || hasUntracked {
		return hasUntracked, err
	}
	var submodulePaths []string
	for _, link := range gitlinks {
		if disk.Exists(filepath.Join(w.Path, link.path, ".git")) {
			submodulePaths = append(submodulePaths, link.path)
		}
	}
	if len(submodulePaths) == 0 {
		return false, nil
	}
	return listed.Git().HasModifiedSubmodule(ctx, submodulePaths)
}

// walkTrackedDirs returns a snapshot with only Tree and Admin, in which every other directory is pruned.
func walkTrackedDirs(ctx context.Context, listed *Worktree, index git.Index) *WorktreeSnapshot {
	folding := listed.Repo.Config.GetFolding()
	isTrackedDir := map[string]bool{}
	for position := range index.Entries {
		for dir := filepath.Dir(index.Entries[position].Path); dir != "." && !isTrackedDir[folding.Fold(dir)]; dir = filepath.Dir(dir) {
			isTrackedDir[folding.Fold(dir)] = true
		}
	}
	trees := disk.Walker{ShouldEnter: func(dir *disk.Dir) bool {
		root := dir
		for root.Parent != nil {
			root = root.Parent
		}
		if root.Name == listed.AdminDir {
			return dir.Parent == root && dir.Name == "info"
		}
		return isTrackedDir[folding.Fold(dir.Rel(root))]
	}}.Walk(ctx, listed.Path, listed.AdminDir)
	return &WorktreeSnapshot{Worktree: listed, Tree: trees[0], Admin: trees[1]}
}

// findUntrackedLazily lists a pruned directory only if git does not ignore it, and stops at the first untracked file.
func findUntrackedLazily(ctx context.Context, w *WorktreeSnapshot, cache *ignoreCache) (hasUntracked bool, err error) {
	classifier := &untrackedClassifier{
		worktree:          w,
		table:             artifact.NewTable(w.Repo.Settings.Artifacts),
		checker:           w.Git().NewIgnoreChecker(ctx),
		cache:             cache,
		containsUntracked: map[*disk.Dir]bool{},
		unignoredDirs:     map[*disk.Dir]bool{},
	}
	defer func() { err = errors.Join(err, classifier.checker.Close()) }()
	shallowWalker := disk.Walker{ShouldEnter: func(*disk.Dir) bool { return false }}
	for roots := []*disk.Dir{w.Tree}; len(roots) > 0 && len(classifier.untrackedPaths) == 0; {
		var files, prunedDirs []unindexedEntry
		for _, root := range roots {
			files = classifier.appendUnindexed(files, root)
			prunedDirs = appendPrunedDirs(prunedDirs, w, root)
		}
		// One query serves both lists. The files that are not ignored get the full classification.
		entries := append(files, prunedDirs...) //nolint:gocritic // files is not used again
		isIgnored, err := cache.checkEntries(w, classifier.checker, entries)
		if err != nil {
			return false, err
		}
		roots = nil
		var unignoredFiles []unindexedEntry
		for position, entry := range entries {
			switch {
			case isIgnored[position]:
			case entry.dir == nil:
				unignoredFiles = append(unignoredFiles, entry)
			default:
				shallowWalker.Expand(ctx, entry.dir)
				if entry.dir.Err != nil || entry.dir.Contains(".git") {
					return entry.dir.Err == nil, entry.dir.Err
				}
				roots = append(roots, entry.dir)
			}
		}
		if _, err := classifier.classifyLevel(ctx, unignoredFiles); err != nil {
			return false, err
		}
	}
	return len(classifier.untrackedPaths) > 0, ctx.Err()
}

// appendPrunedDirs appends the pruned directories below root that are neither tracked, nor a worktree, nor its git directory.
func appendPrunedDirs(entries []unindexedEntry, w *WorktreeSnapshot, root *disk.Dir) []unindexedEntry {
	for dir := range root.AllDirs() {
		if dir.Has(disk.Pruned) && !IsTracked(&dir.Entry) && dir.Name != ".git" && w.Repo.worktreesByPath[dir.Path()] == nil {
			entries = append(entries, unindexedEntry{dir: dir, relativePath: dir.Rel(w.Tree)})
		}
	}
	return entries
}
