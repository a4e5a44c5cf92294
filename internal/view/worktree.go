package view

import (
	"fmt"
	"time"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/artifact"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep"
)

// worktreeEntry is one worktree in the output of report and explain.
type worktreeEntry struct {
	Path         string       `json:"path"`
	Name         string       `json:"name"`
	Branch       string       `json:"branch"`
	Head         string       `json:"head"`
	IsMain       bool         `json:"main"`
	Origin       agent.Origin `json:"origin"`
	IsMissing    bool         `json:"missing"`
	IsIncomplete bool         `json:"incomplete"`
	// LastActive is nil for a worktree that could not be read.
	LastActive *time.Time `json:"last_active"`
	usageEntry
	Artifacts            []artifactEntry           `json:"artifacts"`
	ChangedCount         int                       `json:"changed"`
	UntrackedCount       int                       `json:"untracked"`
	UnpushedCount        int                       `json:"unpushed"`
	ExternalDependencies []externalDependencyEntry `json:"borrows"`
	IsMerged             bool                      `json:"merged"`
	IsRemovable          bool                      `json:"removable"`
	KeepReasons          []reasonEntry             `json:"keep_reasons"`
}

// usageEntry is the disk usage of a set of parts.
type usageEntry struct {
	AllocatedBytes int64 `json:"allocated_bytes"`
	OnDiskBytes    int64 `json:"on_disk_bytes"`
	ExclusiveBytes int64 `json:"exclusive_bytes"`
	DuplicateBytes int64 `json:"duplicate_bytes"`
}

func newUsageEntry(measured *usage.Usage, parts scan.Parts) usageEntry {
	return usageEntry{
		AllocatedBytes: measured.GetAllocatedBytes(parts...),
		OnDiskBytes:    measured.GetOnDiskBytes(parts...),
		ExclusiveBytes: measured.GetExclusiveBytes(parts...),
		DuplicateBytes: measured.GetDuplicateBytes(parts...),
	}
}

type artifactEntry struct {
	Path           string `json:"path"`
	Kind           string `json:"kind"`
	AllocatedBytes int64  `json:"allocated_bytes"`
	ExclusiveBytes int64  `json:"exclusive_bytes"`
	DuplicateBytes int64  `json:"duplicate_bytes"`
	IsPacked       bool   `json:"packed"`
	// UnpackedBytes is the size that a packed artifact had. The other sizes are those of its stub.
	UnpackedBytes int64 `json:"unpacked_bytes"`
	isBuildOutput bool
}

// dependencyMechanism is how a worktree reaches a dependency tree outside it.
type dependencyMechanism string

const (
	bySymlink        dependencyMechanism = "symlink"
	byNodeResolution dependencyMechanism = "node-resolution"
)

// externalDependencyEntry is a dependency tree of another checkout that a worktree uses.
type externalDependencyEntry struct {
	Mechanism dependencyMechanism `json:"through"`
	Path      string              `json:"from"`
}

func newWorktreeEntry(snapshot *scan.Snapshot, evaluation *sweep.Evaluation, measured *usage.Usage) worktreeEntry {
	worktree := evaluation.Worktree
	entry := worktreeEntry{
		Path:                 worktree.Path,
		Name:                 worktree.GetLabel(),
		Branch:               worktree.Branch,
		Head:                 worktree.Head,
		IsMain:               worktree.IsMain,
		Origin:               worktree.Origin,
		IsMissing:            worktree.IsMissing(),
		IsIncomplete:         len(evaluation.Errors) > 0,
		Artifacts:            []artifactEntry{},
		UnpushedCount:        evaluation.History.UnpushedCount,
		ExternalDependencies: []externalDependencyEntry{},
		IsMerged:             evaluation.History.IsMerged,
		IsRemovable:          evaluation.IsRemovable(),
		KeepReasons:          newKeepReasonEntries(evaluation),
	}
	if evaluation.Snapshot == nil {
		return entry
	}
	return entry.withFiles(snapshot, evaluation.Snapshot, measured)
}

// withFiles returns a copy with the fields that depend on the walk.
func (w worktreeEntry) withFiles(snapshot *scan.Snapshot, walked *scan.WorktreeSnapshot, measured *usage.Usage) worktreeEntry {
	w.LastActive = toTimestamp(walked.LastActive)
	w.usageEntry = newUsageEntry(measured, walked.ListParts())
	w.Artifacts = mapSlice(walked.Artifacts, func(found *scan.Artifact) artifactEntry { return newArtifactEntry(found, measured) })
	w.ChangedCount = len(walked.ChangedPaths)
	w.UntrackedCount = len(walked.UntrackedPaths)
	w.ExternalDependencies = listExternalDependencies(snapshot, walked)
	return w
}

func newArtifactEntry(found *scan.Artifact, measured *usage.Usage) artifactEntry {
	return artifactEntry{
		Path:           found.RelativePath,
		Kind:           found.Kind.Name,
		AllocatedBytes: measured.GetAllocatedBytes(&found.Part),
		ExclusiveBytes: measured.GetExclusiveBytes(&found.Part),
		DuplicateBytes: measured.GetDuplicateBytes(&found.Part),
		IsPacked:       found.IsStub,
		isBuildOutput:  found.Kind.Class == artifact.Build,
	}
}

func listExternalDependencies(snapshot *scan.Snapshot, worktree *scan.WorktreeSnapshot) []externalDependencyEntry {
	entries := []externalDependencyEntry{}
	for _, reference := range snapshot.ListReferencesFrom(worktree.Worktree) {
		if reference.IsDependencyTree {
			entries = append(entries, externalDependencyEntry{Mechanism: bySymlink, Path: reference.TargetPath})
		}
	}
	modules := worktree.FindArtifactAt(pkgmgr.NodeModules)
	if modules != nil && modules.IsStub || pkgmgr.Node.IsInstalledIn(worktree.Tree) {
		return entries
	}
	if modulesPath := worktree.FindEnclosingModules(); modulesPath != "" {
		entries = append(entries, externalDependencyEntry{Mechanism: byNodeResolution, Path: modulesPath})
	}
	return entries
}

// getLastActive returns the zero time for a worktree that could not be read.
func (w worktreeEntry) getLastActive() time.Time {
	if w.LastActive == nil {
		return time.Time{}
	}
	return *w.LastActive
}

// describeRisk words the isolation that the named worktrees lose by using the dependency tree.
func (e externalDependencyEntry) describeRisk(worktreeNames []string) string {
	if e.Mechanism == bySymlink {
		return fmt.Sprintf("%s is used through a symlink by %s. An install, an edit or an rm -rf in any of them changes it for all. "+
			"To undo: wtjanitor unshare WORKTREE", formatPath(e.Path), FormatList(worktreeNames))
	}
	return fmt.Sprintf("there is no node_modules in %s, so Node takes packages from %s, workspace packages included: "+
		"tests there can run the wrong source. To fix: wtjanitor seed WORKTREE", FormatList(worktreeNames), formatPath(e.Path))
}
