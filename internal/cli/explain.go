package cli

import (
	"context"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/report"
	"wtjanitor/scan"

	"github.com/spf13/cobra"
)

func newExplainCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "explain WORKTREE",
		Short: "Show one worktree in full, with every check and its evidence",
		Long: `Show one worktree in full: its artifacts, what it shares, and every check that
a sweep makes, with the evidence. Reads every tracked file. Writes nothing.

WORKTREE is a path, or a directory or branch name in the current repository.`,
		Example: `  wtjanitor explain fix-login
  wtjanitor explain . --json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			return runExplain(command.Context(), s, args[0])
		},
	}
}

func runExplain(ctx context.Context, s *session, name string) error {
	worktrees, err := s.openWorktreesOrOrphans(ctx, []string{name}, readAccess, resolveEnclosingWorktree)
	if err != nil {
		return err
	}
	var explanation *report.Explanation
	err = s.inspectAround(ctx, worktrees, report.GetExplainScope(worktrees[0]), func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		explanation, err = report.Explain(ctx, snapshots[0], worktrees[0], reporter)
		return err
	})
	if err != nil {
		return err
	}
	document := view.NewExplainDocument(explanation)
	s.reportErrors(explanation.ListErrors())
	s.printDocument(document)
	document.PrintWarnings(s.stderr)
	return nil
}
