package sparse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wtjanitor/internal/agent"
	"wtjanitor/scan"
)

// Operation is a way of deriving a new cone from the current one and a list of directories.
type Operation uint8

const (
	// Set replaces the cone with the directories.
	Set Operation = iota
	// Add adds the directories to the cone.
	Add
	// Remove removes the directories from the cone.
	Remove
	// Disable makes the cone full.
	Disable
)

// Request is a cone and the worktrees, all of one repository, that should have it.
type Request struct {
	Worktrees []*scan.Worktree
	Cone      Cone
	// RequiresIdle refuses a worktree that is in use anywhere. Otherwise only the removed directories must be idle.
	RequiresIdle bool
	// MissingDirs lists the directories of worktree.sparsePaths that the primary checkout's HEAD does not have.
	MissingDirs []*MissingDirError

	// layouts has the layouts that were read to build the request.
	layouts LayoutCache
}

// NewRequest applies operation to the cone of w. It resolves dirArguments as Layout.ResolveDirs does.
func NewRequest(ctx context.Context, w *scan.Worktree, operation Operation, dirArguments []string, workingDir string) (Request, error) {
	current, err := ReadCone(ctx, w)
	if err != nil {
		return Request{}, fmt.Errorf("%s: %w", w.Path, err)
	}
	request := Request{Worktrees: []*scan.Worktree{w}, layouts: LayoutCache{}}
	layout, err := request.layouts.ReadHeadLayout(ctx, w)
	if err != nil {
		return Request{}, err
	}
	dirs, err := layout.ResolveDirs(dirArguments, w.Path, workingDir, current.Dirs...)
	if err != nil {
		return Request{}, err
	}
	switch operation {
	case Set:
		request.Cone = NewCone(dirs)
	case Add:
		request.Cone = current.withDirs(dirs)
	case Remove:
		request.Cone = current.withoutDirs(dirs, layout)
	case Disable:
		request.Cone = Cone{IsFull: true}
	}
	return request, nil
}

// NewSyncRequest requests the cone of Claude Code's worktree.sparsePaths for those of worktrees that
// an agent created. If the setting is absent, the request has a full cone and no worktrees.
func NewSyncRequest(ctx context.Context, repo *scan.Repository, worktrees []*scan.Worktree) (Request, error) {
	settings, err := repo.ReadClaudeSettings().GetWorktreeSettings()
	if err != nil {
		return Request{}, err
	}
	cone, err := ParseConfiguredCone(settings.SparsePaths)
	if err != nil {
		return Request{}, err
	}
	request := Request{Cone: cone, RequiresIdle: true, layouts: LayoutCache{}}
	if cone.IsFull {
		return request, nil
	}
	request.Worktrees = slices.DeleteFunc(slices.Clone(worktrees), func(w *scan.Worktree) bool { return w.IsMain || w.Origin == agent.Manual })
	if len(request.Worktrees) == 0 {
		return request, nil
	}
	// MissingDirs is only advisory, so an unreadable layout is not an error here.
	if layout, err := request.layouts.ReadHeadLayout(ctx, cmp.Or(repo.GetPrimary(), request.Worktrees[0])); err == nil {
		request.MissingDirs = layout.ListMissingDirs(cone)
	}
	return request, nil
}
