package view

import (
	"cmp"
	"slices"
	"time"

	"wtjanitor/backup"
	"wtjanitor/internal/record"
	"wtjanitor/sweep"
)

type stepStatus string

const (
	stepPlanned stepStatus = "planned"
	stepDone    stepStatus = "done"
	stepKept    stepStatus = "kept"
	stepFailed  stepStatus = "failed"
)

type stepEntry struct {
	Path           string              `json:"path"`
	Repository     string              `json:"repository"`
	Branch         string              `json:"branch"`
	LastActive     *time.Time          `json:"last_active"`
	PredictedBytes int64               `json:"predicted_bytes"`
	SnapshotBytes  int64               `json:"snapshot_bytes"`
	BackupNames    []string            `json:"saves"`
	BackupBytes    int64               `json:"saved_bytes"`
	Artifacts      []stepArtifactEntry `json:"artifacts"`
	// Rebuilds lists every artifact that leaves the worktree, stored or not.
	Rebuilds        []record.Rebuild `json:"rebuilds"`
	FallbackModules string           `json:"node_falls_back_on,omitempty"`
	DeletesBranch   bool             `json:"deletes_branch"`
	Status          stepStatus       `json:"status"`
	RecordID        string           `json:"record_id,omitempty"`
	Error           string           `json:"error,omitempty"`

	step sweep.Step
}

type stepArtifactEntry struct {
	Path        string `json:"path"`
	Disposition string `json:"action"`
	StoredBytes int64  `json:"stored_bytes"`

	disposition backup.Disposition
}

func newStepEntry(step sweep.Step) stepEntry {
	worktree := step.Worktree
	entry := stepEntry{
		Path:            worktree.Path,
		Repository:      worktree.Repo.Path,
		Branch:          worktree.Branch,
		LastActive:      toTimestamp(worktree.LastActive),
		PredictedBytes:  step.PredictedBytes,
		SnapshotBytes:   step.SnapshotBytes,
		BackupNames:     listBackupNames(step.Backup, step.GetCommitBytes()),
		BackupBytes:     step.GetSavedBytes(),
		Artifacts:       []stepArtifactEntry{},
		Rebuilds:        cloneNonNil(backup.ListRebuilds(step.ListArtifacts())),
		FallbackModules: step.FindFallbackModules(),
		DeletesBranch:   step.DeletesBranch,
		Status:          stepPlanned,
		step:            step,
	}
	for index, storedBytes := range step.Stored.ArtifactBytes {
		artifact := step.Backup.Artifacts[index]
		disposition := artifact.Disposition
		if artifact.IsStub {
			// The removal's record takes over the packed tree.
			disposition = backup.Stored
		}
		entry.Artifacts = append(entry.Artifacts, stepArtifactEntry{
			Path:        artifact.RelativePath,
			Disposition: disposition.String(),
			StoredBytes: storedBytes,
			disposition: disposition,
		})
	}
	return entry
}

func (s stepEntry) withAttempt(attempt sweep.Attempt) stepEntry {
	switch {
	case attempt.Committed:
		s.Status = stepDone
	case attempt.IsKept():
		s.Status = stepKept
	default:
		s.Status = stepFailed
	}
	s.RecordID = attempt.RecordID
	s.DeletesBranch = attempt.IsBranchDeleted
	if attempt.Err != nil {
		s.Error = DescribeError(attempt.Err)
	}
	return s
}

func (s stepEntry) isDone() bool { return s.Status == stepDone }

// listArtifactPaths returns the artifacts that have one of dispositions.
func (s stepEntry) listArtifactPaths(dispositions ...backup.Disposition) []string {
	var paths []string
	for _, artifact := range s.Artifacts {
		if slices.Contains(dispositions, artifact.disposition) {
			paths = append(paths, artifact.Path)
		}
	}
	return paths
}

// listBackupNames returns the names of what plan, which may be nil, saves apart from artifacts, largest first.
func listBackupNames(plan *backup.Plan, commitBytes int64) []string {
	var entries []backup.Entry
	if plan != nil {
		entries = plan.ListEntries()
	}
	if commitBytes > 0 {
		entries = append(entries, backup.Entry{Path: "(commits that only it references)", Bytes: commitBytes})
	}
	slices.SortStableFunc(entries, func(left, right backup.Entry) int { return cmp.Compare(right.Bytes, left.Bytes) })
	return mapSlice(entries, func(entry backup.Entry) string { return entry.Path })
}
