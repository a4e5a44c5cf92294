package cli

import (
	"context"

	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/sweep"

	"github.com/spf13/cobra"
)

type stripOptions struct {
	names            []string
	isDryRun         bool
	discardArtifacts bool
}

func newStripCommand(s *session) *cobra.Command {
	var options stripOptions
	command := &cobra.Command{
		Use:   "strip WORKTREE...",
		Short: "Delete known build output, and store the other artifacts",
		Long: `Move artifacts, such as node_modules, target and .next, out of worktrees,
including dirty ones. Known build output is deleted, and must be built again.
The rest is stored, and wtjanitor unpack brings it back. Known secrets stay in
place. A worktree is refused if it is in use, locked or referenced by another
checkout.`,
		Example: `  wtjanitor strip fix-login --dry-run
  wtjanitor strip fix-login --yes`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			options.names = args
			return runStrip(command.Context(), s, options)
		},
	}
	addDiscardArtifactsFlag(command.Flags(), &options.discardArtifacts)
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runStrip(ctx context.Context, s *session, options stripOptions) error {
	mode := s.getConfirmationMode(options.isDryRun)
	worktrees, err := s.openWorktreesOrOrphans(ctx, options.names, mode.getAccess(), resolveExactWorktree)
	if err != nil {
		return err
	}
	var plan *sweep.Plan
	scope := scan.Scope{Targets: worktrees, SkipHistory: true}
	err = s.inspectAround(ctx, worktrees, scope, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		request := sweep.NamedRequest{Snapshots: snapshots, Worktrees: worktrees, Caller: inuse.Explicit, DiscardArtifacts: options.discardArtifacts}
		plan, err = sweep.NewStripPlan(ctx, request, reporter)
		return err
	})
	if err != nil {
		return err
	}
	return applyNamedPlan(ctx, s, mode, plan)
}
