package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"

	"github.com/sourcegraph/conc"
)

// IgnoreChecker queries one long-lived git check-ignore process. It starts
// the process on the first query, and must be closed.
type IgnoreChecker struct {
	// buildCommand is called only for a query, since most worktrees get their answers from a cache.
	buildCommand func() *command
	command      *command
	stdin        io.WriteCloser
	stdout       *bufio.Reader
}

var checkIgnoreArgs = []string{"check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching"}

// NewIgnoreChecker returns a checker that applies the work tree's ignore rules.
func (g Client) NewIgnoreChecker(ctx context.Context) *IgnoreChecker {
	return &IgnoreChecker{buildCommand: func() *command { return g.buildCommand(ctx, checkIgnoreArgs...) }}
}

// CheckPaths reports whether each of paths, relative to the work tree, is ignored.
func (c *IgnoreChecker) CheckPaths(paths []string) ([]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if c.stdout == nil {
		if err := c.startProcess(); err != nil {
			return nil, c.command.wrapError(err)
		}
	}
	var writer conc.WaitGroup
	defer writer.Wait()
	// "./" keeps a leading colon from being read as pathspec magic. If the
	// write fails, git has exited, and the read below reports the cause.
	writer.Go(func() { _, _ = io.WriteString(c.stdin, joinTerminated("./", paths, "\x00")) })
	ignored := make([]bool, len(paths))
	for i := range paths {
		var fields [4]string // source, line number, pattern, path
		for j := range fields {
			field, err := c.stdout.ReadString(0)
			if err != nil {
				return nil, errors.Join(c.Close(), c.command.wrapError(err))
			}
			fields[j] = field
		}
		ignored[i] = fields[2] != "\x00" && !strings.HasPrefix(fields[2], "!")
	}
	return ignored, nil
}

func (c *IgnoreChecker) startProcess() (err error) {
	c.command = c.buildCommand()
	c.stdin, err = c.command.withEnv("GIT_FLUSH=1").StdinPipe()
	if err != nil {
		return err
	}
	output, err := c.command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.command.Start(); err != nil {
		return err
	}
	c.stdout = bufio.NewReader(output)
	return nil
}

// Close ends the process.
func (c *IgnoreChecker) Close() error {
	if c.stdout == nil {
		return nil
	}
	c.stdout = nil
	_ = c.stdin.Close() // Wait reports any failure
	if err := c.command.Wait(); !isNegativeAnswer(err) {
		return c.command.wrapError(err)
	}
	return nil
}

// AreIgnored reports whether each of paths is ignored. A trailing slash denotes a directory.
func (g Client) AreIgnored(ctx context.Context, paths []string) ([]bool, error) {
	checker := g.NewIgnoreChecker(ctx)
	ignored, err := checker.CheckPaths(paths)
	return ignored, errors.Join(err, checker.Close())
}

// IsIgnored is AreIgnored for one path.
func (g Client) IsIgnored(ctx context.Context, relativePath string) (bool, error) {
	ignored, err := g.AreIgnored(ctx, []string{relativePath})
	return err == nil && ignored[0], err
}

// MatchIgnoreRules reports which paths match rules written in gitignore syntax. Git
// evaluates them, in a temporary repository where no other rules apply.
func MatchIgnoreRules(ctx context.Context, rules []byte, paths []string) (matched []bool, err error) {
	dir, err := os.MkdirTemp("", "wtjanitor-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, disk.RemoveTree(context.WithoutCancel(ctx), dir)) }()
	client := Client{GitDir: filepath.Join(dir, ".git"), WorkTree: dir}
	if err := newCommand(ctx, dir, nil, []string{"init", "--quiet", "--template="}).run(); err != nil {
		return nil, err
	}
	rulesPath := filepath.Join(client.GitDir, "rules")
	if err := os.WriteFile(rulesPath, rules, 0o600); err != nil {
		return nil, err
	}
	options := append([]string{"-c", "core.excludesFile=" + rulesPath}, configOverrides...)
	checker := &IgnoreChecker{buildCommand: func() *command { return client.buildCommandWithOptions(ctx, options, checkIgnoreArgs) }}
	matched, err = checker.CheckPaths(paths)
	return matched, errors.Join(err, checker.Close())
}

// WouldIgnoreDirectory reports whether the symlink at relativePath would be ignored if it
// were a directory. Git rejects that query for a path that is a symlink, so each
// ancestor's .gitignore is applied, in turn, to a work tree without the symlink.
func (g Client) WouldIgnoreDirectory(ctx context.Context, relativePath string) (bool, error) {
	emptyWorkTree := Client{GitDir: g.GitDir, WorkTree: g.GitDir}
	for dir := path.Dir(relativePath); ; dir = path.Dir(dir) {
		if rules := filepath.Join(g.WorkTree, dir, ".gitignore"); disk.Exists(rules) {
			subpath := strings.TrimPrefix(relativePath, dir+"/")
			options := append([]string{"-c", "core.excludesFile=" + rules}, configOverrides...)
			args := []string{"check-ignore", "--no-index", "--quiet", "./" + subpath + "/"}
			err := emptyWorkTree.buildCommandWithOptions(ctx, options, args).run()
			if !isNegativeAnswer(err) {
				return err == nil, err
			}
		}
		if dir == "." {
			return emptyWorkTree.IsIgnored(ctx, relativePath+"/")
		}
	}
}
