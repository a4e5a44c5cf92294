package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/term"
	"wtjanitor/pack"
	"wtjanitor/restore"
)

// RestoreDocument describes the restoration of a worktree, before or after it is applied.
type RestoreDocument struct {
	Header
	IsApplied      bool               `json:"applied"`
	Path           string             `json:"path"`
	Branch         string             `json:"branch"`
	DetachReason   string             `json:"why_detached"`
	Record         RestoreRecord      `json:"record"`
	Artifacts      []RestoredArtifact `json:"artifacts"`
	DamagedPaths   []string           `json:"damaged_files"`
	DisplacedPaths []string           `json:"displaced_files"`
	Omissions      []restoreOmission  `json:"omitted"`
}

// restoreOmission lists stored files that were not restored. Its paths are relative to the worktree.
type restoreOmission struct {
	RecordID string   `json:"record_id"`
	Paths    []string `json:"files"`
}

// RestoredArtifact is the outcome for one stored artifact.
type RestoredArtifact struct {
	Path   string         `json:"path"`
	Status artifactStatus `json:"status"`
}

type artifactStatus string

const (
	artifactRestored artifactStatus = "restored"
	// artifactPartial is the user's files from build output whose other files were deleted.
	artifactPartial      artifactStatus = "partial"
	artifactPacked       artifactStatus = "packed"
	artifactNeedsInstall artifactStatus = "needs_install"
	artifactDamaged      artifactStatus = "damaged"
)

// NewRestoreDocument describes plan before it is applied.
func NewRestoreDocument(plan *restore.Plan) *RestoreDocument {
	summary := newRestoreRecord(plan.Record)
	summary.EditCount = plan.EditCount
	summary.Rebuilds = cloneNonNil(plan.Rebuilds)
	artifacts := mapSlice(plan.Artifacts, func(planned pack.Combination) RestoredArtifact {
		status := artifactPartial
		if plan.SkipArtifacts {
			status = artifactPacked
		} else if planned.IsWhole {
			status = artifactRestored
		}
		return RestoredArtifact{Path: string(planned.Path), Status: status}
	})
	return &RestoreDocument{
		Path:           plan.Path,
		Branch:         summary.Branch,
		Record:         summary,
		Artifacts:      artifacts,
		DamagedPaths:   []string{},
		DisplacedPaths: []string{},
		Omissions:      []restoreOmission{},
	}
}

// WithResult returns a copy that describes a successful result.
func (d *RestoreDocument) WithResult(result restore.Result) *RestoreDocument {
	applied := *d
	applied.IsApplied = true
	applied.Branch = result.Branch
	applied.Record.Head = result.Head
	applied.Record.Rebuilds = cloneNonNil(result.Rebuilds)
	applied.DamagedPaths = cloneNonNil(result.DamagedPaths)
	applied.Artifacts = slices.Clone(d.Artifacts)
	for _, omission := range result.Omissions {
		applied.Omissions = append(applied.Omissions, restoreOmission{RecordID: omission.RecordID, Paths: omission.RelativePaths})
	}
	for index, extraction := range result.Extractions {
		applied.DisplacedPaths = append(applied.DisplacedPaths, extraction.DisplacedPaths...)
		if extraction.Status == pack.NeedsInstall {
			applied.Artifacts[index].Status = artifactNeedsInstall
		} else if len(extraction.DamagedPaths) > 0 {
			applied.Artifacts[index].Status = artifactDamaged
		}
	}
	if result.DetachReason != nil {
		applied.DetachReason = describeDetachReason(result.DetachReason)
	}
	return &applied
}

func describeDetachReason(reason *restore.DetachReason) string {
	switch reason.Kind {
	case restore.BranchInUse:
		return "branch " + reason.Branch + " is checked out in " + reason.WorktreePath
	case restore.BranchNotCreated:
		return "branch " + reason.Branch + " cannot be recreated: " + DescribeError(reason.Err)
	default:
		return "branch " + reason.Branch + " has moved"
	}
}

