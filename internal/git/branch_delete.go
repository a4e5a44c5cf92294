package git

import "context"

// DeleteBranchAt deletes branch, and fails instead if it does not point to commit.
// The branch's config stays, so that a branch created again has the same upstream.
func (g Client) DeleteBranchAt(ctx context.Context, branch, commit string) error {
	return g.buildCommand(ctx, "update-ref", "--no-deref", "-d", "refs/heads/"+branch, commit).run()
}
