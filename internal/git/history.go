package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Commit is a node of the commit graph.
type Commit struct {
	ID      string
	Time    int64 // committer time, in seconds
	Parents []string
}

// Graph is a set of commits, by id.
type Graph map[string]Commit

// ListReachable returns the commits of the graph that tips reach without leaving it.
func (g Graph) ListReachable(tips ...string) (commits []Commit) {
	visited := map[string]bool{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		if commit, inGraph := g[queue[0]]; inGraph && !visited[commit.ID] {
			visited[commit.ID] = true
			commits = append(commits, commit)
			queue = append(queue, commit.Parents...)
		}
	}
	return commits
}

// ListCommitsExcluding returns the commits that tips reach and excluded do not.
func (g Client) ListCommitsExcluding(ctx context.Context, tips, excluded []string) (Graph, error) {
	commits, err := g.runRevList(ctx, joinTerminated("", tips, "\n")+joinTerminated("^", excluded, "\n"))
	graph := make(Graph, len(commits))
	for _, commit := range commits {
		graph[commit.ID] = commit
	}
	return graph, err
}

func (g Client) runRevList(ctx context.Context, revisions string) ([]Commit, error) {
	lines, err := g.buildCommand(ctx, "rev-list", "--timestamp", "--parents", "--stdin").withInput(revisions).readRecords("\n")
	commits := make([]Commit, len(lines))
	for i, line := range lines {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			return nil, fmt.Errorf("git rev-list: unexpected line %q, expected a timestamp and a commit id", line)
		}
		seconds, timeErr := strconv.ParseInt(fields[0], 10, 64)
		commits[i] = Commit{ID: fields[1], Time: seconds, Parents: fields[2:]}
		err = errors.Join(err, timeErr)
	}
	return commits, err
}

// FindMergeBase returns the best common ancestor of tip and any of others, or "".
func (g Client) FindMergeBase(ctx context.Context, tip string, others ...string) (string, error) {
	base, err := g.buildCommand(ctx, append([]string{"merge-base", tip}, others...)...).readLine()
	if isNegativeAnswer(err) {
		return "", nil
	}
	return base, err
}

// ListCommonAncestors returns the best common ancestors of all of commits. It returns
// none if their histories are unrelated.
func (g Client) ListCommonAncestors(ctx context.Context, commits []string) ([]string, error) {
	if len(commits) < 2 {
		return commits, nil
	}
	ancestors, err := g.buildCommand(ctx, append([]string{"merge-base", "--octopus", "--all"}, commits...)...).readRecords("\n")
	if isNegativeAnswer(err) {
		return nil, nil
	}
	return ancestors, err
}

// Change maps each path that a comparison touches to its new mode and id.
type Change map[string]string

var diffTreeArgs = []string{"diff-tree", "-r", "--no-renames", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv"}

// DiffCommits runs many comparisons in one process. Each is a commit id, to compare
// it with its parents, or two ids, to compare the first with the second. For a
// merge it returns the paths that differ from every parent. If paths are given,
// only those are compared.
func (g Client) DiffCommits(ctx context.Context, comparisons []string, paths ...string) ([]Change, error) {
	if len(comparisons) == 0 {
		return nil, nil
	}
	args := append(append([]string{}, diffTreeArgs...), "--stdin", "--always", "--root", "-c", "--raw", "--no-abbrev", "-z", "--")
	output, err := g.buildCommand(ctx, append(args, paths...)...).
		withEnv("GIT_LITERAL_PATHSPECS=1").
		withInput(joinTerminated("", comparisons, "\n")).
		readOutput()
	if err != nil {
		return nil, err
	}
	changes := parseChanges(output)
	if len(changes) != len(comparisons) {
		return nil, fmt.Errorf("git diff-tree: %d results for %d comparisons", len(changes), len(comparisons))
	}
	return changes, nil
}

func parseChanges(output string) (changes []Change) {
	fields := strings.Split(output, "\x00")
	for i := 0; i < len(fields); i++ {
		switch {
		case fields[i] == "":
		case fields[i][0] != ':':
			changes = append(changes, Change{})
		case len(changes) > 0 && i+1 < len(fields):
			// Modes, then ids, each ending with the new one, then a status.
			metadata := strings.Fields(fields[i])
			i++
			if len(metadata) >= 5 {
				changes[len(changes)-1][fields[i]] = metadata[len(metadata)/2-1] + " " + metadata[len(metadata)-2]
			}
		}
	}
	return changes
}
