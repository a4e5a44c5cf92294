package cli

import (
	"context"
	"fmt"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/sparse"

	"github.com/spf13/cobra"
)

// coneCommandDefinition describes a subcommand that changes the cone of one worktree.
type coneCommandDefinition struct {
	operation    sparse.Operation
	use          string
	short        string
	example      string
	validateArgs cobra.PositionalArgs
}

var coneCommandDefinitions = []coneCommandDefinition{
	{
		operation:    sparse.Set,
		use:          "set DIR...",
		short:        "Check out only these directories",
		example:      "  wtjanitor sparse set -w fix-login apps/web packages/ui --yes",
		validateArgs: cobra.MinimumNArgs(1),
	},
	{
		operation:    sparse.Add,
		use:          "add DIR...",
		short:        "Check out these directories too",
		example:      "  wtjanitor sparse add -w fix-login apps/api --yes",
		validateArgs: cobra.MinimumNArgs(1),
	},
	{
		operation:    sparse.Remove,
		use:          "remove DIR...",
		short:        "Stop checking out these directories",
		example:      "  wtjanitor sparse remove -w fix-login apps/api --dry-run",
		validateArgs: cobra.MinimumNArgs(1),
	},
	{
		operation:    sparse.Disable,
		use:          "disable",
		short:        "Check out everything again",
		example:      "  wtjanitor sparse disable -w fix-login --yes",
		validateArgs: cobra.NoArgs,
	},
}

func newSparseChangeCommand(s *session, options *sparseOptions, definition coneCommandDefinition) *cobra.Command {
	command := &cobra.Command{
		Use:               definition.use,
		Short:             definition.short,
		Example:           definition.example,
		Args:              definition.validateArgs,
		ValidArgsFunction: completeDirectories,
		RunE: func(command *cobra.Command, args []string) error {
			return runSparseChange(command.Context(), s, *options, definition.operation, args)
		},
	}
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runSparseChange(ctx context.Context, s *session, options sparseOptions, operation sparse.Operation, dirArguments []string) error {
	confirmation := s.getConfirmationMode(options.isDryRun)
	worktree, err := s.openPresentWorktree(ctx, options.getWorktreeName(), confirmation.getAccess())
	if err != nil {
		return err
	}
	request, err := sparse.NewRequest(ctx, worktree, operation, dirArguments, disk.ResolvePath("."))
	if err != nil {
		return err
	}
	plan, err := planSparseChanges(ctx, s, worktree.Repo, request)
	if err != nil {
		return err
	}
	// The user named the worktree, so a refusal is a failure.
	document := view.NewSparseDocument(plan, false)
	s.reportRefusals(document.Refusals)
	return s.failIfReported(confirmAndChangeCones(ctx, s, confirmation, plan, document))
}

func newSparseSyncCommand(s *session, options *sparseOptions) *cobra.Command {
	command := &cobra.Command{
		Use:     "sync",
		Short:   "Apply Claude Code's worktree.sparsePaths to the agents' worktrees",
		Example: "  wtjanitor sparse sync --dry-run",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return runSparseSync(command.Context(), s, *options) },
	}
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runSparseSync(ctx context.Context, s *session, options sparseOptions) error {
	confirmation := s.getConfirmationMode(options.isDryRun)
	repo, worktrees, err := openSelectedWorktrees(ctx, s, options.worktreeName, confirmation.getAccess())
	if err != nil {
		return err
	}
	request, err := sparse.NewSyncRequest(ctx, repo, worktrees)
	if err != nil {
		return err
	}
	if request.Cone.IsFull {
		s.warn(view.NoSparsePathsWarning)
	}
	for _, missing := range request.MissingDirs {
		s.warn(view.DescribeMissingSparsePath(missing))
	}
	plan, err := planSparseChanges(ctx, s, repo, request)
	if err != nil {
		return err
	}
	return confirmAndChangeCones(ctx, s, confirmation, plan, view.NewSparseDocument(plan, true))
}

func planSparseChanges(ctx context.Context, s *session, repo *scan.Repository, request sparse.Request) (*sparse.Plan, error) {
	var plan *sparse.Plan
	err := s.inspect(ctx, []*scan.Repository{repo}, scan.Scope{SkipHistory: true}, lowHeapGrowth, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		plan, err = sparse.NewPlan(ctx, snapshots[0], request, reporter)
		return err
	})
	return plan, err
}

// confirmAndChangeCones confirms and applies plan, which document describes.
func confirmAndChangeCones(ctx context.Context, s *session, confirmation confirmationMode, plan *sparse.Plan, document *view.SparseDocument) error {
	if plan.EnablesWorktreeConfig {
		s.warn(view.WorktreeConfigWarning)
	}
	return s.confirmAndApply(ctx, confirmation, document, func(reporter progress.Reporter) view.ResultDocument {
		result := plan.Apply(ctx, s.locks, reporter)
		for _, attempt := range result.Attempts {
			if attempt.Err != nil {
				s.reportError(fmt.Errorf("%s: %w", attempt.Change.Worktree.Path, attempt.Err))
			}
		}
		return document.WithResult(result)
	})
}
