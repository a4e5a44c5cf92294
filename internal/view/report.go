package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"wtjanitor/internal/agent"
	"wtjanitor/report"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep"

	"github.com/sourcegraph/conc/iter"
)

// SortKey orders the linked worktrees of a report. The main checkout is always first.
type SortKey string

// The values of SortKey.
const (
	SortBySize  SortKey = "size"
	SortByFrees SortKey = "frees"
	SortByIdle  SortKey = "idle"
	SortByName  SortKey = "name"
)

var worktreeComparators = map[SortKey]func(a, b worktreeEntry) int{
	SortBySize:  func(a, b worktreeEntry) int { return cmp.Compare(b.AllocatedBytes, a.AllocatedBytes) },
	SortByFrees: func(a, b worktreeEntry) int { return cmp.Compare(b.ExclusiveBytes, a.ExclusiveBytes) },
	SortByIdle:  func(a, b worktreeEntry) int { return a.getLastActive().Compare(b.getLastActive()) },
	SortByName:  func(a, b worktreeEntry) int { return cmp.Compare(a.Name, b.Name) },
}

// ListSortKeys returns every SortKey, in alphabetical order.
func ListSortKeys() []SortKey { return slices.Sorted(maps.Keys(worktreeComparators)) }

// ReportOptions selects how a report is presented.
type ReportOptions struct {
	SortKey SortKey
	// RowLimit is the number of worktrees that the text lists for each repository. Zero lists all.
	RowLimit int
	// ScopeArgs is appended to each suggested command.
	ScopeArgs []string
	// ListsLargestFirst orders the repositories in the text by size. JSON keeps the order of the search.
	ListsLargestFirst bool
}

// ReportDocument is the output of report.
type ReportDocument struct {
	Header
	Repositories   []repositoryEntry `json:"repositories"`
	Totals         totalsEntry       `json:"totals"`
	PackableBytes  int64             `json:"packable_bytes"`
	UnownedOrphans []orphanEntry     `json:"orphans"`
	Suggestions    []Suggestion      `json:"offers"`
	options        ReportOptions
}

type repositoryEntry struct {
	Path         string     `json:"path"`
	Name         string     `json:"name"`
	Filesystem   Filesystem `json:"filesystem"`
	IsEstimated  bool       `json:"estimated"`
	IsIncomplete bool       `json:"incomplete"`
	// IsSharingUnknown means that on-disk and exclusive bytes are upper bounds.
	IsSharingUnknown bool                `json:"sharing_unknown"`
	Threshold        thresholdEntry      `json:"period"`
	Totals           totalsEntry         `json:"totals"`
	GitDir           gitDirEntry         `json:"git_dir"`
	ArtifactKinds    []artifactKindEntry `json:"artifact_kinds"`
	Worktrees        []worktreeEntry     `json:"worktrees"`
	Orphans          []orphanEntry       `json:"orphans"`
}

type totalsEntry struct {
	AllocatedBytes int64 `json:"allocated_bytes"`
	OnDiskBytes    int64 `json:"on_disk_bytes"`
	DuplicateBytes int64 `json:"duplicate_bytes"`
	SweepableBytes int64 `json:"sweepable_bytes"`
}

type gitDirEntry struct {
	Path                  string `json:"path"`
	AllocatedBytes        int64  `json:"allocated_bytes"`
	RecordCount           int    `json:"restore_records"`
	RecordBytes           int64  `json:"restore_record_bytes"`
	PendingOperationCount int    `json:"pending_operations"`
	StoreBytes            int64  `json:"store_bytes"`
}

type artifactKindEntry struct {
	Kind      string `json:"kind"`
	CopyCount int    `json:"copies"`
	usageEntry
}

type orphanEntry struct {
	Path           string       `json:"path"`
	Origin         agent.Origin `json:"origin"`
	AllocatedBytes int64        `json:"allocated_bytes"`
}

func newOrphanEntry(orphan scan.Orphan) orphanEntry { return orphanEntry(orphan) }

