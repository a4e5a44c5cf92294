package restore

import (
	"context"
)

// restoreCommits returns the commit to check out. That is the recorded head, whose
// saved commits it imports, unless history has been rewritten since.
func (p *Plan) restoreCommits(ctx context.Context) (string, error) {
	client := p.Repo.Git
	head, err := p.Record.ResolveHead(ctx, client)
	if err != nil {
		return "", err
	}
	// After a rewrite of history, the saved commits would bring back what it dropped.
	if head != p.Record.Head {
		return p.findRewrittenHead(ctx, head)
	}
	if p.Record.Pin != "" {
		base, err := client.ResolveCommit(ctx, p.Record.Pin)
		if err != nil {
			return "", err
		}
		if base == "" {
			return p.findReplacementHead(ctx)
		}
	}
	return head, p.Record.ImportCommits(ctx, client)
}

// findRewrittenHead returns the commit that replaces the recorded head. If the ref
// named only an ancestor of that, the branch has the rest, provided that it was rewritten too.
func (p *Plan) findRewrittenHead(ctx context.Context, rewrittenPin string) (string, error) {
	if p.Record.Pin == p.Record.Head {
		return rewrittenPin, nil
	}
	tip, err := p.resolveBranchTip(ctx)
	if err != nil || tip == "" {
		return rewrittenPin, err
	}
	mergeBase, err := p.Repo.Git.FindMergeBase(ctx, rewrittenPin, tip)
	if mergeBase != rewrittenPin {
		return rewrittenPin, err
	}
	return tip, err
}

// findReplacementHead serves a record whose ref was deleted, and whose commits git has
// then pruned. The saved files do not depend on the commit, and are still worth restoring.
func (p *Plan) findReplacementHead(ctx context.Context) (string, error) {
	tip, err := p.resolveBranchTip(ctx)
	if err != nil || tip != "" {
		return tip, err
	}
	return p.Repo.ResolveDefaultTip(ctx)
}

// resolveBranchTip returns "" if the worktree was detached or its branch no longer exists.
func (p *Plan) resolveBranchTip(ctx context.Context) (string, error) {
	if p.Record.Branch == "" {
		return "", nil
	}
	return p.Repo.Git.ResolveCommit(ctx, "refs/heads/"+string(p.Record.Branch))
}
