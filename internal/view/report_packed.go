package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/pack"
	"wtjanitor/scan"
)

// maxSuggestedPackCount bounds the length of the suggested command.
const maxSuggestedPackCount = 8

// withPacked returns a copy that also lists the worktree's packed artifacts. One that
// a newer install or build has replaced is not packed.
func (w worktreeEntry) withPacked(packs *record.Packs) worktreeEntry {
	w.Artifacts = slices.Clone(w.Artifacts)
	for _, packRecord := range packs.Find(w.Path) {
		for _, stored := range packRecord.Artifacts {
			path := string(stored.Path)
			index := slices.IndexFunc(w.Artifacts, func(entry artifactEntry) bool { return entry.Path == path })
			switch {
			case index < 0:
				w.Artifacts = append(w.Artifacts, artifactEntry{Path: path, Kind: stored.Kind, IsPacked: true, UnpackedBytes: stored.AllocatedBytes})
			case w.Artifacts[index].IsPacked:
				w.Artifacts[index].UnpackedBytes = stored.AllocatedBytes
			}
		}
	}
	return w
}

func (w worktreeEntry) hasPackedArtifact() bool {
	return slices.ContainsFunc(w.Artifacts, func(artifact artifactEntry) bool { return artifact.IsPacked })
}

// describeStore returns a sentence on the size of the store and what is packed in it.
func (r repositoryEntry) describeStore() string {
	var packedCount int
	var unpackedBytes int64
	for _, worktree := range r.Worktrees {
		if worktree.hasPackedArtifact() {
			packedCount++
		}
		for _, artifact := range worktree.Artifacts {
			unpackedBytes += artifact.UnpackedBytes
		}
	}
	description := "The store takes " + formatSize(r.GitDir.StoreBytes)
	if packedCount > 0 {
		description += fmt.Sprintf(", and holds %s of artifacts from %s", formatSize(unpackedBytes), FormatCount(packedCount, "packed worktree"))
	}
	return description + "."
}

// newPackSuggestion names the first worktrees of plan, whose predictions hold without the others.
func newPackSuggestion(plan *pack.Plan) Suggestion {
	steps := plan.Steps[:min(len(plan.Steps), maxSuggestedPackCount)]
	var freedBytes int64
	for _, step := range steps {
		freedBytes += step.PredictedBytes
	}
	effect := "moves artifacts into the compressed store; unpack restores them exactly"
	if len(steps) < len(plan.Steps) {
		effect += fmt.Sprintf(". These are the longest idle; packing all %d would free %s", len(plan.Steps), formatEstimate(plan.PredictedBytes, true))
	}
	return Suggestion{
		Command:     formatPackCommand(mapSlice(steps, func(step pack.Step) *scan.Worktree { return step.Worktree.Worktree })),
		FreedBytes:  &freedBytes,
		IsEstimated: true,
		Effect:      effect,
	}
}

// formatPackCommand uses a worktree's name if that selects it from the working directory,
// and otherwise its path.
func formatPackCommand(worktrees []*scan.Worktree) string {
	workingDir := disk.ResolvePath(".")
	return shortenCommand(FormatCommand("pack", mapSlice(worktrees, func(worktree *scan.Worktree) string {
		name := filepath.Base(worktree.Path)
		current := worktree.Repo.FindWorktreeContaining(workingDir)
		isUnambiguous := slices.Equal(worktree.Repo.FindByName(name), []*scan.Worktree{worktree}) && !disk.Exists(name)
		if current != nil && current.Path == workingDir && isUnambiguous && !strings.HasPrefix(name, "-") {
			return name
		}
		return worktree.Path
	})...))
}
