package view

import (
	"fmt"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/term"
)

// SharingDocument is the plan or the result of dedupe or unshare.
type SharingDocument struct {
	Outcome
	Mode        dedupe.Mode         `json:"mode"`
	Filesystems []SharingFilesystem `json:"filesystems"`
	Links       []SharingLink       `json:"links"`
	Refusals    []Refusal           `json:"refused"`
	Suggestions []Suggestion        `json:"offers"`
	FileCount   int                 `json:"files_changed"`
	Skipped     []SharingSkip       `json:"skipped"`
}

// SharingFilesystem is the portion of a reflink plan on one filesystem.
type SharingFilesystem struct {
	Path string `json:"path"`
	Filesystem
	PredictedBytes int64 `json:"predicted_bytes"`
}

// SharingLink is a directory that starts or stops sharing files with another.
type SharingLink struct {
	Path            string `json:"path"`
	SourcePath      string `json:"with"`
	FileCount       int    `json:"files"`
	Bytes           int64  `json:"bytes"`
	StoredFileCount int    `json:"stored_files"`
	StoredBytes     int64  `json:"stored_bytes"`
}

// SharingSkip counts the paths that failed with one cause.
type SharingSkip struct {
	Cause       string `json:"cause"`
	Count       int    `json:"count"`
	ExamplePath string `json:"example"`
}

// NewSharingDocument describes a plan that has not been applied.
func NewSharingDocument(plan *dedupe.Plan) *SharingDocument {
	return &SharingDocument{
		PredictedBytes: plan.PredictedBytes,
		IsEstimated:    plan.IsEstimated,
		Mode:           plan.Mode,
		Filesystems: mapSlice(plan.Volumes, func(volume dedupe.VolumePlan) SharingFilesystem {
			return SharingFilesystem{Path: volume.Path, Filesystem: newFilesystem(volume.Volume, volume.Sharing), PredictedBytes: volume.PredictedBytes}
		}),
		Links: mapSlice(plan.Links, func(link dedupe.Link) SharingLink {
			return SharingLink{
				Path:            link.Path,
				SourcePath:      link.SourcePath,
				FileCount:       link.FileCount,
				Bytes:           link.Bytes,
				StoredFileCount: link.StoredFileCount,
				StoredBytes:     link.StoredBytes,
			}
		}),
		Refusals:    mapSlice(plan.Refusals, func(refusal dedupe.Refusal) Refusal { return newRefusal(refusal.Path, refusal.Reason) }),
		Suggestions: []Suggestion{},
		Skipped:     []SharingSkip{},
	}
}

// WithAlternatives returns a copy that suggests the alternatives, if they are not nil.
// scopeArgs gives the suggested commands the scope of the current one.
func (d *SharingDocument) WithAlternatives(alternatives *dedupe.Alternatives, scopeArgs []string) *SharingDocument {
	if alternatives == nil {
		return d
	}
	extended := *d
	extended.Suggestions = []Suggestion{
		{
			Command:    FormatCommand("dedupe --mode hardlink", scopeArgs...),
			FreedBytes: &alternatives.HardlinkBytes,
			Effect:     "links identical packages; a write in place then affects every worktree",
		},
		{
			Command:    FormatCommand("dedupe --mode symlink", scopeArgs...),
			FreedBytes: alternatives.SymlinkBytes,
			Effect:     "links whole dependency trees; an install then affects every worktree",
		},
		{
			Command:    "wtjanitor strip WORKTREE...",
			FreedBytes: &alternatives.StripBytes,
			Effect:     "deletes rebuildable directories; the size is for every worktree except the main checkout",
		},
	}
	return &extended
}

// WithResult returns a copy that describes the applied plan.
func (d *SharingDocument) WithResult(result dedupe.Result) *SharingDocument {
	applied := *d
	applied.Outcome = d.WithFreedBytes(result.FreedBytes)
	applied.FileCount = result.FileCount
	applied.Skipped = mapSlice(result.Skipped, func(skip dedupe.Skip) SharingSkip {
		return SharingSkip{Cause: DescribeError(skip.Cause), Count: skip.Count, ExamplePath: skip.ExamplePath}
	})
	return &applied
}

// ListSkipErrors returns one error for each cause of skipped paths in result.
func ListSkipErrors(result dedupe.Result) []error {
	return mapSlice(result.Skipped, func(skip dedupe.Skip) error {
		return fmt.Errorf("skipped %d: %s, such as %s", skip.Count, DescribeError(skip.Cause), skip.ExamplePath)
	})
}

// HasWork reports whether the plan is predicted to change anything.
func (d *SharingDocument) HasWork() bool { return d.PredictedBytes > 0 || len(d.Links) > 0 }

var linkActions = map[dedupe.Mode]string{
	dedupe.Hardlink: "Hard link",
	dedupe.Symlink:  "Replace with a symlink",
	dedupe.Unshare:  "Copy",
}

// PrintPlan implements PlanDocument.
func (d *SharingDocument) PrintPlan(out *term.Stream) {
	for _, filesystem := range d.Filesystems {
		switch {
		case filesystem.lacksReflinks():
			out.PrintParagraph(0, "%s is on %s, which has no reflinks, so nothing is shared there.", formatPath(filesystem.Path), filesystem.Type)
		case filesystem.PredictedBytes > 0:
			out.PrintParagraph(0, "Share %s of identical files by reflink on %s, at %s. Isolation is kept: a write to one copy changes no other.",
				formatEstimate(filesystem.PredictedBytes, d.IsEstimated), filesystem.Type, formatPath(filesystem.Path))
		}
	}
	for _, link := range d.Links {
		out.PrintLine("%s: %s (%s, %s)", linkActions[d.Mode], formatPath(link.Path), FormatCount(link.FileCount, "file"), formatSize(link.Bytes))
		if link.StoredFileCount > 0 {
			out.PrintLine("  stores: %s of its caches, about %s", FormatCount(link.StoredFileCount, "file"), formatSize(link.StoredBytes))
		}
	}
	printRefusals(out, d.Refusals)
	switch {
	case len(d.Suggestions) > 0:
		out.PrintLine("\nWhat would free space instead:")
		printSuggestions(out, d.Suggestions)
	case d.Mode == dedupe.Unshare && d.HasWork():
		out.PrintLine("The private copies will take %s.", formatSize(-d.PredictedBytes))
	case d.Mode == dedupe.Unshare:
		out.PrintLine("There is nothing to unshare.")
	case len(d.Links) > 0:
		out.PrintLine("This would free %s.", formatEstimate(d.PredictedBytes, d.IsEstimated))
	case !d.HasWork() && !slices.ContainsFunc(d.Filesystems, SharingFilesystem.lacksReflinks):
		out.PrintLine("There is nothing to share.")
	}
}

// PrintResult implements ResultDocument.
func (d *SharingDocument) PrintResult(out *term.Stream, isQuiet bool) {
	verb := "Shared"
	if d.Mode == dedupe.Unshare {
		verb = "Unshared"
	}
	if d.FileCount > 0 {
		out.PrintParagraph(0, "%s %s. %s", verb, FormatCount(d.FileCount, "file"), d.formatGain())
	} else if d.PredictedBytes > 0 && len(d.Skipped) == 0 && !isQuiet {
		out.PrintLine("Nothing was shared: a full comparison shows that the candidate files differ.")
	}
}
