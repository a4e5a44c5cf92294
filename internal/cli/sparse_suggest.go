package cli

import (
	"context"
	"errors"
	"fmt"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/sparse"

	"github.com/spf13/cobra"
)

func newSparseSuggestCommand(s *session, options *sparseOptions) *cobra.Command {
	return &cobra.Command{
		Use:     "suggest",
		Short:   "Suggest the directories that this branch requires",
		Example: "  wtjanitor sparse suggest -w fix-login",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runSparseSuggest(command.Context(), s, *options)
		},
	}
}

func runSparseSuggest(ctx context.Context, s *session, options sparseOptions) error {
	worktree, err := s.openPresentWorktree(ctx, options.getWorktreeName(), readAccess)
	if err != nil {
		return err
	}
	current, coneErr := sparse.ReadCone(ctx, worktree)
	layout, layoutErr := sparse.ReadLayout(ctx, worktree.Git(), worktree.Head, true)
	snapshot, scanErr := scan.Inspect(ctx, worktree.Repo, scan.Scope{Only: []*scan.Worktree{worktree}, SkipHistory: true}, progress.Discard)
	if err := errors.Join(coneErr, layoutErr, scanErr); err != nil {
		return fmt.Errorf("%s: %w", worktree.Path, err)
	}
	worktreeSnapshot := snapshot.Get(worktree)
	s.reportErrors(worktreeSnapshot.Errors)
	suggestion, err := sparse.SuggestCone(ctx, worktreeSnapshot, layout, current)
	if err != nil {
		return err
	}
	s.printDocument(view.NewSparseSuggestionDocument(suggestion, worktree.Path, disk.ResolvePath(".")))
	for _, warning := range view.ListSparseSuggestionWarnings(suggestion) {
		s.warn(warning)
	}
	return nil
}
