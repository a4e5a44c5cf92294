package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wtjanitor/backup"
	"wtjanitor/internal/term"
	"wtjanitor/scan"
	"wtjanitor/sparse"
)

// Warnings of the commands that set a cone.
const (
	WorktreeConfigWarning = "git turns on extensions.worktreeConfig for the whole repository, and leaves it on. " +
		"Older libgit2 and go-git refuse such a repository."
	NoSparsePathsWarning = "Claude Code's settings have no worktree.sparsePaths, so there is nothing to apply"
)

// DescribeMissingSparsePath returns the warning for a directory of worktree.sparsePaths that a commit does not have.
func DescribeMissingSparsePath(missing *sparse.MissingDirError) string {
	return fmt.Sprintf("worktree.sparsePaths lists %q, which the commit lacks; the nearest is %q", missing.Dir, missing.NearestDir)
}

// SparseDocument is the plan or the result of a cone change.
type SparseDocument struct {
	Outcome
	Changes               []SparseChange `json:"changes"`
	Refusals              []Refusal      `json:"refused"`
	EnablesWorktreeConfig bool           `json:"turns_on_worktree_config"`

	printsRefusals bool
}

// SparseChange is the cone change of one worktree.
type SparseChange struct {
	Path             string     `json:"path"`
	From             SparseCone `json:"from"`
	To               SparseCone `json:"to"`
	RemovedDirs      []string   `json:"leaving_folders"`
	RemovedFileCount int        `json:"leaving_files"`
	RemovedBytes     int64      `json:"leaving_bytes"`
	AddedFileCount   int        `json:"arriving_files"`
	AddedBytes       int64      `json:"arriving_bytes"`
	Artifacts        []string   `json:"artifacts"`
	StoredArtifacts  []string   `json:"stored_artifacts"`
	StoredBytes      int64      `json:"stored_bytes"`
	Status           stepStatus `json:"status"`

	addsPackages bool
	// dispositions is parallel to Artifacts.
	dispositions []backup.Disposition
}

// NewSparseDocument describes a plan that has not been applied. Without printsRefusals
// the text omits the refusals, for a caller that reports them as errors.
func NewSparseDocument(plan *sparse.Plan, printsRefusals bool) *SparseDocument {
	return &SparseDocument{
		PredictedBytes:        plan.PredictedBytes,
		Changes:               mapSlice(plan.Changes, newSparseChange),
		Refusals:              mapSlice(plan.Refusals, func(refusal sparse.Refusal) Refusal { return newRefusal(refusal.Path, refusal.Reason) }),
		EnablesWorktreeConfig: plan.EnablesWorktreeConfig,
		printsRefusals:        printsRefusals,
	}
}

func newSparseChange(change *sparse.Change) SparseChange {
	storedArtifacts := []string{}
	for _, artifact := range change.Backup.Artifacts {
		if artifact.Disposition != backup.Deleted {
			storedArtifacts = append(storedArtifacts, artifact.RelativePath)
		}
	}
	return SparseChange{
		Path:             change.Worktree.Path,
		From:             newSparseCone(change.From),
		To:               newSparseCone(change.To),
		RemovedDirs:      cloneNonNil(change.ListRemovedDirs()),
		RemovedFileCount: change.Removed.FileCount,
		RemovedBytes:     change.Removed.Bytes,
		AddedFileCount:   change.Added.FileCount,
		AddedBytes:       change.Added.Bytes,
		Artifacts:        mapSlice(change.Artifacts, func(artifact *scan.Artifact) string { return artifact.RelativePath }),
		StoredArtifacts:  storedArtifacts,
		StoredBytes:      change.Stored.TotalBytes,
		Status:           stepPlanned,
		dispositions:     mapSlice(change.Backup.Artifacts, func(artifact backup.ArtifactPlan) backup.Disposition { return artifact.Disposition }),
		addsPackages:     change.AddsPackages(),
	}
}

// WithResult returns a copy that describes the applied plan.
func (d *SparseDocument) WithResult(result sparse.Result) *SparseDocument {
	applied := *d
	applied.Outcome = d.WithFreedBytes(result.FreedBytes)
	applied.Changes = slices.Clone(d.Changes)
	for i, attempt := range result.Attempts {
		applied.Changes[i].Status = stepDone
		if attempt.Err != nil {
			applied.Changes[i].Status = stepFailed
		}
	}
	return &applied
}

// HasWork implements PlanDocument.
func (d *SparseDocument) HasWork() bool { return len(d.Changes) > 0 }

// PrintPlan implements PlanDocument.
func (d *SparseDocument) PrintPlan(out *term.Stream) {
	for _, change := range d.Changes {
		change.printPlan(out)
	}
	if d.printsRefusals {
		printRefusals(out, d.Refusals)
	}
	if len(d.Changes) == 0 && len(d.Refusals) == 0 {
		out.PrintLine("There is nothing to change.")
	}
}

func (c SparseChange) printPlan(out *term.Stream) {
	out.PrintLine("%s", term.Bold.Apply(formatPath(c.Path)))
	out.PrintParagraph(2, "will check out %s", cmp.Or(FormatList(c.To.Paths), c.To.describe()))
	if len(c.RemovedDirs) > 0 {
		out.PrintParagraph(2, "and no longer %s", FormatList(c.RemovedDirs))
	}
	if c.RemovedFileCount > 0 || c.RemovedBytes > 0 {
		out.PrintLine("  removes: %s, freeing %s", FormatCount(c.RemovedFileCount, "tracked file"), formatSize(c.RemovedBytes))
	}
	for i, artifact := range c.Artifacts {
		out.PrintLine("  also removes: %s (%s)", artifact, strings.ReplaceAll(c.dispositions[i].String(), "_", " "))
	}
	if c.StoredBytes > 0 {
		out.PrintLine("  stores: about %s in a restore record", formatSize(c.StoredBytes))
	}
	if c.AddedFileCount > 0 {
		out.PrintLine("  adds: %s, using %s", FormatCount(c.AddedFileCount, "tracked file"), formatSize(c.AddedBytes))
	}
}

// PrintResult implements ResultDocument.
func (d *SparseDocument) PrintResult(out *term.Stream, _ bool) {
	completed := slices.DeleteFunc(slices.Clone(d.Changes), func(change SparseChange) bool { return change.Status != stepDone })
	if len(completed) == 0 {
		return
	}
	paths := mapSlice(completed, func(change SparseChange) string { return formatPath(change.Path) })
	out.PrintParagraph(0, "Changed %s. %s", FormatList(paths), d.formatGain())
	for _, change := range completed {
		if change.addsPackages {
			out.PrintLine("Packages were added, which may have dependencies of their own: %s", FormatCommand("seed", change.Path))
		}
	}
}
