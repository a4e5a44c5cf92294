package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"wtjanitor/internal/disk"
)

// AddWorktree registers a worktree at path, detached at commit and with no
// files in it, and returns a client for it.
func (g Client) AddWorktree(ctx context.Context, path, commit string) (Client, error) {
	c := g.buildCommand(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", "--", path, commit)
	if err := c.run(); err != nil {
		return Client{}, err
	}
	adminDir, err := ReadGitFile(filepath.Join(path, ".git"))
	return Client{GitDir: adminDir, WorkTree: path}, err
}

// AttachHead points HEAD at a branch, touching no file.
func (g Client) AttachHead(ctx context.Context, branch string) error {
	return g.buildCommand(ctx, "symbolic-ref", "HEAD", "refs/heads/"+branch).run()
}

// DetachHead points HEAD directly at a commit, touching no file.
func (g Client) DetachHead(ctx context.Context, commit string) error {
	return g.buildCommand(ctx, "update-ref", "--no-deref", "-m", "wtjanitor: restore", "HEAD", commit).run()
}

// buildCheckoutCommand builds a command that writes tracked files with one worker per core.
func (g Client) buildCheckoutCommand(ctx context.Context, args ...string) *command {
	options := append([]string{"-c", "checkout.workers=" + strconv.Itoa(disk.CoreCount)}, configOverrides...)
	return g.buildCommandWithOptions(ctx, options, args)
}

// ErrLFSObjectsMissing reports that a checkout is complete except for some Git LFS files.
var ErrLFSObjectsMissing = errors.New("some Git LFS files could not be downloaded and were checked out as pointers; see git lfs ls-files")

// CheckOutHead fills an empty work tree from HEAD, within its sparse paths.
func (g Client) CheckOutHead(ctx context.Context) error {
	return g.buildCheckoutCommand(ctx, "read-tree", "--reset", "-u", "HEAD").runLFSCheckout()
}

// RefreshIndex updates the stat data of the index entries whose files are unchanged.
func (g Client) RefreshIndex(ctx context.Context) error {
	return g.buildCommand(ctx, "update-index", "-q", "--unmerged", "--ignore-missing", "--refresh").run()
}

// ListSparsePatterns returns the directories or patterns of a sparse checkout. fitsCone is
// false if git disabled cone mode because of a non-cone pattern.
func (g Client) ListSparsePatterns(ctx context.Context) (lines []string, fitsCone bool, err error) {
	list := g.buildCommand(ctx, "sparse-checkout", "list")
	lines, err = list.readRecords("\n")
	for i, line := range lines {
		// Git quotes unusual names the way Go does, with octal escapes.
		if unquoted, err := strconv.Unquote(line); err == nil && line[0] == '"' {
			lines[i] = unquoted
		}
	}
	return lines, !strings.Contains(list.stderr.String(), "disabling cone pattern matching"), err
}

// SetSparseCone limits the work tree to the given directories, in cone mode. Git
// deletes the ignored files in directories that leave the cone, so the caller must check first.
func (g Client) SetSparseCone(ctx context.Context, dirs []string) error {
	for _, dir := range dirs {
		if strings.Contains(dir, "\n") || strings.Contains(dir+"/", "/*/") {
			return fmt.Errorf("a sparse checkout cannot represent the directory %q", dir)
		}
	}
	// Git trims whitespace from each name, and would then empty the intended directory.
	// The enclosing slashes preserve leading and trailing spaces.
	input := joinTerminated("/", dirs, "/\n")
	return g.buildCheckoutCommand(ctx, "sparse-checkout", "set", "--cone", "--stdin").withInput(input).run()
}

// DisableSparseCheckout checks out every tracked file.
func (g Client) DisableSparseCheckout(ctx context.Context) error {
	return g.buildCheckoutCommand(ctx, "sparse-checkout", "disable").run()
}
