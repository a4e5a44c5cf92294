// Package seed creates worktrees and prepares them for use. It copies the ignored
// files that a project lists, and clones dependency trees from another worktree.
// It never overwrites a file. Only RunInstalls and RunPostCheckout run a project's programs.
package seed

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/scan"
)

// Options selects what is seeded, and how.
type Options struct {
	// SkipDependencies excludes dependency trees.
	SkipDependencies bool
	// Mode dedupe.Reflink makes private copies: reflinks if possible, and otherwise plain copies.
	Mode dedupe.Mode
	// AllowLinks must be true to apply a plan that has Links.
	AllowLinks bool
}

// Plan lists what seeding copies into one worktree.
type Plan struct {
	Worktree *scan.WorktreeSnapshot
	Options  Options
	Included Included
	Installs []Install
	// Links lists the directories that would lose their isolation. It is empty in reflink mode.
	Links []dedupe.Link

	// unlinkablePackages are copied even in hardlink mode, because a worktree patches or edits them.
	unlinkablePackages pkgmgr.PackageSet
	// index is the destination's.
	index git.Index
}

// planner holds the state of one NewPlan call.
type planner struct {
	// snapshot is replaced by a larger one whenever another worktree has to be walked.
	snapshot    *scan.Snapshot
	destination *scan.WorktreeSnapshot
	index       git.Index
	mode        dedupe.Mode
	reporter    progress.Reporter
	// failedSourcePaths lists the worktrees from which a copy has already failed.
	failedSourcePaths []string
	records           []record.Record
	hasReadRecords    bool
}

// NewPlan plans the seeding of worktree. It walks only the worktrees that it needs.
func NewPlan(ctx context.Context, worktree *scan.Worktree, options Options, reporter progress.Reporter) (*Plan, error) {
	scope := scan.Scope{Only: listRequiredWorktrees(worktree, options.Mode), SkipHistory: true}
	snapshot, err := scan.Inspect(ctx, worktree.Repo, scope, reporter)
	if err != nil {
		return nil, err
	}
	destination := snapshot.Get(worktree)
	if !destination.IsComplete {
		return nil, errors.Join(&RefusalError{Reason: ReasonUnreadableWorktree, Path: worktree.Path}, errors.Join(destination.Errors...))
	}
	index, err := worktree.ReadIndex(ctx)
	if err != nil {
		return nil, err
	}
	p := &planner{snapshot: snapshot, destination: destination, index: index, mode: options.Mode, reporter: reporter}
	plan := &Plan{Worktree: destination, Options: options, index: index}
	plan.Included, err = p.planIncluded(ctx)
	if err != nil {
		return nil, err
	}
	if !options.SkipDependencies {
		plan.Installs = p.planInstalls(ctx)
	}
	if options.Mode != dedupe.Reflink {
		plan.Links = listLinks(worktree, plan.Installs)
	}
	if options.Mode == dedupe.Hardlink && len(plan.Links) > 0 {
		plan.unlinkablePackages = dedupe.FindUnlinkablePackages(p.snapshot.Worktrees)
	}
	return plan, ctx.Err()
}

// HasWork reports whether Apply would copy anything.
func (p *Plan) HasWork() bool {
	return !p.Included.isEmpty() || slices.ContainsFunc(p.Installs, Install.hasSource)
}

// listRequiredWorktrees returns the worktrees to walk before planning starts.
func listRequiredWorktrees(destination *scan.Worktree, mode dedupe.Mode) []*scan.Worktree {
	if mode == dedupe.Hardlink {
		return destination.Repo.ListPresent() // A package that any worktree patches is not linked.
	}
	if primary := destination.Repo.GetPrimary(); primary != nil {
		return []*scan.Worktree{destination, primary}
	}
	return []*scan.Worktree{destination}
}

func listLinks(destination *scan.Worktree, installs []Install) []dedupe.Link {
	var links []dedupe.Link
	for _, install := range installs {
		for _, tree := range install.Trees {
			path := filepath.Join(destination.Path, tree.RelativePath)
			links = append(links, dedupe.Link{Worktree: destination, Path: path, SourcePath: tree.Root.Path()})
		}
	}
	return links
}

// canCreate reports whether the entry that a source worktree has at relativePath,
// in sourceParent, can be created in the destination. The path must be absent and
// untracked, traverse no symlink, and require no tracked directory that the
// destination's branch or sparse cone lacks.
func (p *planner) canCreate(relativePath string, sourceParent *disk.Dir) bool {
	deepestDir, remainder := p.destination.Tree.FindDeepestDir(relativePath)
	for missingDir := filepath.Dir(remainder); missingDir != "."; missingDir = filepath.Dir(missingDir) {
		if scan.IsTracked(&sourceParent.Entry) {
			return false
		}
		remainder = missingDir
		sourceParent = sourceParent.Parent
	}
	return remainder != "" && !deepestDir.Contains(remainder) && deepestDir.WasEntered() && p.index.FindPathWithin(relativePath) == ""
}