// DescribeHistoryRewrite words the warning for a worktree that was restored at a rewritten commit.
func DescribeHistoryRewrite(plan *restore.Plan, result restore.Result) string {
	return fmt.Sprintf("history has been rewritten since, so it is at %.12s instead of %.12s, without its reflog",
		result.Head, plan.Record.Head)
}

// PrintText implements Printable.
func (d *RestoreDocument) PrintText(out *term.Stream) {
	verb := "Would restore"
	if d.IsApplied {
		verb = "Restored"
	}
	head := "on branch " + d.Branch
	if d.Branch == "" {
		head = fmt.Sprintf("detached at %.12s", d.Record.Head)
	}
	savedFiles := FormatCount(d.Record.FileCount, "saved file")
	out.PrintParagraph(0, "%s %s, %s, with %s.", verb, formatPath(d.Path), head, savedFiles)
	if d.DetachReason != "" {
		out.PrintLine("  It is detached because %s.", d.DetachReason)
	}
	if paths := d.listArtifactPaths(artifactRestored); len(paths) > 0 {
		out.PrintLine("  with %s", FormatList(paths))
	}
	if paths := d.listArtifactPaths(artifactPartial); len(paths) > 0 {
		out.PrintLine("  with the saved files in %s", FormatList(paths))
	}
	if paths := d.listArtifactPaths(artifactPacked); len(paths) > 0 {
		out.PrintLine("  to bring back %s:\n    %s", FormatList(paths), FormatCommand("unpack", d.Path))
	}
	if len(d.DisplacedPaths) > 0 {
		out.PrintLine("  files that conflicted with stored ones were moved to %s", FormatList(d.DisplacedPaths))
	}
	for _, omission := range d.Omissions {
		out.PrintLine("  without %s that newer content replaced: %s", FormatCount(len(omission.Paths), "stored file"), FormatList(omission.Paths))
		out.PrintLine("    to get a copy: %s", FormatCommand("restore", "--export", omission.RecordID+".tar", omission.RecordID))
	}
	printRebuilds(out, d.Path, d.Record.Rebuilds)
	editsCommand := FormatCommand("restore", d.Record.ID, "--edits", "--to", d.Path)
	if d.Record.EditCount > 0 {
		out.PrintLine("  then, for %s: %s", FormatCount(d.Record.EditCount, "edited dependency file"), editsCommand)
	} else if paths := d.listArtifactPaths(artifactNeedsInstall); len(paths) > 0 {
		out.PrintLine("  then, for your own files and edits in %s: %s", FormatList(paths), editsCommand)
	}
}

func (d *RestoreDocument) listArtifactPaths(status artifactStatus) []string {
	var paths []string
	for _, restored := range d.Artifacts {
		if restored.Status == status {
			paths = append(paths, restored.Path)
		}
	}
	return paths
}

// printRebuilds prints each rebuild command once, with the artifacts that it regenerates.
func printRebuilds(out *term.Stream, worktreePath string, rebuilds []record.Rebuild) {
	type invocation struct{ command, dir string }
	var artifacts orderedGroups[invocation]
	for _, rebuild := range rebuilds {
		var key invocation
		if rebuild.Command != "" {
			key = invocation{command: rebuild.Command, dir: rebuild.Dir}
		}
		artifacts.add(key, rebuild.Artifact)
	}
	// A build needs its dependencies first, and those are nearer the root.
	slices.SortStableFunc(artifacts.keys, func(a, b invocation) int { return cmp.Compare(len(a.dir), len(b.dir)) })
	for _, key := range artifacts.keys {
		names := FormatList(artifacts.values[key])
		if key.command == "" {
			out.PrintLine("  %s: refilled by its tool", names)
			continue
		}
		out.PrintLine("  to rebuild %s:\n    %s", names, formatCommandIn(filepath.Join(worktreePath, key.dir), key.command))
	}
}

// formatRestoreCommand returns a command that restores recordID from the working directory.
func formatRestoreCommand(repoPath, recordID string) string {
	if disk.IsWithin(disk.ResolvePath("."), repoPath) {
		return FormatCommand("restore", recordID)
	}
	return FormatCommand("restore", "-C", repoPath, recordID)
}
