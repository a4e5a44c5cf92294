package cli

import (
	"context"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"

	"github.com/spf13/cobra"
)

type packOptions struct {
	names    []string
	isDryRun bool
}

func newPackCommand(s *session) *cobra.Command {
	var options packOptions
	command := &cobra.Command{
		Use:   "pack WORKTREE...",
		Short: "Move artifacts into the compressed store, and keep the worktrees",
		Long: `Move artifacts, such as node_modules, target and .next, into the repository's
compressed, deduplicated store. unpack restores them exactly, so dirty and
unpushed worktrees qualify. A worktree is refused if it is in use, locked or
referenced by another checkout. An artifact is skipped if packing frees nothing.

Each node_modules is replaced by stubs: an import fails with a message, and a
tool in node_modules/.bin unpacks the worktree before it runs.`,
		Example: `  wtjanitor pack fix-login --dry-run
  wtjanitor pack fix-login --yes`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			options.names = args
			return runPack(command.Context(), s, options)
		},
	}
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runPack(ctx context.Context, s *session, options packOptions) error {
	mode := s.getConfirmationMode(options.isDryRun)
	worktrees, err := s.openWorktreesOrOrphans(ctx, options.names, mode.getAccess(), resolveExactWorktree)
	if err != nil {
		return err
	}
	for _, worktree := range worktrees {
		s.reportError(worktree.CheckPresent())
	}
	var plan *pack.Plan
	scope := scan.Scope{Targets: worktrees, SkipHistory: true}
	err = s.inspectAround(ctx, worktrees, scope, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		plan, err = pack.NewPlan(ctx, snapshots, pack.Options{Worktrees: listWalked(snapshots, worktrees), Caller: inuse.Explicit}, reporter)
		return err
	})
	if err != nil {
		return err
	}
	document := view.NewPackDocument(plan)
	s.reportRefusals(document.Refusals)
	err = s.confirmAndApply(ctx, mode, document, func(reporter progress.Reporter) view.ResultDocument {
		meter := plan.NewFreeSpaceMeter()
		result := plan.Apply(ctx, s.locks, reporter)
		s.reportErrors(view.ListPackErrors(result))
		return document.WithResult(result, meter.MeasureGain())
	})
	return s.failIfReported(err)
}

// listWalked returns the snapshot of each of worktrees that has one.
func listWalked(snapshots []*scan.Snapshot, worktrees []*scan.Worktree) []*scan.WorktreeSnapshot {
	var walked []*scan.WorktreeSnapshot
	for _, worktree := range worktrees {
		for _, snapshot := range snapshots {
			if found := snapshot.Get(worktree); found != nil {
				walked = append(walked, found)
			}
		}
	}
	return walked
}
