package view

import (
	"wtjanitor/report"
	"wtjanitor/sweep"
)

const orphanDetail = "git does not list this directory as a worktree, so nothing can verify its files"

// newOrphanExplainDocument has no checks, since all of them need git.
func newOrphanExplainDocument(explanation *report.Explanation) *ExplainDocument {
	orphan := explanation.Orphan
	entry := worktreeEntry{
		Path:         orphan.Path,
		Name:         orphan.GetLabel(),
		Origin:       orphan.Origin,
		IsIncomplete: len(orphan.Errors) > 0,
		KeepReasons:  []reasonEntry{{Code: sweep.CodeMissing, Detail: orphanDetail}},
	}
	return &ExplainDocument{
		worktreeEntry: entry.withFiles(explanation.Repository.Snapshot, orphan, explanation.Usage).withPacked(explanation.Packs),
		IsOrphan:      true,
		IsEstimated:   explanation.Usage.IsEstimated,
		Threshold:     newThresholdEntry(explanation.Repository.Threshold),
		Checks:        []checkEntry{},
		BackupNames:   []string{},
	}
}
