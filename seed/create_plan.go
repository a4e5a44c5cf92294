package seed

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
	"wtjanitor/sparse"
)

// Request describes a new worktree. Name and WorkingDir are required.
type Request struct {
	Name string
	// Dir overrides the default path, .claude/worktrees/NAME.
	Dir string
	// Branch overrides the default branch, worktree-NAME.
	Branch string
	// Base overrides the revision at which a new branch starts.
	Base string
	// SparseDirs lists the directories to check out, relative to WorkingDir.
	SparseDirs []string
	WorkingDir string
	// SettingsDir, if set, is the directory in which the requesting Claude Code session started.
	SettingsDir string
}

// Warning identifies a consequence of a CreatePlan that the user may not expect.
type Warning uint8

const (
	// WarningRequestIgnored means that the worktree exists, so Base, Branch and SparseDirs have no effect.
	WarningRequestIgnored Warning = iota
	// WarningSymlinkDirectoriesIgnored means that Claude Code's worktree.symlinkDirectories is set.
	WarningSymlinkDirectoriesIgnored
	// WarningEnablesWorktreeConfig means that git will enable extensions.worktreeConfig for the sparse checkout.
	WarningEnablesWorktreeConfig
)

// CreatePlan is a validated Request.
type CreatePlan struct {
	Repo   *scan.Repository
	Path   string
	Branch string
	// Existing is the worktree that is already at Path, or nil. It is never reset.
	Existing *scan.Worktree
	// Commit is the commit to check out. For an existing branch without a StaleCommit, it is the tip.
	Commit      string
	IsNewBranch bool
	// StaleCommit, if set, is the tip of a default-named branch that has no commits of its own. The branch moves to Commit.
	StaleCommit string
	// Upstream is the remote-tracking ref that a new branch starts at and tracks, or "".
	Upstream string
	Cone     sparse.Cone
	// Options apply to the seeding that follows the checkout.
	Options Options

	Warnings []Warning
	// MissingSparseDirs lists the entries of Claude Code's worktree.sparsePaths that Commit lacks.
	MissingSparseDirs []*sparse.MissingDirError

	// caller is the checkout that contains the working directory, or else the git directory.
	caller git.Client
}

// NewCreatePlan validates request against repo and Claude Code's settings. It modifies nothing.
func NewCreatePlan(ctx context.Context, repo *scan.Repository, request Request, options Options) (*CreatePlan, error) {
	p := &CreatePlan{Repo: repo, Branch: cmp.Or(request.Branch, "worktree-"+request.Name), Options: options}
	var err error
	p.Path, err = ResolveDestination(ctx, repo, request)
	if err != nil {
		return nil, err
	}
	if !repo.Git.IsValidBranchName(ctx, p.Branch) {
		return nil, &RequestError{Reason: RequestInvalidBranch, Value: p.Branch}
	}
	p.caller = repo.Git
	if worktree := repo.FindWorktreeContaining(request.WorkingDir); worktree != nil {
		p.caller = worktree.Git()
	}
	p.Existing, err = findExistingWorktree(repo, p.Path)
	if err != nil {
		return nil, err
	}
	if p.Existing != nil {
		p.Branch = p.Existing.Branch
		if request.Base != "" || len(request.SparseDirs) > 0 || request.Branch != "" && request.Branch != p.Branch {
			p.Warnings = append(p.Warnings, WarningRequestIgnored)
		}
		return p, nil
	}
	if err := p.checkDestination(); err != nil {
		return nil, err
	}
	if err := p.selectContent(ctx, request); err != nil {
		return nil, err
	}
	return p, nil
}

// HasWork reports whether there is a worktree to create. Otherwise Apply seeds the existing one.
func (p *CreatePlan) HasWork() bool { return p.Existing == nil }

func (p *CreatePlan) getLocation() scan.Location {
	return scan.Location{GitDir: p.Repo.Git.GitDir, SearchPath: p.Repo.Path}
}

