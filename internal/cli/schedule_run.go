package cli

import (
	"context"
	"fmt"
	"time"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/schedule"
	"wtjanitor/internal/view"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
)

// maxRecordedErrors bounds the size of the record of a run.
const maxRecordedErrors = 20

type scheduleRunOptions struct {
	jobPath   string
	onlyIfDue bool
}

func newScheduleRunCommand(s *session) *cobra.Command {
	var options scheduleRunOptions
	command := &cobra.Command{
		Use:     "run JOB",
		Short:   "Run the sweep of a job file; the scheduler calls this",
		Example: "  wtjanitor schedule run ~/.config/wtjanitor/schedule.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.jobPath = args[0]
			return runScheduledJob(command.Context(), s, options)
		},
	}
	command.Flags().BoolVar(&options.onlyIfDue, "when-due", false, "do nothing if a run finished within the last day")
	return command
}

func runScheduledJob(ctx context.Context, s *session, options scheduleRunOptions) error {
	job, err := schedule.ReadJob(options.jobPath)
	if err != nil {
		return err
	}
	if err := job.ApplyEnvironment(); err != nil {
		return err
	}
	lastRun, _ := auditlog.ReadLastRun() // an unreadable record counts as no run
	if options.onlyIfDue && !schedule.IsDue(lastRun, time.Now(), int(exitLocked), int(exitInterrupted)) {
		return nil
	}

	// A full disk must not stop the sweep, so errors of these two writes are ignored.
	run := auditlog.Run{Started: auditlog.GetTimestamp(), Failures: []string{}}
	_ = auditlog.SaveRun(run)
	_ = auditlog.Append(auditlog.Entry{Action: "start", Detail: shellescape.QuoteCommand(job.GetArgs())})

	sweepSession := newSession(s.stdin, s.stdout.Writer, s.stderr.Writer)
	code := sweepSession.execute(ctx, job.GetArgs())

	errorMessages := sweepSession.state.errorMessages
	run.Finished = new(auditlog.GetTimestamp())
	run.ExitCode = int(code)
	run.FreedBytes = sweepSession.state.freedBytes
	run.Failures = append(run.Failures, errorMessages[:min(maxRecordedErrors, len(errorMessages))]...)
	detail := fmt.Sprintf("exit code %d %s", run.ExitCode, view.FormatList(run.Failures))
	s.logScheduleEvent(auditlog.Entry{Action: "finish", Bytes: run.FreedBytes, Detail: detail})
	if err := auditlog.SaveRun(run); err != nil {
		s.warn("cannot record the run: " + view.DescribeError(err))
	}
	return code
}
