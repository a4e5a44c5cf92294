package scan

import (
	"context"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// Submodule is the state of a submodule that has a git directory: one that is checked out,
// or one that was deinitialized or removed and left that directory behind. It is immutable.
type Submodule struct {
	// Path is relative to the root of the outermost worktree. It is empty if the submodule
	// is not checked out and .gitmodules no longer lists it.
	Path string
	// Tree is the checkout, inside the worktree's Tree. It is nil if there is none.
	Tree *disk.Dir
	// GitDir is the walked git directory: below modules/ in the superproject's admin
	// directory or, if IsEmbedded is set, .git in Tree. It is nil only if Err is set.
	GitDir     *disk.Dir
	IsEmbedded bool
	// Gitlink is the commit that the superproject's index records at Path, or "".
	Gitlink string
	// Head is empty on an unborn branch.
	Head string
	// UnpushedCount is the number of commits of Head that no remote-tracking ref contains.
	UnpushedCount int
	// LocalRefs lists every branch, and each other ref that has unpushed commits, except the stash.
	LocalRefs []LocalRef
	// Stashes lists the commits of the stash, newest first.
	Stashes []string
	// ChangedPaths is sorted and relative to the submodule. It trusts file timestamps, unless
	// it comes from Verify. Without a checkout, it lists the staged paths.
	ChangedPaths []string
	// UntrackedPaths is sorted and relative to the submodule.
	UntrackedPaths []string
	// IgnoredFiles omits artifacts and the files of Submodules.
	IgnoredFiles []disk.File
	Operations   []Operation
	// HasLinkedWorktrees is true if other checkouts depend on GitDir.
	HasLinkedWorktrees bool
	Submodules         []*Submodule
	// Err is why the other fields are incomplete. The worktree's Errors do not include it.
	Err error

	// checkout presents the submodule as the main checkout of its own repository.
	checkout *WorktreeSnapshot
}

// LocalRef is a ref of a submodule other than a remote-tracking ref.
type LocalRef struct {
	// Name is the full name, such as refs/heads/main.
	Name   string
	Commit string
	// UnpushedCount is the number of its commits that no remote-tracking ref contains.
	UnpushedCount int
}

// IsInitialized reports whether the submodule is checked out.
func (s *Submodule) IsInitialized() bool { return s.Tree != nil }

// IsAtGitlink reports whether HEAD is the commit that the superproject records.
func (s *Submodule) IsAtGitlink() bool { return s.Head != "" && s.Head == s.Gitlink }

// GetSnapshot returns the submodule as the main checkout of a repository of its own, for
// Git, VerifyHead, ListReflogCommits and ListLFSObjects. It has no parts, and its
// ChangedPaths are not verified. It can be nil if Err is set.
func (s *Submodule) GetSnapshot() *WorktreeSnapshot { return s.checkout }

// ListAllSubmodules returns the submodules at every depth, each before those in it.
func (w *WorktreeSnapshot) ListAllSubmodules() []*Submodule { return flattenSubmodules(w.Submodules) }

func flattenSubmodules(submodules []*Submodule) []*Submodule {
	var all []*Submodule
	for _, submodule := range submodules {
		all = append(append(all, submodule), flattenSubmodules(submodule.Submodules)...)
	}
	return all
}

// verifySubmodules returns copies of submodules with exact ChangedPaths, or with Err set.
func verifySubmodules(ctx context.Context, submodules []*Submodule) []*Submodule {
	var copies []*Submodule
	for _, submodule := range submodules {
		verified := *submodule
		if verified.Err == nil && verified.IsInitialized() {
			verified.ChangedPaths, _, verified.Err = findChangedPaths(ctx, verified.checkout, verifyMode)
		}
		verified.Submodules = verifySubmodules(ctx, submodule.Submodules)
		copies = append(copies, &verified)
	}
	return copies
}

// readRefs sets Stashes, LocalRefs and UnpushedCount. outermost is the worktree that contains the submodule.
func (s *Submodule) readRefs(ctx context.Context, outermost *Worktree) error {
	repo := s.checkout.Repo
	refs, err := repo.Git.ListRefs(ctx)
	if err != nil {
		return err
	}
	var pushedTips []string
	// A remote inside the worktree is deleted with it, so a push there preserves nothing.
	if !hasRemoteInside(repo, outermost) {
		pushedTips = selectRemoteTips(repo, refs).all
	}
	var names, revisions []string
	for _, ref := range refs {
		switch {
		case ref.Name == git.StashRef:
			s.Stashes, err = repo.Git.ListStashes(ctx)
		case !strings.HasPrefix(ref.Name, remoteRefPrefix):
			names = append(names, ref.Name)
			revisions = append(revisions, ref.ID+"^{commit}")
		}
	}
	if err != nil {
		return err
	}
	commits, err := repo.Git.ResolveRevisions(ctx, revisions...)
	if err != nil {
		return err
	}
	localTips := slices.DeleteFunc(append(slices.Clone(commits), s.Head), func(id string) bool { return id == "" })
	unpushed, err := repo.Git.ListCommitsExcluding(ctx, sortUnique(localTips), pushedTips)
	if err != nil {
		return err
	}
	s.UnpushedCount = len(unpushed.ListReachable(s.Head))
	for i, name := range names {
		ref := LocalRef{Name: name, Commit: commits[i], UnpushedCount: len(unpushed.ListReachable(commits[i]))}
		if ref.UnpushedCount > 0 || strings.HasPrefix(name, "refs/heads/") {
			s.LocalRefs = append(s.LocalRefs, ref)
		}
	}
	return nil
}
