package cli

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/schedule"
	"wtjanitor/internal/view"

	"github.com/spf13/cobra"
)

type scheduleRemoveOptions struct {
	// paths is empty to remove the whole job.
	paths         []string
	schedulerName string
	isDryRun      bool
}

func newScheduleRemoveCommand(s *session) *cobra.Command {
	var options scheduleRemoveOptions
	command := &cobra.Command{
		Use:     "remove [PATH...]",
		Short:   "Remove the daily sweep, or only some of its paths",
		Example: "  wtjanitor schedule remove",
		RunE: func(command *cobra.Command, args []string) error {
			options.paths = args
			return runScheduleRemove(command.Context(), s, options)
		},
	}
	addSchedulerFlag(command, &options.schedulerName)
	addDryRunFlag(command, &options.isDryRun)
	return command
}

func runScheduleRemove(ctx context.Context, s *session, options scheduleRemoveOptions) error {
	hasPaths := len(options.paths) > 0
	// An unreadable job file must not prevent the removal of the whole job.
	job, err := schedule.ReadJob(schedule.GetJobPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && hasPaths {
		return err
	}
	job, err = job.RemovePaths(resolvePersistentPaths(ctx, options.paths))
	if err != nil {
		return err
	}
	scheduler, entry, err := schedule.FindInstalled(ctx, schedule.SelectSchedulers(options.schedulerName))
	if err != nil {
		return err
	}

	keepsEntry := hasPaths && job.HasTargets()
	var action view.ScheduleAction
	switch {
	case scheduler == nil:
		action = view.ScheduleUnchanged
	case options.isDryRun && keepsEntry:
		action = view.ScheduleWouldKeep
	case options.isDryRun:
		action = view.ScheduleWouldRemove
	case keepsEntry:
		action = view.ScheduleKept
		err = job.Save()
	default:
		action = view.ScheduleRemoved
		err = schedule.Remove(ctx, scheduler)
	}
	if err != nil {
		return err
	}
	if scheduler != nil && !options.isDryRun {
		s.logScheduleEvent(auditlog.Entry{Action: "schedule remove", Detail: strings.Join(options.paths, " ")})
	}
	s.printDocument(view.NewScheduleDocument(action, scheduler, entry, job))
	return nil
}