// ResolveDestination returns the path of the requested worktree, which the caller locks before it plans.
func ResolveDestination(ctx context.Context, repo *scan.Repository, request Request) (string, error) {
	if !filepath.IsLocal(request.Name) || filepath.Clean(request.Name) != request.Name || !repo.Git.IsValidBranchName(ctx, request.Name) {
		return "", &RequestError{Reason: RequestInvalidName, Value: request.Name}
	}
	if request.Dir != "" {
		return disk.ResolvePath(request.Dir), nil
	}
	path := repo.GetClaudeWorktreePath(request.Name)
	if realPath := disk.ResolvePath(path); realPath != path {
		return "", &RequestError{Reason: RequestTraversesSymlink, Value: path, Path: realPath}
	}
	return path, nil
}

// findExistingWorktree returns the worktree at path, or nil. It fails if git lists an unusable one.
func findExistingWorktree(repo *scan.Repository, path string) (*scan.Worktree, error) {
	for _, worktree := range repo.Worktrees {
		if worktree.Path != path {
			continue
		}
		if err := worktree.CheckPresent(); err != nil {
			return nil, err
		}
		if !disk.Exists(filepath.Join(worktree.AdminDir, "index")) {
			return nil, &RequestError{Reason: RequestNoIndex, Value: path}
		}
		return worktree, nil
	}
	return nil, nil
}

func (p *CreatePlan) checkDestination() error {
	if worktree := p.Repo.FindBranchUser(p.Branch); worktree != nil {
		return &RequestError{Reason: RequestBranchInUse, Value: p.Branch, Path: worktree.Path}
	}
	// A bare repository may keep its worktrees in its git directory.
	isInGitDir := disk.IsWithin(p.Path, p.Repo.Git.GitDir) && p.Repo.GetMain() != nil
	if isInGitDir || strings.Contains(p.Path+"/", "/"+pkgmgr.NodeModules+"/") {
		return &RequestError{Reason: RequestManagedDirectory, Value: p.Path}
	}
	if enclosing := p.Repo.FindWorktreeContaining(p.Path); enclosing != nil && !enclosing.IsMain {
		return &RequestError{Reason: RequestInsideWorktree, Value: p.Path, Path: enclosing.Path}
	}
	if !disk.IsAbsentOrEmpty(p.Path) {
		return &RequestError{Reason: RequestPathExists, Value: p.Path}
	}
	return nil
}

// selectContent sets the fields that determine what is checked out, and the warnings about them.
func (p *CreatePlan) selectContent(ctx context.Context, request Request) error {
	settings, err := p.Repo.ReadClaudeSessionSettings(request.SettingsDir).GetWorktreeSettings()
	if err != nil {
		return err
	}
	if err := p.selectCommit(ctx, request, settings.BaseRef); err != nil {
		return err
	}
	if len(request.SparseDirs) > 0 {
		err = p.selectRequestedCone(ctx, request)
	} else {
		err = p.selectConfiguredCone(ctx, settings.SparsePaths)
	}
	if err != nil {
		return err
	}
	if len(settings.SymlinkDirectories) > 0 {
		p.Warnings = append(p.Warnings, WarningSymlinkDirectoriesIgnored)
	}
	if !p.Cone.IsFull && !p.Repo.HasWorktreeConfig() {
		p.Warnings = append(p.Warnings, WarningEnablesWorktreeConfig)
	}
	return nil
}

func (p *CreatePlan) selectRequestedCone(ctx context.Context, request Request) error {
	layout, err := sparse.ReadLayout(ctx, p.Repo.Git, p.Commit, false)
	if err != nil {
		return err
	}
	root := p.Repo.Path
	if worktree := p.Repo.FindWorktreeContaining(request.WorkingDir); worktree != nil {
		root = worktree.Path
	}
	dirs, err := layout.ResolveDirs(request.SparseDirs, root, request.WorkingDir)
	if err != nil {
		return err
	}
	p.Cone = sparse.NewCone(dirs)
	return nil
}

func (p *CreatePlan) selectConfiguredCone(ctx context.Context, sparsePaths []string) error {
	var err error
	p.Cone, err = sparse.ParseConfiguredCone(sparsePaths)
	if err != nil || p.Cone.IsFull {
		return err
	}
	layout, err := sparse.ReadLayout(ctx, p.Repo.Git, p.Commit, false)
	if err != nil {
		return err
	}
	p.MissingSparseDirs = layout.ListMissingDirs(p.Cone)
	return nil
}
