package restore

import (
	"context"
	"maps"
	"slices"

	"wtjanitor/internal/git"
	"wtjanitor/internal/repolock"
)

// DetachKind is the reason why a restored worktree cannot use its branch.
type DetachKind uint8

// The kinds of DetachReason.
const (
	// BranchInUse means that the worktree at DetachReason.WorktreePath uses the branch.
	BranchInUse DetachKind = iota + 1
	// BranchMoved means that the branch points to another commit.
	BranchMoved
	// BranchNotCreated means that the branch was deleted, and creating it failed with DetachReason.Err.
	BranchNotCreated
)

// DetachReason explains why a worktree was restored with a detached HEAD.
type DetachReason struct {
	Kind         DetachKind
	Branch       string
	WorktreePath string
	Err          error
}

// restoreBranch leaves worktree on its recorded branch, or detaches it at head and
// returns the reason. tip is the branch's commit, or empty if it is to be created.
// It runs after the admin directory is restored.
func (p *Plan) restoreBranch(ctx context.Context, worktree git.Client, tip, head string) (*DetachReason, error) {
	branch := string(p.Record.Branch)
	if branch == "" {
		return nil, nil
	}
	if reason := p.prepareBranch(ctx, tip, head); reason != nil {
		return reason, worktree.DetachHead(ctx, head)
	}
	// The saved HEAD file is not restored if it is damaged, or after a rewrite of history.
	if worktree.ReadHeadBranch(ctx) == branch {
		return nil, nil
	}
	return nil, worktree.AttachHead(ctx, branch)
}

// prepareBranch creates the branch at head if tip is empty, and never moves it. It
// returns nil if the branch is then unused and points to head.
func (p *Plan) prepareBranch(ctx context.Context, tip, head string) *DetachReason {
	branch := string(p.Record.Branch)
	user := p.Repo.FindBranchUser(branch)
	switch {
	case user != nil:
		return &DetachReason{Kind: BranchInUse, Branch: branch, WorktreePath: user.Path}
	case tip == "":
		if err := p.Repo.Git.CreateRef(ctx, "refs/heads/"+branch, head); err != nil {
			return &DetachReason{Kind: BranchNotCreated, Branch: branch, Err: err}
		}
	case tip != head:
		return &DetachReason{Kind: BranchMoved, Branch: branch}
	}
	return nil
}

// restoreBranchConfig writes the saved keys of a recreated branch, such as its upstream, that are not set.
func (p *Plan) restoreBranchConfig(ctx context.Context) error {
	branch := string(p.Record.Branch)
	missing := maps.Clone(p.Record.BranchConfig)
	for key := range p.Repo.Config.GetBranchSettings(branch) {
		delete(missing, key)
	}
	if len(missing) == 0 {
		return nil
	}
	return repolock.WithSharedFiles(ctx, p.Repo.Git.GitDir, func() error {
		for _, key := range slices.Sorted(maps.Keys(missing)) {
			for _, value := range missing[key] {
				if err := p.Repo.Git.AddBranchSetting(ctx, branch, key, value); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
