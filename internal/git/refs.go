package git

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Ref is a ref and what it points at.
type Ref struct {
	Name, ID string
	Target   string // the ref that a symbolic ref follows
}

// ListRefs lists the refs below the given prefixes.
func (g Client) ListRefs(ctx context.Context, prefixes ...string) ([]Ref, error) {
	return g.runForEachRef(ctx, prefixes)
}

// ListWorktreeRefs lists the refs that belong to one worktree in a reftable
// repository, where even CHERRY_PICK_HEAD is not a file.
func (g Client) ListWorktreeRefs(ctx context.Context) ([]Ref, error) {
	return g.runForEachRef(ctx, []string{"--include-root-refs", "*_HEAD", "*_AUTOSTASH", "refs/worktree", "refs/bisect", "refs/rewritten"})
}

func (g Client) runForEachRef(ctx context.Context, args []string) ([]Ref, error) {
	args = append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"}, args...)
	lines, err := g.buildCommand(ctx, args...).readRecords("\n")
	var refs []Ref
	for _, line := range lines {
		if fields := strings.Split(line, " "); len(fields) == 3 {
			refs = append(refs, Ref{Name: fields[0], ID: fields[1], Target: fields[2]})
		}
	}
	return refs, err
}

// CreateRef makes a ref that must not exist yet, durably.
func (g Client) CreateRef(ctx context.Context, name, id string) error {
	options := append([]string{"-c", "core.fsync=reference"}, configOverrides...)
	return g.buildCommandWithOptions(ctx, options, []string{"update-ref", name, id, ""}).run()
}

// DeleteRef deletes a ref if it exists.
func (g Client) DeleteRef(ctx context.Context, name string) error {
	return g.buildCommand(ctx, "update-ref", "-d", name).run()
}

// SetUpstream makes a branch track a remote-tracking ref.
func (g Client) SetUpstream(ctx context.Context, branch, ref string) error {
	return g.buildCommand(ctx, "branch", "--quiet", "--set-upstream-to="+ref, branch).run()
}

// IsValidBranchName reports whether git accepts name for a new branch.
func (g Client) IsValidBranchName(ctx context.Context, name string) bool {
	return !strings.HasPrefix(name, "-") && name != "HEAD" && name != "@" &&
		g.buildCommand(ctx, "check-ref-format", "refs/heads/"+name).run() == nil
}

// ReflogEntry is one move of HEAD.
type ReflogEntry struct {
	ID   string
	Time time.Time
	// Action is the command that moved it, such as "clone" or "commit (amend)".
	Action string
}

// ReadHeadReflog returns HEAD's reflog, newest first. A negative limit means all of it.
func (g Client) ReadHeadReflog(ctx context.Context, limit int) ([]ReflogEntry, error) {
	lines, err := g.buildCommand(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD %gs",
		"--max-count="+strconv.Itoa(limit), "HEAD", "--").readRecords("\n")
	var entries []ReflogEntry
	for _, line := range lines {
		id, rest, _ := strings.Cut(line, " HEAD@{")
		date, message, _ := strings.Cut(rest, "} ")
		action, _, _ := strings.Cut(message, ":")
		if seconds, err := strconv.ParseInt(date, 10, 64); err == nil {
			entries = append(entries, ReflogEntry{ID: id, Time: time.Unix(seconds, 0), Action: action})
		}
	}
	return entries, err
}

// ReadHeadBranch returns the branch that HEAD is on, or "".
func (g Client) ReadHeadBranch(ctx context.Context) string {
	ref, _ := g.buildCommand(ctx, "symbolic-ref", "--quiet", "HEAD").readLine() // fails when detached
	return strings.TrimPrefix(ref, "refs/heads/")
}

// BranchFetch is an entry that git fetch wrote to a branch's reflog.
type BranchFetch struct {
	Branch string
	ID     string
	// Message has the command's arguments, such as "fetch origin pull/7/head:review: storing ref".
	Message string
}

// ListBranchFetches returns the fetches in the reflogs of branches, which must exist.
func (g Client) ListBranchFetches(ctx context.Context, branches []string) ([]BranchFetch, error) {
	if len(branches) == 0 {
		return nil, nil
	}
	lines, err := g.buildCommand(ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gD %gs", "--stdin").
		withInput(joinTerminated("refs/heads/", branches, "\n")).
		readRecords("\n")
	var fetches []BranchFetch
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		if len(fields) == 3 && strings.HasPrefix(fields[2], "fetch ") {
			ref, _, _ := strings.Cut(fields[1], "@{")
			fetches = append(fetches, BranchFetch{Branch: strings.TrimPrefix(ref, "refs/heads/"), ID: fields[0], Message: fields[2]})
		}
	}
	return fetches, err
}

// StashRef is the ref whose reflog holds the stashes.
const StashRef = "refs/stash"

// ListStashes returns the commits of the stash, newest first. StashRef must exist.
func (g Client) ListStashes(ctx context.Context) ([]string, error) {
	commits, err := g.buildCommand(ctx, "rev-list", "--walk-reflogs", StashRef, "--").readRecords("\n")
	if err == nil && len(commits) == 0 {
		return g.ResolveRevisions(ctx, StashRef) // its reflog has expired
	}
	return commits, err
}
