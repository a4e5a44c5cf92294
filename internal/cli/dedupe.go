package cli

import (
	"context"

	"wtjanitor/dedupe"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"

	"github.com/spf13/cobra"
)

type dedupeOptions struct {
	scope      searchScope
	sharing    sharingFlags
	sourceName string
	effort     usage.Effort
	isDryRun   bool
}

func newDedupeCommand(s *session) *cobra.Command {
	var options dedupeOptions
	command := &cobra.Command{
		Use:   "dedupe [PATH...]",
		Short: "Make identical files share their storage",
		Long: `Make identical files share their storage.

The default mode, reflink, keeps worktrees fully isolated and requires XFS,
btrfs, APFS or ZFS. Hard links and symlinks work on any filesystem but give up
isolation, so they are never a fallback: select them with --mode, and add
--accept-isolation-risk.`,
		Example: `  wtjanitor dedupe --dry-run
  wtjanitor dedupe ~/src --yes
  wtjanitor dedupe --mode hardlink --accept-isolation-risk --yes`,
		RunE: func(command *cobra.Command, args []string) error {
			options.scope.paths = args
			return runDedupe(command.Context(), s, options)
		},
	}
	options.scope.addFlags(command)
	options.sharing.addFlags(command)
	command.Flags().StringVar(&options.sourceName, "source", "", "symlink to this `WORKTREE` instead of the main checkout")
	registerFlagCompletion(command, "source", completeWorktrees)
	addExactFlag(command, &options.effort)
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runDedupe(ctx context.Context, s *session, options dedupeOptions) error {
	if options.sourceName != "" && options.sharing.mode != dedupe.Symlink {
		return newUsageError("--source requires --mode symlink")
	}
	needsRiskAcceptance := options.sharing.needsRiskAcceptance()
	confirmation := s.getConfirmationMode(options.isDryRun || needsRiskAcceptance)
	repos, err := s.openRepositories(ctx, options.scope, confirmation.getAccess())
	if err != nil {
		return err
	}
	source, err := resolveSymlinkSource(repos, options.sourceName)
	if err != nil {
		return err
	}

	var plan *dedupe.Plan
	var alternatives *dedupe.Alternatives
	var scanErrors []error
	err = s.inspect(ctx, repos, scan.Scope{SkipHistory: true}, highHeapGrowth, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		for _, snapshot := range snapshots {
			scanErrors = append(scanErrors, snapshot.ListErrors()...)
		}
		plan, err = dedupe.NewPlan(ctx, snapshots, dedupe.Options{Mode: options.sharing.mode, Effort: options.effort, Source: source}, reporter)
		if err != nil {
			return err
		}
		// The alternatives are expensive to estimate, and --quiet text does not show them.
		if plan.Mode == dedupe.Reflink && (s.globals.isJSON || !s.globals.isQuiet) {
			alternatives, err = plan.EstimateAlternatives(ctx, snapshots)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.reportErrors(scanErrors)

	document := view.NewSharingDocument(plan).WithAlternatives(alternatives, options.scope.formatArgs())
	view.PrintIsolationWarning(s.stderr, plan.Mode, plan.Links)
	if err := confirmAndShare(ctx, s, confirmation, plan, document); err != nil {
		return err
	}
	if needsRiskAcceptance && !options.isDryRun && document.HasWork() {
		return errIsolationRiskNotAccepted
	}
	return nil
}

// resolveSymlinkSource returns the worktree of --source, or nil if name is empty.
func resolveSymlinkSource(repos []*scan.Repository, name string) (*scan.Worktree, error) {
	if name == "" {
		return nil, nil
	}
	if len(repos) != 1 {
		return nil, newUsageError("--source takes one repository at a time")
	}
	return resolveExactWorktree(repos[0], name)
}

// confirmAndShare confirms and applies a plan of dedupe or unshare, which document describes.
func confirmAndShare(ctx context.Context, s *session, confirmation confirmationMode, plan *dedupe.Plan, document *view.SharingDocument) error {
	return s.confirmAndApply(ctx, confirmation, document, func(reporter progress.Reporter) view.ResultDocument {
		result := plan.Apply(ctx, s.locks, reporter)
		s.reportErrors(view.ListSkipErrors(result))
		return document.WithResult(result)
	})
}
