package sweep

import (
	"context"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/textfile"
	"wtjanitor/restore"
	"wtjanitor/scan"
)

// newRemovalJob returns a job that must run with recheckBatch, which verifies the processes and HEAD.
func (a *Action) newRemovalJob(ctx context.Context) (removal.Job, error) {
	if a.approval == nil {
		return removal.Job{}, errNotVerified
	}
	worktree := a.Worktree
	job := removal.Job{Admin: worktree.Admin, Check: func([]string) error { return a.recheckMissing() }}
	var err error
	if !worktree.IsMissing() && a.repository.processes.HasFsmonitor(worktree) {
		job.Admin, err = stopFsmonitor(ctx, worktree)
		if err != nil {
			return job, err
		}
	}
	if worktree.IsMissing() {
		job.Save = &record.Contents{Path: textfile.RawString(worktree.Path), Branch: textfile.RawString(worktree.Branch)}
	} else {
		job.Items = a.Backup.ListItems()
		job.IsArtifact = func(dir *disk.Dir) bool { return worktree.FindArtifactContaining(dir) != nil }
		job.Save, err = a.Backup.NewRecordContents(ctx)
	}
	if err != nil {
		return job, err
	}
	job.Save.Head = worktree.Head
	job.Save.Pin = a.approval.commits.pin
	job.Save.Commits = a.approval.commits.packTips
	job.Save.LFSObjectPaths, err = worktree.ListLFSObjects(ctx)
	if err != nil {
		return job, err
	}
	job.Save.Submodules, err = restore.ReadSubmodules(ctx, worktree)
	if err != nil {
		return job, err
	}
	job.Save.BranchConfig = worktree.Repo.Config.GetBranchSettings(worktree.Branch)
	job.Save.Checkout, err = restore.ReadCheckout(ctx, worktree, len(job.Save.LFSObjectPaths) > 0)
	return job, err
}

func (a *Action) recheckMissing() error {
	if a.Worktree.IsMissing() && disk.Exists(a.Worktree.Path) {
		return errDirectoryReturned
	}
	return nil
}

// cleanUpAfterRemoval deletes what existed outside worktree only for its sake.
func cleanUpAfterRemoval(ctx context.Context, worktree *scan.Worktree) error {
	if worktree.Origin == agent.Codex {
		agent.RemoveCodexParent(worktree.Path)
	}
	return repolock.WithSharedFiles(ctx, worktree.Repo.Git.GitDir, func() error { return removeExcludeRule(worktree) })
}

// removeExcludeRule removes the rule that hid exactly this worktree from its enclosing
// checkout. The rule applies in every checkout, where it would hide new files at that path.
func removeExcludeRule(worktree *scan.Worktree) error {
	enclosing, relativePath := worktree.Repo.FindEnclosingCheckout(worktree.Path)
	if enclosing == nil {
		return nil
	}
	return worktree.Repo.Git.RemoveExcludeRule(relativePath)
}
