package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/schedule"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type scheduleInstallOptions struct {
	scope         searchScope
	sweepArgs     []string
	schedulerName string
	isDryRun      bool
}

func newScheduleInstallCommand(s *session) *cobra.Command {
	var options scheduleInstallOptions
	command := &cobra.Command{
		Use:   "install [PATH...] [-- SWEEP FLAGS]",
		Short: "Install the daily sweep, replacing any earlier one",
		Example: `  wtjanitor schedule install --dry-run
  wtjanitor schedule install ~/src -- --recommended`,
		RunE: func(command *cobra.Command, args []string) error {
			dashIndex := command.ArgsLenAtDash()
			if dashIndex < 0 {
				dashIndex = len(args)
			}
			options.scope.paths = args[:dashIndex]
			options.sweepArgs = args[dashIndex:]
			return runScheduleInstall(command.Context(), s, options)
		},
	}
	options.scope.addFlags(command)
	addSchedulerFlag(command, &options.schedulerName)
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runScheduleInstall(ctx context.Context, s *session, options scheduleInstallOptions) error {
	job, locations, err := newScheduleJob(ctx, options)
	if err != nil {
		return err
	}
	scheduler := schedule.SelectSchedulers(options.schedulerName)[0]
	entry, err := schedule.BuildEntry(scheduler)
	if err != nil {
		return err
	}
	if options.isDryRun {
		s.printDocument(view.NewScheduleDocument(view.ScheduleWouldInstall, scheduler, entry, job))
		s.suggestPolicyIfUnset(ctx, job, locations)
		return nil
	}
	previousJob, previousErr := schedule.ReadJob(schedule.GetJobPath())
	if err := schedule.Install(ctx, scheduler, entry, job); err != nil {
		return err
	}
	document := view.NewScheduleDocument(view.ScheduleInstalled, scheduler, entry, job)
	s.logScheduleEvent(auditlog.Entry{Action: "schedule", Detail: document.Command})
	s.printDocument(document)
	if previousErr == nil && !slices.Equal(previousJob.GetArgs(), job.GetArgs()) {
		s.warn(view.DescribeReplacedJob(previousJob))
	}
	s.warnIfNotReady(ctx, scheduler)
	s.suggestPolicyIfUnset(ctx, job, locations)
	return nil
}

// suggestPolicyIfUnset names the recommended policy, unless a flag or a repository's key sets a rule.
func (s *session) suggestPolicyIfUnset(ctx context.Context, job schedule.Job, locations []scan.Location) {
	hasPolicyKey := func(location scan.Location) bool {
		repo, err := scan.Open(ctx, location)
		return err == nil && retention.IsConfigured(repo.Config)
	}
	hasPolicyFlag := slices.ContainsFunc(job.Flags, func(flag string) bool { return flag != "--all" })
	if !s.globals.isJSON && !hasPolicyFlag && !slices.ContainsFunc(locations, hasPolicyKey) {
		view.PrintPolicySuggestion(s.stdout, job)
	}
}

// newScheduleJob rejects now the flags and paths that every scheduled sweep would reject.
func newScheduleJob(ctx context.Context, options scheduleInstallOptions) (schedule.Job, []scan.Location, error) {
	sweepArgs := options.sweepArgs
	if options.scope.isAll {
		sweepArgs = append([]string{"--all"}, sweepArgs...)
	}
	isAll, err := parseSweepArgs(sweepArgs)
	if err != nil {
		return schedule.Job{}, nil, err
	}
	scope := searchScope{paths: options.scope.paths, isAll: isAll}
	found, err := scope.findRepositories(ctx)
	if err != nil || len(found.Errors) > 0 {
		return schedule.Job{}, nil, errors.Join(err, errors.Join(found.Errors...))
	}
	paths := scope.paths
	if len(paths) == 0 && !isAll {
		paths = []string{"."}
	}
	return schedule.NewJob(resolvePersistentPaths(ctx, paths), sweepArgs), found.Locations, nil
}

// parseSweepArgs validates the arguments after "--", and reports whether they set --all.
func parseSweepArgs(args []string) (bool, error) {
	flags := pflag.NewFlagSet("sweep", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var options sweepOptions
	options.addFlags(flags)
	isAll := flags.Bool("all", false, "")
	flags.BoolP("yes", "y", false, "")
	flags.BoolP("quiet", "q", false, "")
	if err := flags.Parse(args); err != nil {
		return false, newUsageError("after --: %w", err)
	}
	if flags.NArg() > 0 {
		return false, newUsageError("unexpected argument %q after --: expected only flags of sweep", flags.Arg(0))
	}
	return *isAll, options.validate()
}