// NewReportDocument converts a report for output.
func NewReportDocument(result *report.Report, options ReportOptions) *ReportDocument {
	document := &ReportDocument{
		Repositories: mapSlice(result.Repositories, func(repo report.Repository) repositoryEntry {
			return newRepositoryEntry(repo, result.Usage, options.SortKey)
		}),
		PackableBytes:  max(0, result.Packing.PredictedBytes),
		UnownedOrphans: mapSlice(result.UnownedOrphans, newOrphanEntry),
		Suggestions:    newReportSuggestions(result, options.ScopeArgs),
		options:        options,
	}
	// Repositories can share blocks, so their sizes are not summed.
	var parts scan.Parts
	var sweepableBytes int64
	for _, repo := range result.Repositories {
		parts = append(parts, repo.Evaluation.Snapshot.ListParts()...)
		sweepableBytes += repo.SweepableBytes
	}
	document.Totals = newTotalsEntry(result.Usage, parts, sweepableBytes)
	return document
}

func newTotalsEntry(measured *usage.Usage, parts scan.Parts, sweepableBytes int64) totalsEntry {
	return totalsEntry{
		AllocatedBytes: measured.GetAllocatedBytes(parts...),
		OnDiskBytes:    measured.GetOnDiskBytes(parts...),
		DuplicateBytes: measured.GetDuplicateBytes(parts...),
		SweepableBytes: sweepableBytes,
	}
}

func newRepositoryEntry(repo report.Repository, measured *usage.Usage, sortKey SortKey) repositoryEntry {
	snapshot := repo.Evaluation.Snapshot
	parts := snapshot.ListParts()
	worktrees := iter.Map(repo.Evaluation.Worktrees, func(evaluation **sweep.Evaluation) worktreeEntry {
		return newWorktreeEntry(snapshot, *evaluation, measured).withPacked(repo.Packs)
	})
	linkedWorktrees := worktrees
	if snapshot.Repo.GetMain() != nil {
		linkedWorktrees = worktrees[1:]
	}
	slices.SortStableFunc(linkedWorktrees, worktreeComparators[sortKey])

	return repositoryEntry{
		Path:             snapshot.Repo.Path,
		Name:             snapshot.Repo.GetName(),
		Filesystem:       newFilesystem(parts[0].Volume, parts[0].Volume.Sharing),
		IsEstimated:      measured.IsEstimated,
		IsIncomplete:     len(repo.Errors) > 0,
		IsSharingUnknown: measured.IsSharingUnknown,
		Threshold:        newThresholdEntry(repo.Evaluation.Threshold),
		Totals:           newTotalsEntry(measured, parts, repo.SweepableBytes),
		GitDir: gitDirEntry{
			Path:                  snapshot.Repo.Git.GitDir,
			AllocatedBytes:        measured.GetAllocatedBytes(snapshot.GitPart),
			RecordCount:           repo.RecordCount,
			RecordBytes:           repo.RecordBytes,
			PendingOperationCount: repo.PendingOperationCount,
			StoreBytes:            repo.StoreBytes,
		},
		ArtifactKinds: newArtifactKindEntries(parts, measured),
		Worktrees:     worktrees,
		Orphans:       mapSlice(repo.Orphans, newOrphanEntry),
	}
}

// newArtifactKindEntries sums the artifacts among parts by kind, largest first.
func newArtifactKindEntries(parts scan.Parts, measured *usage.Usage) []artifactKindEntry {
	partsByKind := map[string]scan.Parts{}
	for _, part := range parts {
		if part.Artifact != nil && !part.Artifact.IsStub {
			kind := part.Artifact.Kind.Name
			partsByKind[kind] = append(partsByKind[kind], part)
		}
	}
	entries := mapSlice(slices.Sorted(maps.Keys(partsByKind)), func(kind string) artifactKindEntry {
		copies := partsByKind[kind]
		return artifactKindEntry{Kind: kind, CopyCount: len(copies), usageEntry: newUsageEntry(measured, copies)}
	})
	slices.SortStableFunc(entries, func(a, b artifactKindEntry) int { return cmp.Compare(b.AllocatedBytes, a.AllocatedBytes) })
	return entries
}

// DescribeUnknownThreshold words the warning for a repository whose idle threshold could not be read.
func DescribeUnknownThreshold(evaluation *sweep.RepositoryEvaluation) string {
	return fmt.Sprintf("nothing in %s will be swept: %s", formatPath(evaluation.Snapshot.Repo.Path), DescribeError(evaluation.Threshold.Err))
}

// NewComparisonError returns nil unless the measurement could not read some files.
func NewComparisonError(measured *usage.Usage) error {
	if measured.UnreadableCount == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be compared: %w", FormatCount(measured.UnreadableCount, "file"), measured.FirstErr)
}
