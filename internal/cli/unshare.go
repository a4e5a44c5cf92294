package cli

import (
	"context"

	"wtjanitor/dedupe"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/scan"

	"github.com/spf13/cobra"
)

type unshareOptions struct {
	worktreeNames []string
	isDryRun      bool
}

func newUnshareCommand(s *session) *cobra.Command {
	var options unshareOptions
	command := &cobra.Command{
		Use:   "unshare WORKTREE...",
		Short: "Replace hard links and symlinked artifacts with private copies",
		Long: `Give worktrees private copies of the files that they share by hard link or
symlink, including links that wtjanitor did not create. The copies are reflinks
where possible. Links into a pnpm, Bun or uv store are not changed.`,
		Example: `  wtjanitor unshare fix-login --dry-run
  wtjanitor unshare fix-login --yes`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			options.worktreeNames = args
			return runUnshare(command.Context(), s, options)
		},
	}
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runUnshare(ctx context.Context, s *session, options unshareOptions) error {
	confirmation := s.getConfirmationMode(options.isDryRun)
	worktrees, err := s.openWorktrees(ctx, options.worktreeNames, confirmation.getAccess(), resolveExactWorktree)
	if err != nil {
		return err
	}
	var plan *dedupe.Plan
	err = s.inspect(ctx, scan.ListRepositories(worktrees), scan.Scope{SkipHistory: true}, lowHeapGrowth, func(snapshots []*scan.Snapshot, _ progress.Reporter) (err error) {
		plan, err = dedupe.NewUnsharePlan(ctx, snapshots, worktrees)
		return err
	})
	if err != nil {
		return err
	}
	document := view.NewSharingDocument(plan)
	s.reportRefusals(document.Refusals)
	if err := confirmAndShare(ctx, s, confirmation, plan, document); err != nil {
		return err
	}
	if len(plan.Refusals) > 0 {
		return exitFailure
	}
	return nil
}
