package report

import (
	"context"
	"slices"

	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
)

// Stage is what is known about a repository so far. Each field is nil until its step is done.
type Stage struct {
	Repo *scan.Repository
	// Commits holds the summary of each worktree's HEAD.
	Commits map[string]git.CommitSummary
	// Snapshot covers the worktrees that have been walked.
	Snapshot *scan.Snapshot
	// Report covers only this repository.
	Report *Report
}

// maxWalkStages bounds how often a walk is published, since each stage is rendered in full.
const maxWalkStages = 8

// Stream builds the report of one repository, and calls publish after each step,
// so that a screen can fill in as the scan proceeds.
func Stream(ctx context.Context, repo *scan.Repository, reporter progress.Reporter, publish func(Stage)) error {
	stage := Stage{Repo: repo}
	var err error
	if stage.Commits, err = repo.Git.ReadCommitSummaries(ctx, listHeads(repo)); err != nil {
		return err
	}
	// An empty, non-nil list reads the history and walks no worktree.
	if stage.Snapshot, err = scan.Inspect(ctx, repo, scan.Scope{Only: []*scan.Worktree{}}, reporter); err != nil {
		return err
	}
	publish(stage)
	present := repo.ListPresent()
	for worktrees := range slices.Chunk(present, 1+len(present)/maxWalkStages) {
		if stage.Snapshot, err = stage.Snapshot.Extend(ctx, reporter, worktrees...); err != nil {
			return err
		}
		publish(stage)
	}
	if stage.Report, err = Build(ctx, []*scan.Snapshot{stage.Snapshot}, Options{}, reporter); err != nil {
		return err
	}
	publish(stage)
	return nil
}

func listHeads(repo *scan.Repository) []string {
	var heads []string
	for _, worktree := range repo.Worktrees {
		if worktree.Head != "" {
			heads = append(heads, worktree.Head)
		}
	}
	return heads
}
