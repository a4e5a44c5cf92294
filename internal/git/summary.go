package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// CommitSummary is the subject and committer time of a commit.
type CommitSummary struct {
	Subject string
	Time    time.Time
}

// ReadCommitSummaries returns the summary of each of commits, by ID, with one git process.
func (g Client) ReadCommitSummaries(ctx context.Context, commits []string) (map[string]CommitSummary, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	command := g.buildCommand(ctx, "rev-list", "--no-walk", "--no-commit-header", "--encoding=UTF-8", "--format=%H %ct %s", "--stdin")
	lines, err := command.withInput(joinTerminated("", commits, "\n")).readRecords("\n")
	if err != nil {
		return nil, err
	}
	summaries := make(map[string]CommitSummary, len(lines))
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git rev-list: unexpected line %q", line)
		}
		seconds, _ := strconv.ParseInt(fields[1], 10, 64) // git prints nothing for an invalid date
		summaries[fields[0]] = CommitSummary{Subject: fields[2], Time: time.Unix(seconds, 0)}
	}
	return summaries, nil
}
