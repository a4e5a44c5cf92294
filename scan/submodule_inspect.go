package scan

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// gitlink is a submodule's entry in an index.
type gitlink struct {
	path   string
	commit string
}

// findSubmodules sets Submodules, recursively, and adds their artifacts to Artifacts. prefix
// is the path of b in outermost, the worktree that is being inspected.
func (b snapshotBuilder) findSubmodules(ctx context.Context, outermost *Worktree, prefix string) {
	checkedOut := b.listCheckedOutSubmodules()
	b.Submodules = slices.Concat(checkedOut, b.listLeftoverSubmodules(ctx, checkedOut))
	iter.Iterator[*Submodule]{MaxGoroutines: GetConcurrency()}.ForEach(b.Submodules, func(element **Submodule) {
		submodule := *element
		if submodule.Path != "" {
			submodule.Path = path.Join(prefix, submodule.Path)
		}
		if submodule.Err == nil {
			submodule.Err = submodule.readState(ctx, outermost)
		}
	})
	for _, submodule := range b.Submodules {
		if submodule.Err == nil {
			b.adoptArtifacts(submodule)
		}
	}
}

// listCheckedOutSubmodules returns the gitlinks whose directory has a .git entry.
func (b snapshotBuilder) listCheckedOutSubmodules() []*Submodule {
	var submodules []*Submodule
	names := b.NewNameResolver()
	for _, link := range b.gitlinks {
		tree := b.Tree.DirAtPath(names.ResolvePath(b.Tree, link.path))
		isListed := slices.ContainsFunc(submodules, func(s *Submodule) bool { return s.Tree == tree }) // as in a conflict
		if tree == nil || !tree.Contains(".git") || isListed {
			continue
		}
		submodule := &Submodule{Path: tree.Rel(b.Tree), Tree: tree, Gitlink: link.commit, GitDir: tree.Child(".git")}
		submodule.IsEmbedded = submodule.GitDir != nil
		if !submodule.IsEmbedded {
			submodule.GitDir, submodule.Err = b.findModuleDir(filepath.Join(tree.Path(), ".git"))
		}
		submodules = append(submodules, submodule)
	}
	return submodules
}

// findModuleDir returns the directory below modules/ that gitFile names.
func (b snapshotBuilder) findModuleDir(gitFile string) (*disk.Dir, error) {
	gitDir, err := git.ReadGitFile(gitFile)
	if err != nil {
		return nil, err
	}
	modulesPath := b.getModulesPath()
	name, isInModules := strings.CutPrefix(gitDir, modulesPath+"/")
	dir := b.Admin.DirAtPath("modules/" + name)
	if !isInModules || dir == nil {
		return nil, fmt.Errorf("%s names the git directory %s, expected an existing one in %s", gitFile, gitDir, modulesPath)
	}
	return dir, nil
}

// listLeftoverSubmodules returns the git directories below modules/ that none of checkedOut uses.
func (b snapshotBuilder) listLeftoverSubmodules(ctx context.Context, checkedOut []*Submodule) []*Submodule {
	modules := b.Admin.Child("modules")
	if modules == nil {
		return nil
	}
	var leftovers []*Submodule
	modules.Visit(func(dir *disk.Dir) bool {
		if slices.ContainsFunc(checkedOut, func(s *Submodule) bool { return s.GitDir == dir }) {
			return false
		}
		// A name with slashes has intermediate directories, which contain no files.
		_, hasHead := dir.File("HEAD")
		isGitDir := dir != modules && (hasHead || dir.DirAtPath("objects/pack") != nil || dir.Err != nil)
		if isGitDir {
			leftovers = append(leftovers, &Submodule{GitDir: dir})
		}
		return !isGitDir
	})
	if len(leftovers) == 0 || b.Tree == b.Admin {
		return leftovers
	}
	gitmodules, _ := git.ReadConfigFile(ctx, filepath.Join(b.Path, ".gitmodules")) // without it, the paths are unknown
	for _, leftover := range leftovers {
		for _, link := range b.gitlinks {
			if slices.Contains(gitmodules["submodule."+leftover.GitDir.Rel(modules)+".path"], link.path) {
				leftover.Path = link.path
				leftover.Gitlink = link.commit
			}
		}
	}
	return leftovers
}

