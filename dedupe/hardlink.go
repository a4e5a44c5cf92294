package dedupe

import (
	"context"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"

	"github.com/sourcegraph/conc/iter"
)

// treePair is a dependency tree and the tree that it links to.
type treePair struct {
	source      *scan.Artifact
	destination *scan.Artifact
}

// treeMatch has the identical packages of one pair of trees.
type treeMatch struct {
	treePair
	packages []packageMatch
	// fileCount is the number of files to replace.
	fileCount int
}

func listAllWorktrees(snapshots []*scan.Snapshot) []*scan.WorktreeSnapshot {
	var worktrees []*scan.WorktreeSnapshot
	for _, snapshot := range snapshots {
		worktrees = append(worktrees, snapshot.Worktrees...)
	}
	return worktrees
}

// groupLinkablePackages returns the groups of packages that may be identical, and
// adds a refusal for each worktree that it omits.
func (p *Plan) groupLinkablePackages(activity *inuse.Snapshot, worktrees []*scan.WorktreeSnapshot) [][]installedPackage {
	excluded := FindUnlinkablePackages(worktrees)
	var packages []installedPackage
	for _, w := range p.selectIdle(activity, worktrees) {
		info, err := disk.Lstat(w.Path)
		if err != nil {
			p.addRefusal(w.Path, err)
			continue
		}
		for _, tree := range listDependencyTrees(w) {
			for _, dir := range tree.Kind.Ecosystem.ListLinkablePackages(tree.Root, excluded) {
				packages = append(packages, newInstalledPackage(tree, dir, info))
			}
		}
	}
	return groupBy(packages, func(pkg installedPackage) packageKey { return pkg.key })
}

func (p *Plan) planHardlinks(ctx context.Context, snapshots []*scan.Snapshot) {
	groups := p.groupLinkablePackages(inuse.Observe(ctx, inuse.Explicit), listAllWorktrees(snapshots))
	mapper := iter.Mapper[[]installedPackage, []packageMatch]{MaxGoroutines: disk.WorkerCount()}
	matchesByGroup := mapper.Map(groups, func(group *[]installedPackage) []packageMatch { return matchPackages(ctx, *group) })
	matches := slices.Concat(matchesByGroup...)
	skipExternallyLinked(matches)
	var trees []treeMatch
	for _, packages := range groupBy(matches, packageMatch.getTreePair) {
		link := summarizeMatches(packages)
		if link.FileCount == 0 {
			continue
		}
		p.Links = append(p.Links, link)
		p.PredictedBytes += link.Bytes
		trees = append(trees, treeMatch{treePair: packages[0].getTreePair(), packages: packages, fileCount: link.FileCount})
	}
	p.hardlinkSteps = splitIntoHardlinkSteps(trees)
}

func (m packageMatch) getTreePair() treePair {
	return treePair{source: m.source.tree, destination: m.destination.tree}
}

// skipExternallyLinked skips each file that has links which the matches do not replace,
// such as one in a package store. Replacing it would free nothing.
func skipExternallyLinked(matches []packageMatch) {
	replacedLinkCounts := map[disk.ID]int{}
	for _, match := range matches {
		for i, file := range match.destination.listFiles() {
			if file.LinkCount > 1 && !match.isSkipped[i] {
				replacedLinkCounts[file.ID()]++
			}
		}
	}
	for _, match := range matches {
		for i, file := range match.destination.listFiles() {
			if file.LinkCount > 1 && replacedLinkCounts[file.ID()] < int(file.LinkCount) {
				match.isSkipped[i] = true
			}
		}
	}
}

// summarizeMatches requires that matches have the same pair of trees.
func summarizeMatches(matches []packageMatch) Link {
	trees := matches[0].getTreePair()
	link := Link{Worktree: trees.destination.Worktree.Worktree, Path: trees.destination.Root.Path(), SourcePath: trees.source.Root.Path()}
	for _, match := range matches {
		for i, file := range match.destination.listFiles() {
			if !match.isSkipped[i] {
				link.FileCount++
				link.Bytes += match.freedBytes[i] / int64(file.LinkCount)
			}
		}
	}
	return link
}
