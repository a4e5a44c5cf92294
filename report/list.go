package report

import (
	"context"
	"errors"
	"fmt"

	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
	"wtjanitor/scan"

	"github.com/sourcegraph/conc/pool"
)

// ListedWorktree is the git state of one worktree.
type ListedWorktree struct {
	*scan.Worktree
	Commit  git.CommitSummary
	History scan.History
	// Divergence is relative to the default branch.
	Divergence git.Divergence
	Status     scan.Status
	IsPacked   bool
}

// List returns the state of each worktree of repo, without entering an ignored directory.
// Along with an error it returns what could be read.
func List(ctx context.Context, repo *scan.Repository) ([]ListedWorktree, error) {
	heads := listHeads(repo)
	var commits map[string]git.CommitSummary
	var histories map[*scan.Worktree]scan.History
	var divergences map[string]git.Divergence
	var statuses []scan.Status
	calls := pool.New().WithErrors()
	calls.Go(func() (err error) {
		histories, err = scan.ReadHistories(ctx, repo)
		return err
	})
	calls.Go(func() error {
		defaultTip, err := repo.ResolveDefaultTip(ctx)
		if err != nil {
			return err
		}
		divergences, err = repo.Git.CountDivergence(ctx, heads, defaultTip)
		return err
	})
	calls.Go(func() (err error) {
		commits, err = repo.Git.ReadCommitSummaries(ctx, heads)
		return err
	})
	statuses = scan.ReadStatuses(ctx, repo)
	packs, errs := record.ListPacks(repo.Git.GitDir)
	if err := calls.Wait(); err != nil {
		errs = append(errs, fmt.Errorf("%s: %w", repo.Path, err))
	}
	listed := make([]ListedWorktree, len(repo.Worktrees))
	for index, worktree := range repo.Worktrees {
		listed[index] = ListedWorktree{
			Worktree:   worktree,
			Commit:     commits[worktree.Head],
			History:    histories[worktree],
			Divergence: divergences[worktree.Head],
			Status:     statuses[index],
			IsPacked:   len(packs.Find(worktree.Path)) > 0,
		}
		errs = append(errs, statuses[index].Err)
	}
	return listed, errors.Join(errs...)
}
