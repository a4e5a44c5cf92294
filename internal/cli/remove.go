package cli

import (
	"context"
	"errors"
	"io/fs"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/sweep"

	"github.com/spf13/cobra"
)

type removeOptions struct {
	names            []string
	isHook           bool
	isDryRun         bool
	discardArtifacts bool
}

func newRemoveCommand(s *session) *cobra.Command {
	var options removeOptions
	command := &cobra.Command{
		Use:     "remove WORKTREE...",
		Aliases: []string{"rm"},
		Short:   "Remove worktrees now, if they have no unsaved work",
		Long: `Remove worktrees now, whatever their idle time and origin. Every other check of
a sweep applies, and there is no --force. Branches and stashes are never deleted.
If the directory was deleted already, its registration and commits are saved,
and git forgets the worktree.`,
		Example: `  wtjanitor remove fix-login --dry-run
  wtjanitor remove fix-login --yes`,
		Args:              validateArgsUnlessHook(&options.isHook, cobra.MinimumNArgs(1)),
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			options.names = args
			return runRemove(command.Context(), s, options)
		},
	}
	command.Flags().BoolVar(&options.isHook, "hook", false, "run as Claude Code's WorktreeRemove hook; implies --yes")
	addDiscardArtifactsFlag(command.Flags(), &options.discardArtifacts)
	addDryRunFlag(command, &options.isDryRun)
	command.MarkFlagsMutuallyExclusive("hook", "dry-run")
	return command
}

func runRemove(ctx context.Context, s *session, options removeOptions) error {
	names := options.names
	mode := s.getConfirmationMode(options.isDryRun)
	access := mode.getAccess()
	caller := inuse.Explicit
	if options.isHook {
		input, err := agent.ParseHookInput(s.stdin)
		if err != nil {
			return err
		}
		if input.WorktreePath == "" {
			return errors.New(`the hook's input has no "worktree_path"`)
		}
		// Claude Code keeps the session if the hook fails, although there is nothing left to remove.
		if _, err := disk.Lstat(input.WorktreePath); errors.Is(err, fs.ErrNotExist) {
			return applyNamedPlan(ctx, s, preconfirmed, &sweep.Plan{})
		}
		names = []string{input.WorktreePath}
		mode = preconfirmed
		access = waitingWriteAccess
		caller = inuse.Hook
	}
	worktrees, err := s.openWorktreesOrOrphans(ctx, names, access, resolveExactWorktree)
	if err != nil {
		return err
	}
	var plan *sweep.Plan
	err = s.inspectAround(ctx, worktrees, scan.Scope{Targets: worktrees}, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		request := sweep.NamedRequest{Snapshots: snapshots, Worktrees: worktrees, Caller: caller, DiscardArtifacts: options.discardArtifacts}
		plan, err = sweep.NewRemovalPlan(ctx, request, reporter)
		return err
	})
	if err != nil {
		return err
	}
	return applyNamedPlan(ctx, s, mode, plan)
}
