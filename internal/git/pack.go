package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func formatRevisionRange(tips []string, excluded string) string {
	return joinTerminated("", tips, "\n") + "^" + excluded + "\n"
}

// EstimatePackSize returns approximately how many bytes WritePack would write.
func (g Client) EstimatePackSize(ctx context.Context, tips []string, excluded string) (int64, error) {
	size, err := g.buildCommand(ctx, "rev-list", "--objects", "--disk-usage", "--missing=allow-promisor", "--stdin").
		withInput(formatRevisionRange(tips, excluded)).
		readLine()
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(size, 10, 64)
}

// WritePack writes a pack of everything that tips reach and excluded does not.
func (g Client) WritePack(ctx context.Context, w io.Writer, tips []string, excluded string) error {
	c := g.buildCommand(ctx, "pack-objects", "--revs", "--stdout", "--quiet", "--missing=allow-promisor").
		withInput(formatRevisionRange(tips, excluded))
	return c.streamOutput(func(output io.Reader) error {
		_, err := io.Copy(w, output)
		return err
	})
}

func (g Client) getShallowPath() string { return filepath.Join(g.GitDir, "shallow") }

// ReadShallowCommits returns the boundary commits of a shallow clone.
func (g Client) ReadShallowCommits() ([]string, error) {
	text, err := os.ReadFile(g.getShallowPath())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return strings.Fields(string(text)), err
}

// ReadPack adds the objects of a pack to the repository. shallow is what
// ReadShallowCommits returned when the pack was written. Git prunes a shallow boundary
// with its commit, and without the boundary would report the repository as corrupt.
func (g Client) ReadPack(ctx context.Context, pack io.Reader, shallow []string) error {
	resolvedIDs, err := g.ResolveRevisions(ctx, shallow...)
	var prunedBoundaries []string
	for i, id := range resolvedIDs {
		if id == "" {
			prunedBoundaries = append(prunedBoundaries, shallow[i])
		}
	}
	if err == nil && len(prunedBoundaries) > 0 {
		err = appendToFile(g.getShallowPath(), joinTerminated("", prunedBoundaries, "\n"))
	}
	if err != nil {
		return err
	}
	c := g.buildCommand(ctx, "index-pack", "--stdin")
	c.Stdin = pack
	return c.run()
}

func appendToFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