// adoptArtifacts moves the artifacts of submodule to b.
func (b snapshotBuilder) adoptArtifacts(submodule *Submodule) {
	for _, a := range submodule.checkout.Artifacts {
		if a.Submodule == nil {
			a.Submodule = submodule
		}
		a.Worktree = b.WorktreeSnapshot
		a.Volume = b.Rest.Volume
		a.RelativePath = a.Root.Rel(b.Tree)
		b.Artifacts = append(b.Artifacts, a)
		b.Rest.subparts[a.Root] = &a.Part
	}
	submodule.checkout.Artifacts = nil
}

// readState sets the fields that findSubmodules has not, before the submodule is shared.
func (s *Submodule) readState(ctx context.Context, outermost *Worktree) error {
	if err := s.open(ctx, outermost); err != nil {
		return err
	}
	builder := snapshotBuilder{WorktreeSnapshot: s.checkout, ignoreCache: new(ignoreCache)}
	var err error
	if s.IsInitialized() {
		err = builder.readGitState(ctx)
	} else {
		err = builder.readStateWithoutCheckout(ctx)
	}
	if err != nil {
		return err
	}
	builder.findSubmodules(ctx, outermost, s.Path)
	s.Head = builder.Head
	s.ChangedPaths = builder.ChangedPaths
	s.UntrackedPaths = builder.UntrackedPaths
	s.Operations = builder.Operations
	s.Submodules = builder.Submodules
	linkedWorktrees := s.GitDir.Child("worktrees")
	s.HasLinkedWorktrees = linkedWorktrees != nil && len(linkedWorktrees.Dirs) > 0
	if s.IsInitialized() {
		s.IgnoredFiles = s.listIgnoredFiles()
	}
	return s.readRefs(ctx, outermost)
}

// open sets checkout. Without a Tree, the git directory serves as the work tree, since
// git refuses to run if core.worktree names a directory that no longer exists.
func (s *Submodule) open(ctx context.Context, outermost *Worktree) error {
	if err := s.GitDir.FirstError(); err != nil {
		return err
	}
	// Naming the git directory bypasses safe.directory, so its owner is checked here.
	if s.GitDir.Has(disk.OtherOwner) {
		return &BlockerError{Kind: BlockerOtherOwner, Path: s.GitDir.Path()}
	}
	tree := cmp.Or(s.Tree, s.GitDir)
	repo := &Repository{Path: tree.Path(), Settings: outermost.Repo.Settings}
	w := &Worktree{Repo: repo, Path: repo.Path, AdminDir: s.GitDir.Path(), IsMain: true}
	repo.Git = w.Git()
	repo.Worktrees = []*Worktree{w}
	repo.worktreesByPath = map[string]*Worktree{w.Path: w}
	var err error
	repo.Config, err = repo.Git.ReadConfig(ctx)
	if err != nil {
		return err
	}
	s.checkout = &WorktreeSnapshot{Worktree: w, Tree: tree, Admin: s.GitDir}
	s.checkout.Rest = &Part{Root: tree, Worktree: s.checkout, subparts: map[*disk.Dir]*Part{}}
	return resolveHeads(ctx, repo.Git, repo.Worktrees, nil)
}

// readStateWithoutCheckout is readGitState for a git directory alone, whose index can hold staged work.
func (b snapshotBuilder) readStateWithoutCheckout(ctx context.Context) error {
	index, err := b.ReadIndex(ctx)
	if err == nil && b.Admin.Contains("index") {
		b.ChangedPaths, err = listStagedPaths(ctx, b.Worktree, index)
	}
	if err != nil {
		return err
	}
	return b.readAdminDir(ctx)
}

func (s *Submodule) listIgnoredFiles() []disk.File {
	var files []disk.File
	s.Tree.Visit(func(dir *disk.Dir) bool {
		isOtherRepository := dir != s.Tree && dir.Contains(".git")
		if dir == s.GitDir || isOtherRepository || s.checkout.Rest.subparts[dir] != nil {
			return false
		}
		files = s.checkout.appendIgnoredFiles(files, dir)
		return true
	})
	return files
}
