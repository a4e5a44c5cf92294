package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/config"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/paths"
)

// ErrNoCommits is returned by Open for a repository with an unborn HEAD and no linked worktree.
var ErrNoCommits = errors.New("the repository has no commits yet")

// Open lists the worktrees of the repository at location, without reading their files.
func Open(ctx context.Context, location Location) (*Repository, error) {
	repo := &Repository{
		Path:            location.GitDir,
		Git:             git.Client{GitDir: location.GitDir},
		worktreesByPath: map[string]*Worktree{},
	}
	linked, err := listLinkedWorktrees(repo)
	if err != nil {
		return nil, err
	}
	main := &Worktree{Repo: repo, IsMain: true, AdminDir: location.GitDir}
	var listed []git.ListedWorktree
	calls := pool.New().WithErrors().WithFirstError()
	calls.Go(func() (err error) {
		repo.Config, err = repo.Git.ReadConfig(ctx)
		return err
	})
	calls.Go(func() (err error) {
		listed, err = repo.Git.ListWorktrees(ctx)
		return err
	})
	resolver := disk.PathResolver{}
	for _, w := range linked {
		w.Path, w.Missing = locateWorktree(w.AdminDir, resolver)
	}
	if err := calls.Wait(); err != nil {
		return nil, fmt.Errorf("%s: %w", location.SearchPath, err)
	}

	slices.SortStableFunc(linked, func(a, b *Worktree) int { return strings.Compare(a.Path, b.Path) })
	listedByPath := indexByResolvedPath(listed[1:], linked)
	if err := resolveHeads(ctx, repo.Git, append([]*Worktree{main}, linked...), listedByPath); err != nil {
		return nil, fmt.Errorf("%s: %w", location.SearchPath, err)
	}

	if listed[0].IsBare {
		repo.headBranch = repo.Git.ReadHeadBranch(ctx)
	} else {
		repo.headBranch = listed[0].Branch
		main.Branch = listed[0].Branch
		main.Path = findMainCheckout(ctx, repo, listed[0].Path, location.SearchPath)
	}
	if main.Path != "" {
		repo.Path = main.Path
		repo.Worktrees = append(repo.Worktrees, main)
	}
	if main.Head == "" && len(linked) == 0 {
		return nil, fmt.Errorf("%s: %w", repo.Path, ErrNoCommits)
	}
	repo.Settings, repo.SettingsErr = config.Load(repo.Config, repo.Path)
	repo.agentRoots = slices.Concat(agent.ListRepositoryRoots(repo.getProjectDir(), repo.Settings.AgentRoots), agent.ListUserRoots())

	for _, w := range linked {
		if entries := listedByPath[w.Path]; len(entries) == 1 {
			w.Branch = entries[0].Branch
		} else if len(entries) > 1 {
			// The list does not say which entry belongs to which admin directory.
			w.Branch = git.Client{GitDir: w.AdminDir}.ReadHeadBranch(ctx)
		}
		w.Origin = agent.DetectOrigin(w.Path, w.Branch, w.AdminDir, repo.agentRoots)
	}
	repo.Worktrees = append(repo.Worktrees, linked...)
	for _, w := range repo.ListPresent() {
		repo.worktreesByPath[w.Path] = w
	}
	return repo, nil
}

// findMainCheckout returns the path of the main checkout, or "" if it is unknown.
// It corrects listedPath, for which git reports the git directory itself when that
// is separate from the checkout.
func findMainCheckout(ctx context.Context, repo *Repository, listedPath, searchPath string) string {
	gitDir := repo.Git.GitDir
	if resolved := disk.ResolvePath(listedPath); resolved != gitDir {
		return resolved
	}
	if configured, isSet := repo.Config.Get("core.worktree"); isSet {
		return paths.Expand(configured, gitDir)
	}
	root, _ := git.FindTopLevel(ctx, searchPath) // fails if searchPath is not in a checkout
	if root == "" {
		return ""
	}
	if target, err := git.ReadGitFile(filepath.Join(root, ".git")); err != nil || target != gitDir {
		return ""
	}
	return root
}

// listLinkedWorktrees reads the admin directories, whose names git worktree list omits.
func listLinkedWorktrees(repo *Repository) ([]*Worktree, error) {
	parentDir := filepath.Join(repo.Git.GitDir, "worktrees")
	entries, err := os.ReadDir(parentDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var linked []*Worktree
	for _, entry := range entries {
		if entry.IsDir() {
			linked = append(linked, &Worktree{Repo: repo, AdminDir: filepath.Join(parentDir, entry.Name())})
		}
	}
	return linked, nil
}

// indexByResolvedPath groups listed by path. Several admin directories can name one path.
func indexByResolvedPath(listed []git.ListedWorktree, linked []*Worktree) map[string][]git.ListedWorktree {
	listedByPath := map[string][]git.ListedWorktree{}
	for _, w := range linked {
		listedByPath[w.Path] = nil
	}
	for _, entry := range listed {
		if _, isResolved := listedByPath[entry.Path]; !isResolved {
			entry.Path = disk.ResolvePath(entry.Path)
		}
		listedByPath[entry.Path] = append(listedByPath[entry.Path], entry)
	}
	return listedByPath
}

// locateWorktree returns the worktree path that adminDir records, or adminDir if it records none.
func locateWorktree(adminDir string, resolver disk.PathResolver) (string, MissingReason) {
	gitFile, err := git.ReadUnresolvedGitFile(filepath.Join(adminDir, "gitdir"))
	if err != nil {
		return adminDir, MissingGitdirFile
	}
	gitFile = resolver.ResolvePath(gitFile)
	path := filepath.Dir(gitFile)
	if _, err := disk.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, MissingDirectory
	}
	isLinkedBack, err := git.IsLinkTo(gitFile, adminDir)
	if errors.Is(err, fs.ErrPermission) {
		return path, NotMissing // the walk reports it as unreadable
	}
	if !isLinkedBack {
		return path, MissingBackLink
	}
	return path, NotMissing
}

// resolveHeads sets the HEAD commit and tree of all worktrees with one git process. It uses
// the listed HEAD where that is unambiguous, since git resolves an object ID much faster than a ref.
func resolveHeads(ctx context.Context, client git.Client, worktrees []*Worktree, listedByPath map[string][]git.ListedWorktree) error {
	var revisions []string
	for _, w := range worktrees {
		revision := w.getHeadRevision()
		if entries := listedByPath[w.Path]; len(entries) == 1 && !w.IsMissing() && entries[0].Head != "" {
			revision = entries[0].Head
		}
		revisions = append(revisions, revision+"^{commit}", revision+"^{tree}")
	}
	ids, err := client.ResolveRevisions(ctx, revisions...)
	if err != nil {
		return err
	}
	for i, w := range worktrees {
		w.Head = ids[2*i]
		w.headTreeID = ids[2*i+1]
	}
	return nil
}
