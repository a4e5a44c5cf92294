package sweep

import (
	"context"
	"errors"
	"slices"
	"strings"

	"wtjanitor/scan"
)

// markDeletableBranches sets DeletesBranch for each removal of a worktree on a merged branch,
// where the policy asks for that. A default branch contains itself, so it is exempt.
func markDeletableBranches(ctx context.Context, actions []*Action) error {
	defaultsByRepo := map[*scan.Repository][]string{}
	for _, action := range actions {
		worktree := action.Worktree.Worktree
		isMerged := action.repository.Snapshot.GetHistory(worktree).IsMerged
		if action.Kind != ActionRemove || !action.repository.Resolution.Policy.DeleteBranches || !isMerged || worktree.Branch == "" {
			continue
		}
		if defaultsByRepo[worktree.Repo] == nil {
			defaults, err := listDefaultBranches(ctx, worktree.Repo)
			if err != nil {
				return err
			}
			defaultsByRepo[worktree.Repo] = defaults
		}
		action.DeletesBranch = !slices.Contains(defaultsByRepo[worktree.Repo], worktree.Branch)
	}
	return nil
}

// listDefaultBranches returns every name that the repository or one of its remotes may use as its default branch.
func listDefaultBranches(ctx context.Context, repo *scan.Repository) ([]string, error) {
	names := []string{"main", "master", repo.Git.ReadHeadBranch(ctx)}
	refs, err := repo.Git.ListRefs(ctx, "refs/remotes/*/HEAD")
	for _, ref := range refs {
		names = append(names, strings.TrimPrefix(ref.Target, strings.TrimSuffix(ref.Name, "HEAD")))
	}
	return names, err
}

// deleteBranches deletes the branches of the committed attempts, which belong to one repository.
// It keeps a branch that has moved or that another worktree now uses.
func deleteBranches(ctx context.Context, attempts []Attempt) {
	var current *scan.Repository
	for index := range attempts {
		attempt := &attempts[index]
		if !attempt.Committed || !attempt.DeletesBranch {
			continue
		}
		worktree := attempt.Worktree
		var err error
		if current == nil {
			current, err = scan.Open(ctx, scan.Location{GitDir: worktree.Repo.Git.GitDir, SearchPath: worktree.Repo.Path})
		}
		if err == nil && current.FindBranchUser(worktree.Branch) == nil {
			err = current.Git.DeleteBranchAt(ctx, worktree.Branch, worktree.Head)
			attempt.IsBranchDeleted = err == nil
		}
		attempt.Err = errors.Join(attempt.Err, err)
	}
}
