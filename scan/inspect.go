package scan

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
)

// Scope limits what Inspect reads. The zero value selects everything.
type Scope struct {
	// Only, if not nil, limits the walk to these worktrees and orphans. Cross-references from
	// the others are then absent.
	Only []*Worktree
	// Targets, if not nil and Only is nil, lets Inspect list only the directories and the
	// cross-references of the other worktrees. Those then have no WorktreeSnapshot.
	Targets []*Worktree
	// FindsDuplicates says that the files of Targets will be compared with those of the other worktrees.
	FindsDuplicates bool
	// SkipHistory omits the pushed and merged state.
	SkipHistory bool
}

// GetConcurrency returns how many worktrees to process at once. It exceeds the core
// count because each worktree spends some time waiting for git.
func GetConcurrency() int { return min(disk.CoreCount+2, disk.WorkerCount()) }

// Inspect walks the present worktrees, the orphans and the git directory of repo once. Read
// failures are recorded in the snapshot; the only error returned is that of ctx.
func Inspect(ctx context.Context, repo *Repository, scope Scope, reporter progress.Reporter) (*Snapshot, error) {
	snapshot := &Snapshot{Repo: repo}
	var historyReader conc.WaitGroup
	if !scope.SkipHistory {
		historyReader.Go(func() { snapshot.histories, snapshot.historyErr = readHistories(ctx, repo) })
	}
	worktrees := scope.Only
	if worktrees == nil {
		worktrees = slices.Concat(repo.Worktrees, repo.ListOrphans())
		if scope.Targets != nil {
			worktrees = slices.Concat(scope.selectTargets(repo), repo.ListOrphans())
		}
	}
	gitPart, inspected := inspectWorktrees(ctx, repo, nil, snapshot.selectUnwalked(worktrees), reporter)
	historyReader.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	snapshot = assembleSnapshot(snapshot, gitPart, inspected)
	if scope.Only == nil {
		return snapshot.coverSiblings(ctx, scope, reporter)
	}
	return snapshot, nil
}

