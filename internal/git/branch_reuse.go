package git

import "context"

// MoveBranch points branch at commit, provided that it is still at previousCommit.
func (g Client) MoveBranch(ctx context.Context, branch, commit, previousCommit string) error {
	return g.buildCommand(ctx, "update-ref", "-m", "wtjanitor: new", "refs/heads/"+branch, commit, previousCommit).run()
}

// RemoveBranchConfig deletes the configuration of branch, such as its upstream. It fails if there is none.
func (g Client) RemoveBranchConfig(ctx context.Context, branch string) error {
	return g.buildCommand(ctx, "config", "--remove-section", "branch."+branch).run()
}
