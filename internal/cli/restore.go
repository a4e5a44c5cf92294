package cli

import (
	"cmp"
	"context"
	"time"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/view"
	"wtjanitor/restore"
	"wtjanitor/scan"

	"github.com/spf13/cobra"
)

type restoreOptions struct {
	destination   string
	exportPath    string
	skipArtifacts bool
	isAll         bool
	isCheck       bool
	isEdits       bool
	isForget      bool
	isDryRun      bool
	// minAge is nil unless --older-than is given.
	minAge *time.Duration
}

func newRestoreCommand(s *session) *cobra.Command {
	var options restoreOptions
	command := &cobra.Command{
		Use:   "restore [WORKTREE|ID]",
		Short: "Restore a removed worktree, or list the restore records",
		Long: `Restore a removed worktree, with its branch, sparse paths, reflog, saved files
and stored artifacts. With no argument, list the records. Nothing is ever
overwritten, and a record stays until --forget deletes it.`,
		Example: `  wtjanitor restore
  wtjanitor restore old-spike
  wtjanitor restore old-spike --to ../spike
  wtjanitor restore --check
  wtjanitor restore --export old-spike.tar old-spike
  wtjanitor restore --forget --older-than 90d --yes`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRecords,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("export") && options.exportPath == "" {
				return newUsageError("--export needs a file name")
			}
			return runRestore(command.Context(), s, options, cmp.Or(args...))
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.destination, "to", "", "restore into `DIR` instead of the original path")
	flags.BoolVar(&options.skipArtifacts, "no-artifacts", false, "leave the stored artifacts packed, for a later unpack")
	flags.BoolVar(&options.isAll, "all", false, "list the records of every repository that report --all finds")
	flags.BoolVar(&options.isCheck, "check", false, "verify every record and the store")
	flags.StringVar(&options.exportPath, "export", "", "write a record to the new tar archive `FILE`")
	flags.BoolVar(&options.isEdits, "edits", false, "apply saved dependency edits to a fresh install")
	flags.BoolVar(&options.isForget, "forget", false, "delete records permanently")
	addDurationFlag(flags, &options.minAge, "older-than", "with --forget, select the records older than `D`")
	addDryRunFlag(command, &options.isDryRun)
	command.MarkFlagsMutuallyExclusive("forget", "edits", "check", "export", "all", "no-artifacts")
	command.MarkFlagsMutuallyExclusive("forget", "check", "export", "all", "to")
	return command
}

var completeRecords = newRepositoryCompletion(func(_ context.Context, repo *scan.Repository) []string {
	records, _ := record.List(repo.Git.GitDir) // The restore command reports the unreadable ones.
	var names []string
	for _, saved := range records {
		names = append(names, saved.ID, saved.GetWorktreeName())
	}
	return names
})

func runRestore(ctx context.Context, s *session, options restoreOptions, name string) error {
	request := restore.Request{Name: name, Destination: options.destination, SkipArtifacts: options.skipArtifacts}
	mode := s.getConfirmationMode(options.isDryRun)
	switch {
	case options.minAge != nil && !options.isForget:
		return newUsageError("--older-than requires --forget")
	case options.isForget && name == "" && options.minAge == nil:
		return newUsageError("name a record to forget, or give --older-than; 0 selects all records")
	case name == "" && (options.isEdits || options.skipArtifacts || options.destination != ""):
		return newUsageError("name the worktree or record to restore")
	case name == "" && options.exportPath != "":
		return newUsageError("name the worktree or record to export, after the file name")
	case name != "" && (options.isCheck || options.isAll):
		return newUsageError("--check and --all cover every record, and take no name")
	case options.isCheck:
		return checkRecords(ctx, s)
	case options.isAll:
		return listAllRecords(ctx, s)
	case options.exportPath != "":
		return exportRecord(ctx, s, name, options)
	case options.isForget:
		forgetRequest := restore.ForgetRequest{Name: name}
		if options.minAge != nil {
			forgetRequest.MinAge = *options.minAge
		}
		return forgetRecords(ctx, s, forgetRequest, mode)
	case options.isEdits:
		return restoreEdits(ctx, s, request, mode)
	case name == "":
		return listRecords(ctx, s)
	default:
		return restoreWorktree(ctx, s, request, options.isDryRun)
	}
}

// restoreWorktree needs no confirmation, because it overwrites nothing.
func restoreWorktree(ctx context.Context, s *session, request restore.Request, isDryRun bool) error {
	// The repository's lock keeps a forget from deleting the record and its content meanwhile.
	access := waitingWriteAccess
	if isDryRun {
		access = readAccess
	}
	repo, err := s.openEnclosingRepository(ctx, access)
	if err != nil {
		return err
	}
	var lock *repolock.Lock
	if !isDryRun {
		lock, err = s.getLock(repo)
		if err != nil {
			return err
		}
		request.Recoveries = lock.Recoveries
	}
	plan, err := restore.NewPlan(repo, request)
	if err != nil {
		return err
	}
	document := view.NewRestoreDocument(plan)
	if !isDryRun {
		var result restore.Result
		err = s.stderr.ShowProgress("Restoring", func(counter *progress.Counter) error {
			result = plan.Apply(ctx, lock, counter)
			return result.Err
		})
		if err != nil {
			return err
		}
		s.reportError(result.IncompleteErr)
		if result.IsHistoryRewritten {
			s.warn(view.DescribeHistoryRewrite(plan, result))
		}
		document = document.WithResult(result)
	}
	// Unlike printDocument, this reports the change under --quiet too.
	if s.globals.isJSON {
		s.writeJSON(document)
	} else {
		document.PrintText(s.stdout)
	}
	return nil
}

func restoreEdits(ctx context.Context, s *session, request restore.Request, mode confirmationMode) error {
	repo, err := s.openEnclosingRepository(ctx, mode.getAccess())
	if err != nil {
		return err
	}
	var plan *restore.EditsPlan
	err = s.stderr.ShowProgress("Comparing", func(counter *progress.Counter) (err error) {
		plan, err = restore.NewEditsPlan(ctx, repo, request, counter)
		return err
	})
	if err != nil {
		return err
	}
	s.reportErrors(plan.Errors)
	document := view.NewEditsDocument(plan)
	s.reportRefusals(document.Refusals)
	err = s.confirmAndApply(ctx, mode, document, func(progress.Reporter) view.ResultDocument {
		lock, err := s.getLock(repo)
		if err != nil {
			s.reportError(err)
			return document
		}
		result := plan.Apply(ctx, lock)
		s.reportError(result.Err)
		return document.WithResult(result)
	})
	return s.failIfReported(err)
}
