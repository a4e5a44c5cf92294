package cli

import (
	"cmp"
	"context"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/sparse"

	"github.com/spf13/cobra"
)

// sparseOptions is shared by the subcommands of sparse.
type sparseOptions struct {
	// worktreeName is empty without --worktree.
	worktreeName string
	isDryRun     bool
}

// getWorktreeName returns the argument of --worktree, or else the working directory.
func (o sparseOptions) getWorktreeName() string { return cmp.Or(o.worktreeName, ".") }

func newSparseCommand(s *session) *cobra.Command {
	options := &sparseOptions{}
	parent := &cobra.Command{
		Use:   "sparse",
		Short: "Manage a worktree's sparse checkout",
		Long: `Manage the cone-mode sparse checkout of one worktree. The cone is the set of
directories that are checked out. Git silently deletes the ignored files of a
directory that leaves the cone; wtjanitor refuses instead, unless they are
rebuildable artifacts.`,
		Example: `  wtjanitor sparse list
  wtjanitor sparse set -w fix-login apps/web packages/ui --yes`,
	}
	parent.PersistentFlags().StringVarP(&options.worktreeName, "worktree", "w", "", "act on `WORKTREE` instead of the current one")
	registerFlagCompletion(parent, "worktree", completeWorktrees)

	subcommands := []*cobra.Command{newSparseListCommand(s, options)}
	for _, definition := range coneCommandDefinitions {
		subcommands = append(subcommands, newSparseChangeCommand(s, options, definition))
	}
	subcommands = append(subcommands, newSparseSyncCommand(s, options), newSparseSuggestCommand(s, options))
	return newGroupCommand(parent, subcommands...)
}

func newSparseListCommand(s *session, options *sparseOptions) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show each worktree's directories, and the space that excluding the rest saves",
		Example: "  wtjanitor sparse list",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return runSparseList(command.Context(), s, *options) },
	}
}

func runSparseList(ctx context.Context, s *session, options sparseOptions) error {
	_, worktrees, err := openSelectedWorktrees(ctx, s, options.worktreeName, readAccess)
	if err != nil {
		return err
	}
	statuses := sparse.ListStatuses(ctx, worktrees)
	for _, status := range statuses {
		s.reportError(status.Err)
	}
	s.printDocument(view.NewSparseListDocument(statuses))
	return nil
}

// openSelectedWorktrees opens the worktree called name or, if name is empty, every present worktree of the current repository.
func openSelectedWorktrees(ctx context.Context, s *session, name string, access accessMode) (*scan.Repository, []*scan.Worktree, error) {
	if name != "" {
		worktree, err := s.openPresentWorktree(ctx, name, access)
		if err != nil {
			return nil, nil, err
		}
		return worktree.Repo, []*scan.Worktree{worktree}, nil
	}
	repo, err := s.openEnclosingRepository(ctx, access)
	if err != nil {
		return nil, nil, err
	}
	return repo, repo.ListPresent(), nil
}

// completeDirectories completes the directories of HEAD below the working directory, whether or not they are checked out.
var completeDirectories = newRepositoryCompletion(func(ctx context.Context, repo *scan.Repository) []string {
	workingDir := disk.ResolvePath(".")
	worktree := repo.FindWorktreeContaining(workingDir)
	if worktree == nil {
		return nil
	}
	layout, err := sparse.ReadLayout(ctx, worktree.Git(), worktree.Head, false)
	if err != nil {
		return nil
	}
	var dirs []string
	for dir := range layout.Dirs() {
		if relativePath, isBelow := strings.CutPrefix(worktree.Path+"/"+dir, workingDir+"/"); isBelow && dir != "." {
			dirs = append(dirs, relativePath)
		}
	}
	return dirs
})
