package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
)

// ErrNotRepository reports that a directory is in no repository.
var ErrNotRepository = errors.New("not a git repository")

// ReadVersion returns the output of git version. It fails, with a message for the user, unless that git is usable.
func ReadVersion(ctx context.Context) (string, error) {
	const requiredMajor = 2
	const requiredMinor = 36
	output, err := newCommand(ctx, "/", nil, []string{"version"}).readLine()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("git is not on the PATH; install git %d.%d or later", requiredMajor, requiredMinor)
	}
	if err != nil {
		return "", err
	}
	var major, minor int
	if _, err := fmt.Sscanf(output, "git version %d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("cannot parse the git version from %q", output)
	}
	if major < requiredMajor || major == requiredMajor && minor < requiredMinor {
		return "", fmt.Errorf("%s is too old; install git %d.%d or later", output, requiredMajor, requiredMinor)
	}
	return output, nil
}

// FindCommonDir returns the common git directory of the repository that contains dir.
// Git runs its own discovery here, so that safe.directory applies.
func FindCommonDir(ctx context.Context, dir string) (string, error) {
	gitDir, err := queryPath(ctx, dir, nil, "--git-common-dir")
	if isImplicitBareError(err) {
		if bareGitDir, isAllowed := findBareCommonDir(ctx, dir); isAllowed {
			return bareGitDir, nil
		}
	}
	return gitDir, err
}

// FindTopLevel returns the root of the work tree that contains dir.
func FindTopLevel(ctx context.Context, dir string) (string, error) {
	return queryPath(ctx, dir, nil, "--show-toplevel")
}

func queryPath(ctx context.Context, dir string, gitOptions []string, option string) (string, error) {
	path, err := newCommand(ctx, dir, gitOptions, []string{"rev-parse", "--path-format=absolute", option}).readLine()
	gitErr, isGitErr := errors.AsType[*Error](err)
	if isGitErr && strings.Contains(gitErr.Stderr, "not a git repository (or any") {
		return "", ErrNotRepository
	}
	if err != nil {
		return "", err
	}
	return disk.ResolvePath(path), nil
}

// ReadGitFile returns the path that one of git's link files holds: a work
// tree's .git file, or gitdir in an admin directory.
func ReadGitFile(file string) (string, error) {
	path, err := ReadUnresolvedGitFile(file)
	if err != nil {
		return "", err
	}
	return disk.ResolvePath(path), nil
}

// IsLinkTo reports whether ReadGitFile(file) would return resolvedPath.
func IsLinkTo(file, resolvedPath string) (bool, error) {
	path, err := ReadUnresolvedGitFile(file)
	return err == nil && (path == resolvedPath || disk.ResolvePath(path) == resolvedPath), err
}

// ReadUnresolvedGitFile is ReadGitFile without the resolution of symlinks.
func ReadUnresolvedGitFile(file string) (string, error) {
	info, err := disk.Lstat(file)
	if err != nil {
		return "", err
	}
	const maxLinkFileSize = 64 << 10
	if !info.IsRegular() || info.Size > maxLinkFileSize {
		return "", fmt.Errorf("invalid git link file %s: expected a regular file of at most %d bytes", file, maxLinkFileSize)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	path := strings.TrimPrefix(strings.TrimRight(string(content), "\r\n"), "gitdir: ")
	if !filepath.IsAbs(path) {
		path = filepath.Dir(file) + "/" + path
	}
	return path, nil
}

// ListedWorktree is one entry of git worktree list.
type ListedWorktree struct {
	Path   string
	Branch string // without refs/heads/; empty when detached
	Head   string // the object that HEAD names, which may not exist
	IsBare bool
}

// ListWorktrees returns the registered worktrees, the main checkout or bare repository first.
func (g Client) ListWorktrees(ctx context.Context) ([]ListedWorktree, error) {
	output, err := g.buildCommand(ctx, "worktree", "list", "--porcelain", "-z").readOutput()
	if err != nil {
		return nil, err
	}
	if list := parseWorktreeList(output); len(list) > 0 {
		return list, nil
	}
	return nil, errors.New("git worktree list: no output")
}

func parseWorktreeList(output string) (list []ListedWorktree) {
	for field := range strings.SplitSeq(output, "\x00") {
		key, value, _ := strings.Cut(field, " ")
		switch {
		case key == "worktree":
			list = append(list, ListedWorktree{Path: value})
		case len(list) == 0:
		case key == "branch":
			list[len(list)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		case key == "HEAD":
			list[len(list)-1].Head = value
		case key == "bare":
			list[len(list)-1].IsBare = true
		}
	}
	return list
}
