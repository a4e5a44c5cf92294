package cli

import (
	"context"

	"wtjanitor/internal/view"
	"wtjanitor/report"

	"github.com/spf13/cobra"
)

func newListCommand(s *session) *cobra.Command {
	scope := searchScope{searchesWorkingDir: true}
	command := &cobra.Command{
		Use:        "list [PATH...]",
		Aliases:    []string{"ls"},
		SuggestFor: []string{"status"},
		Short:      "List worktrees with their git state, without measuring them",
		Long: `List worktrees with their branch, agent, last commit and state. It enters no
ignored directory, so it is fast, and shows no sizes: see wtjanitor report.

+/- is the number of commits ahead of and behind the default branch. A dirty
worktree has changes or untracked files.`,
		Example: `  wtjanitor list
  wtjanitor list ~/src --json`,
		RunE: func(command *cobra.Command, args []string) error {
			scope.paths = args
			return runList(command.Context(), s, scope)
		},
	}
	scope.addFlags(command)
	return command
}

func runList(ctx context.Context, s *session, scope searchScope) error {
	repos, err := s.openRepositories(ctx, scope, readAccess)
	if err != nil {
		return err
	}
	var worktrees []report.ListedWorktree
	for _, repo := range repos {
		listed, err := report.List(ctx, repo)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.reportError(err)
		worktrees = append(worktrees, listed...)
	}
	s.printDocument(view.NewListDocument(worktrees))
	return nil
}
