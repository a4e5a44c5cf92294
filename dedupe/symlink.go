package dedupe

import (
	"cmp"
	"context"
	"path"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// symlinkCandidate is a pair of trees whose source may be nil.
type symlinkCandidate struct {
	treePair
	blocker error
	// isExcluded reports that worktree.symlinkDirectories is set and does not list the destination.
	isExcluded bool
}

func (p *Plan) planSymlinks(ctx context.Context, snapshots []*scan.Snapshot, source *scan.Worktree, reporter progress.Reporter) error {
	measured, err := usage.Measure(ctx, scan.ListAllParts(snapshots), usage.BlocksOnly, reporter)
	if err != nil {
		return err
	}
	return p.addSymlinkSteps(ctx, snapshots, source, measured, hasEqualContent)
}

// addSymlinkSteps plans to replace each tree that equals its source according to isEqual.
func (p *Plan) addSymlinkSteps(
	ctx context.Context, snapshots []*scan.Snapshot, source *scan.Worktree, measured *usage.Usage, isEqual fileComparer,
) error {
	activity := inuse.Observe(ctx, inuse.Explicit)
	var candidates []symlinkCandidate
	for _, snapshot := range snapshots {
		found, err := p.findSymlinkCandidates(ctx, activity, snapshot, source, isEqual)
		if err != nil {
			return err
		}
		candidates = append(candidates, found...)
	}
	var replacements []symlinkReplacement
	var replaced scan.Parts
	for _, candidate := range candidates {
		if candidate.isExcluded {
			continue
		}
		tree := candidate.destination
		stored := backup.NewPlan(tree.Worktree, backup.Options{Mode: backup.StoreCaches, Artifacts: []*scan.Artifact{tree}})
		if blocker := cmp.Or(candidate.findBlocker(candidates), stored.FindBlocker()); blocker != nil {
			p.addRefusal(tree.Root.Path(), blocker)
			continue
		}
		link := Link{
			Worktree:   tree.Worktree.Worktree,
			Path:       tree.Root.Path(),
			SourcePath: candidate.source.Root.Path(),
			Bytes:      measured.GetExclusiveBytes(&tree.Part),
		}
		for dir := range tree.Dirs() {
			link.FileCount += dir.FileCount()
		}
		p.Links = append(p.Links, link)
		replacements = append(replacements, symlinkReplacement{treePair: candidate.treePair, fileCount: link.FileCount, backup: stored})
		replaced = append(replaced, &tree.Part)
	}
	p.symlinkSteps = splitIntoSymlinkSteps(replacements)
	p.PredictedBytes = measured.NewDeletion().Add(replaced...)
	p.IsEstimated = measured.IsEstimated
	return p.subtractStoredBytes(ctx, replacements)
}

// subtractStoredBytes requires that replacements is parallel to p.Links.
func (p *Plan) subtractStoredBytes(ctx context.Context, replacements []symlinkReplacement) error {
	var backups []*backup.Plan
	for _, replacement := range replacements {
		backups = append(backups, replacement.backup)
	}
	estimates, err := backup.EstimateStoredBytes(ctx, backups, store.Thorough)
	for i, estimate := range estimates {
		p.Links[i].StoredFileCount = backups[i].Artifacts[0].StoredFileCount
		p.Links[i].StoredBytes = estimate.TotalBytes
		p.PredictedBytes -= estimate.TotalBytes
	}
	return err
}

// findSymlinkCandidates uses the main checkout unless source is a worktree of the snapshot's repository.
func (p *Plan) findSymlinkCandidates(
	ctx context.Context, activity *inuse.Snapshot, snapshot *scan.Snapshot, source *scan.Worktree, isEqual fileComparer,
) ([]symlinkCandidate, error) {
	repo := snapshot.Repo
	if source == nil || source.Repo != repo {
		source = repo.GetMain()
	}
	sourceSnapshot := snapshot.Get(source)
	if sourceSnapshot == nil || !sourceSnapshot.IsComplete {
		p.addRefusal(repo.Path, &RefusalError{Kind: NoSourceWorktree})
		return nil, nil
	}
	settings, err := repo.ReadClaudeSettings().GetWorktreeSettings()
	if err != nil {
		return nil, err
	}
	// The main checkout outlives its worktrees, so it must never depend on one.
	destinations := slices.DeleteFunc(slices.Clone(snapshot.Worktrees), func(w *scan.WorktreeSnapshot) bool {
		return w == sourceSnapshot || w.IsMain
	})
	var candidates []symlinkCandidate
	for _, w := range p.selectIdle(activity, destinations) {
		for _, tree := range w.Artifacts {
			if tree.IsStub {
				continue
			}
			sourceTree := sourceSnapshot.FindArtifactAt(tree.RelativePath)
			if sourceTree != nil && sourceTree.IsStub {
				sourceTree = nil
			}
			candidates = append(candidates, symlinkCandidate{
				source:      sourceTree,
				destination: tree,
				blocker:     findReplacementBlocker(ctx, snapshot, tree, sourceTree, isEqual),
				isExcluded:  len(settings.SymlinkDirectories) > 0 && !containsPath(settings.SymlinkDirectories, tree.RelativePath),
			})
		}
	}
	return candidates, nil
}

// containsPath reports whether one of the configured paths, once cleaned, is relativePath.
func containsPath(configured []string, relativePath string) bool {
	return slices.ContainsFunc(configured, func(dir string) bool { return path.Clean(dir) == relativePath })
}

// findBlocker returns the candidate's own blocker, or else that an enclosing tree has one. Imports in a
// linked tree resolve upwards through the source's trees, so those must be linkable too.
func (c symlinkCandidate) findBlocker(candidates []symlinkCandidate) error {
	if c.blocker != nil {
		return c.blocker
	}
	for _, other := range candidates {
		outer := other.destination
		if other.blocker != nil && outer.Kind == c.destination.Kind && c.destination.Root.IsWithin(outer.Root.Parent) {
			return &RefusalError{Kind: OuterTreeRefused, RelativePath: outer.RelativePath}
		}
	}
	return nil
}
