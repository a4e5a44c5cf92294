package scan

import (
	"context"

	"wtjanitor/internal/git"
)

// ListUnpushedCommits returns the commits that tips reach and no remote-tracking ref
// does. Without such refs, the HEAD of the main checkout or bare repository replaces them.
func (r *Repository) ListUnpushedCommits(ctx context.Context, tips []string) (git.Graph, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	remote, err := readRemoteTips(ctx, r)
	if err != nil {
		return nil, err
	}
	if len(remote.all) > 0 {
		return r.Git.ListCommitsExcluding(ctx, tips, remote.all)
	}
	base, err := r.Git.ResolveCommit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if base == "" {
		return r.Git.ListCommitsExcluding(ctx, tips, nil)
	}
	return r.Git.ListCommitsExcluding(ctx, tips, []string{base})
}

// ListRemoteNames returns the names of the configured remotes, sorted.
func (r *Repository) ListRemoteNames() []string { return listRemoteNames(r.Config) }