// InspectAll returns one snapshot for each of repos, linked by LinkSnapshots. With enough
// workers it inspects two at a time, since a small repository mostly waits for git.
func InspectAll(ctx context.Context, repos []*Repository, scope Scope, reporter progress.Reporter) ([]*Snapshot, error) {
	mapper := iter.Mapper[*Repository, *Snapshot]{MaxGoroutines: min(2, disk.WorkerCount()/8+1)}
	snapshots := mapper.Map(repos, func(repo **Repository) *Snapshot {
		snapshot, _ := Inspect(ctx, *repo, scope, reporter) // its only error is that of ctx
		return snapshot
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return LinkSnapshots(snapshots), nil
}

// Extend returns a snapshot that also covers worktrees, for commands that determine
// incrementally which ones they need. The result shares the worktree snapshots, the
// history and the walked git directory of s.
func (s *Snapshot) Extend(ctx context.Context, reporter progress.Reporter, worktrees ...*Worktree) (*Snapshot, error) {
	added := s.selectUnwalked(worktrees)
	if len(added) == 0 {
		return s, nil
	}
	gitPart, inspected := inspectWorktrees(ctx, s.Repo, s.GitPart, added, reporter)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return assembleSnapshot(s, gitPart, inspected), nil
}

// selectUnwalked returns, once each, those of worktrees that are present, belong to s.Repo
// and have no snapshot in s.
func (s *Snapshot) selectUnwalked(worktrees []*Worktree) []*Worktree {
	var selected []*Worktree
	isSelected := map[*Worktree]bool{}
	for _, w := range worktrees {
		if w != nil && w.Repo == s.Repo && !w.IsMissing() && s.Get(w) == nil && !isSelected[w] {
			isSelected[w] = true
			selected = append(selected, w)
		}
	}
	return selected
}

// assembleSnapshot returns a new snapshot with the history and worktrees of base, plus added.
func assembleSnapshot(base *Snapshot, gitPart *Part, added []*WorktreeSnapshot) *Snapshot {
	repo := base.Repo
	snapshot := &Snapshot{
		Repo:               repo,
		GitPart:            gitPart,
		byWorktree:         map[*Worktree]*WorktreeSnapshot{},
		histories:          base.histories,
		historyErr:         base.historyErr,
		foreignReferences:  base.foreignReferences,
		sharedReferences:   base.sharedReferences,
		siblings:           base.siblings,
		referencesByTarget: map[*Worktree][]CrossReference{},
	}
	for _, w := range slices.Concat(base.Worktrees, base.Orphans, added) {
		snapshot.byWorktree[w.Worktree] = w
		if w.IsOrphan {
			snapshot.Orphans = append(snapshot.Orphans, w)
		}
	}
	if base.GitPart == nil {
		snapshot.sharedReferences = findSharedReferences(repo, gitPart.Root)
	}
	for _, listed := range repo.Worktrees {
		if w := snapshot.Get(listed); w != nil {
			snapshot.Worktrees = append(snapshot.Worktrees, w)
		}
	}
	var references []CrossReference
	for _, w := range snapshot.listReferenceSources() {
		references = append(references, w.references.resolved...)
	}
	references = append(references, snapshot.sharedReferences.resolved...)
	for _, reference := range references {
		snapshot.referencesByTarget[reference.Target] = append(snapshot.referencesByTarget[reference.Target], reference)
	}
	if err := gitPart.Root.FirstError(); err != nil {
		snapshot.Errors = append(snapshot.Errors, err)
	}
	if base.historyErr != nil {
		snapshot.Errors = append(snapshot.Errors, fmt.Errorf("%s: %w", repo.Path, base.historyErr))
	}
	return snapshot
}

// inspectWorktrees walks worktrees, and the git directory if gitPart is nil, and returns
// a snapshot of each. The results are unusable if ctx is done.
func inspectWorktrees(
	ctx context.Context, repo *Repository, gitPart *Part, worktrees []*Worktree, reporter progress.Reporter,
) (*Part, []*WorktreeSnapshot) {
	var roots []string
	if gitPart == nil {
		roots = append(roots, repo.Git.GitDir)
	}
	for _, w := range worktrees {
		roots = append(roots, w.Path)
	}
	trees := disk.Walker{Prune: getRootIDs(repo), Progress: reporter}.Walk(ctx, roots...)
	if ctx.Err() != nil {
		return nil, nil
	}
	volumes := volumesByDevice{}
	if gitPart == nil {
		gitPart = &Part{Root: trees[0], Volume: volumes.probeVolume(trees[0], "HEAD")}
		trees = trees[1:]
	} else {
		volume := *gitPart.Volume // a copy, because probing can modify it
		volumes[gitPart.Root.Dev] = &volume
	}
	snapshots := make([]*WorktreeSnapshot, len(worktrees))
	for i, listed := range worktrees {
		w := &WorktreeSnapshot{Worktree: listed, Tree: trees[i], Admin: gitPart.Root}
		if w.IsOrphan {
			w.Admin = &disk.Dir{Name: w.AdminDir}
		} else if !w.IsMain {
			w.Admin = gitPart.Root.DirAtPath("worktrees/" + filepath.Base(w.AdminDir))
		}
		w.Rest = &Part{Root: w.Tree, Volume: volumes.probeVolume(w.Tree, ".git"), Worktree: w, subparts: map[*disk.Dir]*Part{}}
		snapshots[i] = w
	}

	cache := new(ignoreCache)
	iter.Iterator[*WorktreeSnapshot]{MaxGoroutines: GetConcurrency()}.ForEach(snapshots, func(w **WorktreeSnapshot) {
		builder := snapshotBuilder{WorktreeSnapshot: *w, ignoreCache: cache}
		if builder.IsOrphan {
			builder.readOrphanState(ctx)
		} else {
			builder.readState(ctx)
		}
		builder.findReferences(ctx)
	})
	return gitPart, snapshots
}

// getRootIDs returns the inodes of the present worktrees, the orphans and the git directory. Each
// is walked as a root, so its bytes must not also count for an enclosing checkout. It adds
// other users' state directories, which are unreadable and hold nothing that a check needs.
func getRootIDs(repo *Repository) map[disk.ID]bool {
	ids := map[disk.ID]bool{}
	roots := append(slices.Collect(maps.Keys(repo.worktreesByPath)), repo.Git.GitDir)
	for _, orphan := range repo.ListOrphans() {
		roots = append(roots, orphan.Path)
	}
	for _, path := range slices.Concat(roots, record.ListOtherUsersStateDirs(repo.Git.GitDir)) {
		if info, err := disk.Lstat(path); err == nil {
			ids[info.ID()] = true
		}
	}
	return ids
}

// snapshotBuilder fills in a WorktreeSnapshot before Inspect returns it. Every
// method that modifies a snapshot is declared on this type.
type snapshotBuilder struct {
	*WorktreeSnapshot
	ignoreCache *ignoreCache
}

func (b snapshotBuilder) readState(ctx context.Context) {
	b.recordError(b.Tree.FirstError())
	if b.Tree.Err != nil {
		return
	}
	if b.Admin == nil || b.Admin.Err != nil {
		b.recordError(fmt.Errorf("cannot read %s", b.AdminDir))
		return
	}
	err := b.readGitState(ctx)
	if err != nil {
		b.recordError(fmt.Errorf("%s: %w", b.Path, err))
	}
	if err == nil {
		b.findSubmodules(ctx, b.Worktree, "")
	}
	b.findNested(ctx)
	b.findLastActivity()
	b.IsComplete = err == nil
}

func (b snapshotBuilder) readGitState(ctx context.Context) error {
	var err error
	// This comes first because the later steps depend on the marks of tracked entries.
	b.ChangedPaths, b.gitlinks, err = findChangedPaths(ctx, b.WorktreeSnapshot, inspectMode)
	if err != nil {
		return err
	}
	if err := b.classifyUntracked(ctx); err != nil {
		return err
	}
	return b.readAdminDir(ctx)
}

func (b snapshotBuilder) recordError(err error) {
	if err != nil {
		b.Errors = append(b.Errors, err)
	}
}
