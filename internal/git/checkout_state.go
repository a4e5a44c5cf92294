package git

import (
	"context"
	"slices"
	"strings"
)

// IndexFlag is a per-entry flag of the index, named as its git update-index option.
type IndexFlag string

// The flags that a user sets to hide a file from git status.
const (
	AssumeUnchanged IndexFlag = "--assume-unchanged"
	SkipWorktree    IndexFlag = "--skip-worktree"
)

// SetIndexFlag sets flag on the index entries at paths.
func (g Client) SetIndexFlag(ctx context.Context, flag IndexFlag, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.buildCommand(ctx, "update-index", string(flag), "-z", "--stdin").withInput(joinTerminated("", paths, "\x00")).run()
}

// ListLFSPaths returns the index entries whose filter attribute is lfs.
func (g Client) ListLFSPaths(ctx context.Context) ([]string, error) {
	return g.buildCommand(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)").readRecords("\x00")
}

// CheckOutLFSContent writes the absent files at paths with their Git LFS content, even
// where the configuration or the environment selects pointers.
func (g Client) CheckOutLFSContent(ctx context.Context, paths []string) error {
	options := slices.Concat(configOverrides, []string{
		"-c", "filter.lfs.process=git-lfs filter-process", "-c", "lfs.fetchinclude=", "-c", "lfs.fetchexclude=",
	})
	c := g.buildCommandWithOptions(ctx, options, []string{"checkout-index", "--index", "-z", "--stdin"}).
		withInput(joinTerminated("", paths, "\x00")).
		withEnv("GIT_LFS_SKIP_SMUDGE=0")
	return c.runLFSCheckout()
}

// runLFSCheckout runs a checkout that leaves a pointer where Git LFS cannot get the content.
func (c *command) runLFSCheckout() error {
	c.withEnv("GIT_LFS_SKIP_DOWNLOAD_ERRORS=1")
	if err := c.run(); err != nil || !strings.Contains(c.stderr.String(), "Error downloading object") {
		return err
	}
	return ErrLFSObjectsMissing
}

// DropBrokenReflogEntries deletes the entries of HEAD's reflog that reach a missing
// object, with which git would report the repository as corrupt.
func (g Client) DropBrokenReflogEntries(ctx context.Context) error {
	return g.buildCommand(ctx, "reflog", "expire", "--stale-fix", "--expire=never", "--expire-unreachable=never", "HEAD").run()
}

// GetBranchSettings returns the keys of the section branch.NAME, without that prefix, or nil if it has none.
func (c Config) GetBranchSettings(branch string) map[string][]string {
	var settings map[string][]string
	for key, values := range c {
		// With a further dot, the key belongs to a branch that has a longer name.
		if name, isInSection := strings.CutPrefix(key, "branch."+branch+"."); isInSection && !strings.Contains(name, ".") {
			if settings == nil {
				settings = map[string][]string{}
			}
			settings[name] = values
		}
	}
	return settings
}

// AddBranchSetting appends value to the key branch.NAME.KEY of the repository's configuration.
func (g Client) AddBranchSetting(ctx context.Context, branch, key, value string) error {
	return g.buildCommand(ctx, "config", "--local", "--add", "--", "branch."+branch+"."+key, value).run()
}
