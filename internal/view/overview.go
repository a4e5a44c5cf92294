package view

import (
	"time"

	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
	"wtjanitor/report"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep"
)

// Overview is one repository on the interactive screen, at one stage of its scan. It is immutable.
type Overview struct {
	RepositoryPath string
	Rows           []*WorktreeRow
	Records        []RecordRow
	// IsComplete is true once the sizes and verdicts are known.
	IsComplete bool
}

// WorktreeRow is one worktree of an Overview. Fields that are not known yet are zero.
type WorktreeRow struct {
	Path           string
	RepositoryPath string
	RepositoryName string
	Name           string
	Branch         string
	Agent          string
	IsMain         bool
	IsMissing      bool
	IsMerged       bool
	LastActive     time.Time
	AllocatedBytes int64
	ExclusiveBytes int64

	head   string
	commit git.CommitSummary
	walked *scan.WorktreeSnapshot
	// entry and measured are nil until the overview is complete.
	entry    *worktreeEntry
	measured *usage.Usage
}

// RecordRow is one restore record of an Overview.
type RecordRow struct {
	RestoreRecord
	RepositoryPath string
}

// NewOverview returns the rows of a stage.
func NewOverview(stage report.Stage, records []record.Record) *Overview {
	overview := &Overview{RepositoryPath: stage.Repo.Path, IsComplete: stage.Report != nil}
	var evaluation *sweep.RepositoryEvaluation
	if overview.IsComplete {
		evaluation = stage.Report.Repositories[0].Evaluation
	}
	for index, worktree := range stage.Repo.Worktrees {
		row := newListedRow(worktree, stage.Commits[worktree.Head])
		if stage.Snapshot != nil {
			row.addSnapshot(stage.Snapshot, worktree)
		}
		if overview.IsComplete {
			row.measured = stage.Report.Usage
			row.entry = new(newWorktreeEntry(stage.Snapshot, evaluation.Worktrees[index], row.measured))
			row.entry = new(row.entry.withPacked(stage.Report.Repositories[0].Packs))
			row.AllocatedBytes = row.entry.AllocatedBytes
			row.ExclusiveBytes = row.entry.ExclusiveBytes
		}
		overview.Rows = append(overview.Rows, row)
	}
	for _, source := range records {
		if source.HasWorktree() {
			overview.Records = append(overview.Records, RecordRow{RestoreRecord: newRestoreRecord(source), RepositoryPath: stage.Repo.Path})
		}
	}
	return overview
}

func newListedRow(worktree *scan.Worktree, commit git.CommitSummary) *WorktreeRow {
	return &WorktreeRow{
		Path:           worktree.Path,
		RepositoryPath: worktree.Repo.Path,
		RepositoryName: worktree.Repo.GetName(),
		Name:           worktree.GetLabel(),
		Branch:         worktree.Branch,
		Agent:          string(worktree.Origin),
		IsMain:         worktree.IsMain,
		IsMissing:      worktree.IsMissing(),
		head:           worktree.Head,
		commit:         commit,
	}
}

func (r *WorktreeRow) addSnapshot(snapshot *scan.Snapshot, worktree *scan.Worktree) {
	r.IsMerged = !worktree.IsMain && snapshot.GetHistory(worktree).IsMerged
	r.walked = snapshot.Get(worktree)
	if r.walked != nil {
		r.LastActive = r.walked.LastActive
		r.AllocatedBytes = r.walked.Tree.SumAllocatedBytes()
	}
}

// DescribeSelection returns the number of rows and what deleting them frees as a set:
// blocks that only they share count once.
func DescribeSelection(rows []*WorktreeRow) string {
	count := FormatCount(len(rows), "worktree") + " marked"
	deletions := map[*usage.Usage]*usage.Deletion{}
	var freedBytes int64
	for _, row := range rows {
		if row.measured == nil {
			return count + "; sizes are still being measured"
		}
		if deletions[row.measured] == nil {
			deletions[row.measured] = row.measured.NewDeletion()
		}
		if row.walked != nil {
			freedBytes += deletions[row.measured].Add(row.walked.ListParts()...)
		}
	}
	return count + "; deleting them frees " + formatSize(freedBytes) + ", less what is stored"
}
