package seed

import (
	"cmp"
	"context"
)

// selectCommit sets Commit, IsNewBranch, StaleCommit and Upstream. baseRef is Claude Code's worktree.baseRef.
func (p *CreatePlan) selectCommit(ctx context.Context, request Request, baseRef string) error {
	tip, err := p.caller.ResolveCommit(ctx, "refs/heads/"+p.Branch)
	if err != nil {
		return err
	}
	p.IsNewBranch = tip == ""
	if p.IsNewBranch && request.Branch != "" && request.Base == "" {
		p.Upstream, err = p.Repo.FindRemoteBranch(ctx, p.Branch)
		if err != nil {
			return err
		}
	}
	if p.IsNewBranch {
		p.Commit, err = p.resolveBase(ctx, cmp.Or(p.Upstream, request.Base), baseRef)
		return err
	}
	p.Commit = tip
	isReusable := false
	if request.Branch == "" {
		isReusable, err = p.restartBranch(ctx, request.Base, baseRef)
	}
	if err == nil && !isReusable && request.Base != "" {
		return &RequestError{Reason: RequestBranchExists, Value: p.Branch}
	}
	return err
}

// resolveBase returns the commit of revision or, if that is empty, the one that baseRef selects.
func (p *CreatePlan) resolveBase(ctx context.Context, revision, baseRef string) (commit string, err error) {
	if revision != "" || baseRef == "head" {
		// HEAD means the HEAD of the worktree that contains the working directory.
		commit, err = p.caller.ResolveCommit(ctx, cmp.Or(revision, "HEAD"))
	} else {
		commit, err = p.Repo.ResolveDefaultTip(ctx)
	}
	if err == nil && commit == "" {
		return "", &RequestError{Reason: RequestUnknownBase, Value: cmp.Or(revision, "HEAD")}
	}
	return commit, err
}

// restartBranch plans to move the branch from Commit to the base, if the base or the
// remote's default branch contains all of its commits. An earlier worktree of the same
// name left such a branch, and it holds no work.
func (p *CreatePlan) restartBranch(ctx context.Context, revision, baseRef string) (isReusable bool, err error) {
	base, err := p.resolveBase(ctx, revision, baseRef)
	if err != nil {
		return false, err
	}
	defaultTip, err := p.Repo.ResolveDefaultTip(ctx)
	if err != nil {
		return false, err
	}
	mergeBase, err := p.Repo.Git.FindMergeBase(ctx, p.Commit, base, cmp.Or(defaultTip, base))
	if err != nil || mergeBase != p.Commit {
		return false, err
	}
	if base != p.Commit {
		p.StaleCommit = p.Commit
		p.Commit = base
	}
	return true, nil
}
