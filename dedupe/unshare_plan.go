package dedupe

import (
	"context"
	"strings"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// NewUnsharePlan plans private copies of the files that worktrees share by hard link or symlink.
// snapshots must cover their repositories in full. It returns an *InsufficientSpaceError if the copies do not fit.
func NewUnsharePlan(ctx context.Context, snapshots []*scan.Snapshot, worktrees []*scan.Worktree) (*Plan, error) {
	plan := &Plan{Mode: Unshare}
	snapshotByRepo := map[*scan.Repository]*scan.Snapshot{}
	for _, snapshot := range snapshots {
		snapshotByRepo[snapshot.Repo] = snapshot
	}
	var walked []*scan.WorktreeSnapshot
	for _, worktree := range worktrees {
		if w := snapshotByRepo[worktree.Repo].Get(worktree); w != nil {
			walked = append(walked, w)
		} else {
			plan.addRefusal(worktree.Path, &RefusalError{Kind: WorktreeUnreadable})
		}
	}
	requiredBytesByPool := map[uint64]int64{}
	remainingLinkCounts := map[disk.ID]int{}
	for _, w := range plan.selectIdle(inuse.Observe(ctx, inuse.Explicit), walked) {
		files, links := findHardlinkedFiles(snapshotByRepo[w.Repo], w, remainingLinkCounts)
		trees := plan.findSymlinkedTrees(ctx, snapshotByRepo[w.Repo], w)
		for _, tree := range trees {
			links = append(links, tree.summarize(w))
		}
		if len(links) == 0 {
			continue
		}
		volume := w.Rest.Volume
		for _, link := range links {
			requiredBytesByPool[volume.PoolID] += link.Bytes
			plan.PredictedBytes -= link.Bytes
		}
		if requiredBytes := requiredBytesByPool[volume.PoolID]; requiredBytes > volume.FreeBytes {
			return nil, &InsufficientSpaceError{WorktreePath: w.Path, RequiredBytes: requiredBytes, FreeBytes: volume.FreeBytes}
		}
		plan.Links = append(plan.Links, links...)
		plan.unshareSteps = append(plan.unshareSteps, unshareStep{worktree: w, files: files, trees: trees})
	}
	return plan, ctx.Err()
}

// countLinks returns how many links each multiply linked inode has within worktrees.
func countLinks(worktrees ...*scan.WorktreeSnapshot) map[disk.ID]int {
	counts := map[disk.ID]int{}
	for _, w := range worktrees {
		if w.Tree == nil {
			continue
		}
		for file := range w.Tree.AllFiles() {
			if file.LinkCount > 1 {
				counts[file.ID()]++
			}
		}
	}
	return counts
}

// findHardlinkedFiles returns the files of w that have links outside it, except links into a package store, and one
// Link per part. It updates remainingLinkCounts, each inode's number of links that the plan has not yet replaced.
func findHardlinkedFiles(snapshot *scan.Snapshot, w *scan.WorktreeSnapshot, remainingLinkCounts map[disk.ID]int) ([]disk.File, []Link) {
	var files []disk.File
	var links []Link
	worktreeLinkCounts := countLinks(w)
	repoLinkCounts := countLinks(snapshot.Worktrees...)
	for _, part := range w.ListParts() {
		link := Link{Worktree: w.Worktree, Path: part.Root.Path()}
		usesStore := part.Artifact != nil && part.Artifact.Kind.Ecosystem.UsesStore(part.Root, w.Tree)
		for dir := range part.Dirs() {
			for file := range dir.Files() {
				id := file.ID()
				linkCount := int(file.LinkCount)
				isPrivate := linkCount == 1 || worktreeLinkCounts[id] == linkCount
				if !file.IsReadable() || isPrivate || usesStore && repoLinkCounts[id] < linkCount {
					continue
				}
				if remainingLinkCounts[id] == 0 {
					remainingLinkCounts[id] = linkCount
				}
				if remainingLinkCounts[id] == 1 {
					continue // replacing the other links makes this one private
				}
				remainingLinkCounts[id]--
				files = append(files, file)
				link.FileCount++
				if !part.Volume.Sharing.SupportsReflinks() {
					link.Bytes += file.GetAllocatedBytes()
				}
			}
		}
		if link.FileCount > 0 {
			links = append(links, link)
		}
	}
	return files, links
}

// findSymlinkedTrees returns the untracked symlinks of w that stand for an artifact outside it.
// It adds a refusal for each one whose target cannot be copied.
func (p *Plan) findSymlinkedTrees(ctx context.Context, snapshot *scan.Snapshot, w *scan.WorktreeSnapshot) []symlinkedTree {
	settings, err := w.Repo.ReadClaudeSettings().GetWorktreeSettings()
	if err != nil {
		p.addRefusal(w.Path, &RefusalError{Kind: SettingsUnreadable, Cause: err})
	}
	table := artifact.NewTable(w.Repo.Settings.Artifacts)
	var trees []symlinkedTree
	for file := range w.Tree.AllFiles() {
		if !file.IsSymlink() || scan.IsTracked(file.Entry) {
			continue
		}
		targetPath := disk.ResolvePath(file.Path())
		targetWorktree := w.Repo.FindWorktreeContaining(targetPath)
		var isShared bool
		var kind *artifact.Kind
		if w.FindArtifactContaining(file.Dir) != nil {
			// A single package may be linked manually to another worktree's dependency tree.
			isShared = isInArtifact(snapshot.Get(targetWorktree), targetPath)
		} else {
			kind = table.FindKind(w.Tree, file.Dir, file.Name())
			isShared = kind != nil || artifact.IsDependencyName(file.Name()) || containsPath(settings.SymlinkDirectories, file.Rel(w.Tree))
		}
		if !isShared || targetWorktree == w.Worktree {
			continue
		}
		target, err := disk.WalkTree(ctx, targetPath)
		switch {
		case err != nil:
			p.addRefusal(file.Path(), err)
		case pkgmgr.EmbedsOwnPath(target), kind != nil && kind.Class != artifact.Dependencies && !kind.IsCustom:
			p.addRefusal(file.Path(), &RefusalError{Kind: NotRelocatable})
		default:
			trees = append(trees, symlinkedTree{symlink: file, target: target})
		}
	}
	return trees
}

// isInArtifact reports whether the directory at path is within an artifact of w, which may be nil.
func isInArtifact(w *scan.WorktreeSnapshot, path string) bool {
	if w == nil || w.Tree == nil {
		return false
	}
	return w.FindArtifactContaining(w.Tree.DirAtPath(strings.TrimPrefix(path, w.Path))) != nil
}

// summarize counts the files of the target, and the space that a copy in w would allocate.
func (t symlinkedTree) summarize(w *scan.WorktreeSnapshot) Link {
	link := Link{Worktree: w.Worktree, Path: t.symlink.Path(), SourcePath: t.target.Path()}
	canReflink := w.Rest.Volume.Sharing.SupportsReflinks() && t.target.Dev == w.Tree.Dev
	for dir := range t.target.AllDirs() {
		link.FileCount += dir.FileCount()
		link.Bytes += dir.GetAllocatedBytes()
		if canReflink {
			continue
		}
		for file := range dir.Files() {
			link.Bytes += file.GetAllocatedBytes()
		}
	}
	return link
}
