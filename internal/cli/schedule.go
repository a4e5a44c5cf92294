package cli

import (
	"context"
	"slices"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/schedule"
	"wtjanitor/internal/view"

	"github.com/spf13/cobra"
)

func newScheduleCommand(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "schedule",
		Short: "Run the sweep unattended, once a day",
		Long: `Run the sweep once a day, at low priority, from cron (the default on Linux), a
systemd user timer, or launchd (the default on macOS). A run that was missed
while the machine was asleep or off starts after it resumes.`,
		Example: `  wtjanitor schedule install ~/src -- --merged-after 1d
  wtjanitor schedule status`,
	}
	return newGroupCommand(command,
		newScheduleInstallCommand(s), newScheduleStatusCommand(s), newScheduleRemoveCommand(s), newScheduleRunCommand(s))
}

func addSchedulerFlag(command *cobra.Command, schedulerName *string) {
	var names []string
	for _, scheduler := range schedule.ListSchedulers() {
		names = append(names, scheduler.GetName())
	}
	addChoiceFlag(command, schedulerName, "with", "use this `SCHEDULER`", names...)
}

// resolvePersistentPaths replaces a path inside a repository with its main checkout,
// because a sweep may remove the worktree that the user is in.
func resolvePersistentPaths(ctx context.Context, paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if repo, err := readEnclosingRepository(ctx, path); err == nil {
			resolved = append(resolved, repo.Path)
		} else {
			resolved = append(resolved, disk.ResolvePath(path))
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

// logScheduleEvent writes an audit log entry that belongs to no repository. A failure is only a warning.
func (s *session) logScheduleEvent(entry auditlog.Entry) { s.warnOfLogError(auditlog.Append(entry)) }

func (s *session) warnIfNotReady(ctx context.Context, scheduler schedule.Scheduler) {
	if warning := scheduler.CheckReadiness(ctx); warning != schedule.NoWarning {
		s.warn(view.DescribeScheduleWarning(warning))
	}
}

func newScheduleStatusCommand(s *session) *cobra.Command {
	var schedulerName string
	command := &cobra.Command{
		Use:     "status",
		Short:   "Show the daily sweep and the result of its last run",
		Example: "  wtjanitor schedule status",
		RunE: func(command *cobra.Command, _ []string) error {
			return runScheduleStatus(command.Context(), s, schedulerName)
		},
	}
	addSchedulerFlag(command, &schedulerName)
	return command
}

func runScheduleStatus(ctx context.Context, s *session, schedulerName string) error {
	scheduler, entry, err := schedule.FindInstalled(ctx, schedule.SelectSchedulers(schedulerName))
	if err != nil {
		return err
	}
	var job schedule.Job
	if scheduler != nil {
		job, err = schedule.ReadJob(schedule.GetJobPath())
		s.reportError(err)
	}
	lastRun, err := auditlog.ReadLastRun()
	s.reportError(err)
	s.printDocument(view.NewScheduleStatusDocument(scheduler, entry, job, lastRun))
	if scheduler != nil {
		s.warnIfNotReady(ctx, scheduler)
	}
	return nil
}
