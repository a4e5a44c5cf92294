package cli

import (
	"context"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/sweep"

	"github.com/spf13/cobra"
)

func newSweepCommand(s *session) *cobra.Command {
	var options sweepOptions
	command := &cobra.Command{
		Use:        "sweep [PATH...]",
		SuggestFor: []string{"prune", "clean"},
		Short:      "Remove idle worktrees that have no unsaved work",
		Long: `Remove the worktrees of agents that have been idle for the idle threshold.
A worktree with changes, untracked files or unpushed commits is always kept.
Ignored files such as .env are saved first, and so is everything in artifacts
that is not known build output; wtjanitor restore undoes a removal.

The idle threshold is the first of these that is set: --older-than, git config
wtjanitor.olderThan, Claude Code's cleanupPeriodDays. The default is 30 days.

Every policy flag has a git config key, such as wtjanitor.packAfter. A flag
overrides a key, and a key overrides --recommended. The value off disables a rule.`,
		Example: `  wtjanitor sweep --dry-run
  wtjanitor sweep --recommended --yes
  wtjanitor sweep --keep 5 --delete-branches --exclude fix-login --yes
  wtjanitor sweep ~/src --dedupe --min-free 1MB --yes --quiet`,
		RunE: func(command *cobra.Command, args []string) error {
			options.scope.paths = args
			return runSweep(command.Context(), s, options)
		},
	}
	options.scope.addFlags(command)
	options.addFlags(command.Flags())
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runSweep(ctx context.Context, s *session, options sweepOptions) error {
	if err := options.validate(); err != nil {
		return err
	}
	mode := s.getConfirmationMode(options.isDryRun)
	repos, err := s.openRepositories(ctx, options.scope, mode.getAccess())
	if err != nil {
		return err
	}
	plan, err := planSweep(ctx, s, repos, options)
	if err != nil {
		return err
	}
	skippedCount := 0
	for _, repository := range plan.Repositories {
		if repository.Threshold.Err != nil {
			s.reportError(view.NewNotSweptError(repository))
			skippedCount++
		}
	}
	s.reportErrors(view.ListUnreadableErrors(plan))
	s.reportErrors(plan.Errors)
	shortfallBytes := plan.PredictShortfall()
	// A plan that is applied reports its measured shortfall instead.
	if mode == previewOnly || mode != preconfirmed && !plan.HasWork() {
		reportShortfall(s, shortfallBytes)
	}
	document := view.NewSweepDocument(plan, view.SweepFormat{Args: options.formatArgs(), IsVerbose: options.isVerbose})
	err = s.confirmAndApply(ctx, mode, document, func(reporter progress.Reporter) view.ResultDocument {
		result := plan.Apply(ctx, s.locks, reporter)
		for _, attempt := range result.Attempts {
			// For a sweep, keeping a worktree that has changed is a success.
			if attempt.Err != nil && !attempt.IsKept() {
				s.reportError(view.NewAttemptError(attempt))
			}
		}
		s.reportErrors(result.CleanupErrors)
		s.reportErrors(view.ListSkipErrors(result.Dedupe))
		shortfallBytes = result.ShortfallBytes
		reportShortfall(s, shortfallBytes)
		return document.WithResult(result)
	})
	switch {
	case err != nil:
		return err
	case skippedCount > 0 && skippedCount == len(repos):
		return exitFailure
	case shortfallBytes > 0:
		return exitPartial
	}
	return nil
}

// planSweep scans nothing if every repository has a free-space target that is met already.
func planSweep(ctx context.Context, s *session, repos []*scan.Repository, flags sweepOptions) (*sweep.Plan, error) {
	excludedPaths, err := resolveExcludedPaths(repos, flags.excludedNames)
	if err != nil {
		return nil, err
	}
	options := sweep.Options{Flags: flags.policy, ExcludedPaths: excludedPaths, DiscardArtifacts: flags.discardArtifacts}
	plan := sweep.NewPlanIfTargetsMet(repos, options)
	if plan != nil {
		return plan, nil
	}
	err = s.inspect(ctx, repos, scan.Scope{}, lowHeapGrowth, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		plan, err = sweep.NewPlan(ctx, snapshots, options, reporter)
		return err
	})
	return plan, err
}

func reportShortfall(s *session, shortfallBytes int64) {
	if shortfallBytes > 0 {
		s.reportError(view.NewShortfallError(shortfallBytes))
	}
}

// applyNamedPlan confirms and applies the plan of remove or strip. The user named
// the worktrees, so the command fails if any of them is kept or refused.
func applyNamedPlan(ctx context.Context, s *session, mode confirmationMode, plan *sweep.Plan) error {
	document := view.NewNamedSweepDocument(plan)
	for _, evaluation := range plan.Kept {
		s.reportError(view.NewKeptError(evaluation))
	}
	s.reportRefusals(document.Refusals)
	err := s.confirmAndApply(ctx, mode, document, func(reporter progress.Reporter) view.ResultDocument {
		result := plan.Apply(ctx, s.locks, reporter)
		for _, attempt := range result.Attempts {
			if attempt.Err != nil {
				s.reportError(view.NewAttemptError(attempt))
			}
		}
		return document.WithResult(result)
	})
	return s.failIfReported(err)
}
