package view

import (
	"errors"
	"slices"
	"strings"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/schedule"
	"wtjanitor/internal/term"
	"wtjanitor/internal/textfile"
	"wtjanitor/sweep/retention"
)

// ScheduleAction is what a schedule command did to the scheduler's entry.
type ScheduleAction uint8

// The values of ScheduleAction.
const (
	ScheduleUnchanged ScheduleAction = iota
	ScheduleWouldInstall
	ScheduleInstalled
	ScheduleWouldKeep
	ScheduleKept
	ScheduleWouldRemove
	ScheduleRemoved
)

var scheduleActionVerbs = map[ScheduleAction]string{
	ScheduleWouldInstall: "Would install",
	ScheduleInstalled:    "Installed",
	ScheduleWouldKeep:    "Would keep",
	ScheduleKept:         "Kept",
	ScheduleWouldRemove:  "Would remove",
	ScheduleRemoved:      "Removed",
}

// ScheduleDocument is the output of schedule install, remove and status.
type ScheduleDocument struct {
	Header
	IsInstalled bool          `json:"installed"`
	Scheduler   string        `json:"scheduler"`
	Entry       string        `json:"entry"`
	Command     string        `json:"command"`
	Paths       []string      `json:"paths"`
	Env         []string      `json:"env"`
	LogPath     string        `json:"log"`
	LastRun     *auditlog.Run `json:"last_run"`
	action      ScheduleAction
}

// NewScheduleDocument takes a nil scheduler if no sweep is scheduled.
func NewScheduleDocument(action ScheduleAction, scheduler schedule.Scheduler, entry string, job schedule.Job) *ScheduleDocument {
	toString := func(raw textfile.RawString) string { return string(raw) }
	document := &ScheduleDocument{
		Entry:   entry,
		Paths:   mapSlice(job.Paths, toString),
		Env:     mapSlice(job.Env, toString),
		LogPath: auditlog.GetLogPath(),
		action:  action,
	}
	if scheduler != nil {
		document.IsInstalled = action != ScheduleWouldInstall && action != ScheduleRemoved
		document.Scheduler = scheduler.GetName()
		document.Command = FormatCommand("", job.GetArgs()...)
	}
	return document
}

// NewScheduleStatusDocument takes a nil lastRun if none is recorded.
func NewScheduleStatusDocument(scheduler schedule.Scheduler, entry string, job schedule.Job, lastRun *auditlog.Run) *ScheduleDocument {
	document := NewScheduleDocument(ScheduleUnchanged, scheduler, entry, job)
	document.LastRun = lastRun
	return document
}

// PrintText implements Printable.
func (d *ScheduleDocument) PrintText(out *term.Stream) {
	switch {
	case d.Scheduler == "":
		out.PrintLine("No sweep is scheduled.")
	case d.action == ScheduleUnchanged:
		out.PrintLine("A daily sweep is installed in %s:", d.Scheduler)
	default:
		out.PrintLine("%s this %s entry:", scheduleActionVerbs[d.action], d.Scheduler)
	}
	for line := range strings.Lines(d.Entry) {
		out.PrintLine("%s", strings.TrimSuffix(line, "\n"))
	}
	if d.Scheduler != "" && d.action != ScheduleRemoved {
		out.PrintLine("\nOnce a day it runs:\n  %s\nwith:", term.Bold.Apply(d.Command))
		for _, variable := range d.Env {
			out.PrintLine("  %s", variable)
		}
	}
	if d.action == ScheduleUnchanged && (d.IsInstalled || d.LastRun != nil) {
		out.PrintLine("")
		printLastRun(out, d.LastRun)
		out.PrintLine("The log is %s.", formatPath(d.LogPath))
	}
}

// PrintPolicySuggestion names the command that installs job with the recommended policy.
func PrintPolicySuggestion(out *term.Stream, job schedule.Job) {
	job.Flags = append(slices.Clone(job.Flags), "--"+retention.FlagRecommended)
	out.PrintLine("")
	out.PrintWrapped(0, "No policy is set, so only worktrees past the idle threshold are removed. To also remove merged ones and pack idle ones:")
	out.PrintLine("  %s", term.Bold.Apply(formatInstallCommand("", job)))
}

// formatInstallCommand returns the command that installs job. schedulerName may be empty.
func formatInstallCommand(schedulerName string, job schedule.Job) string {
	var args []string
	if schedulerName != "" {
		args = []string{"--with", schedulerName}
	}
	for _, path := range job.Paths {
		args = append(args, string(path))
	}
	return FormatCommand("schedule install", slices.Concat(args, []string{"--"}, job.Flags)...)
}

func printLastRun(out *term.Stream, run *auditlog.Run) {
	if run == nil {
		out.PrintLine("It has not run yet.")
		return
	}
	startTime := formatTimeAndAge(run.Started)
	if run.Finished == nil {
		out.PrintLine("The last run started %s, and has not finished.", startTime)
		return
	}
	out.PrintLine("The last run was %s. It freed %s.", startTime, formatSize(run.FreedBytes))
	if run.ExitCode != 0 {
		out.PrintLine("It ended with exit code %d:", run.ExitCode)
	}
	for _, failure := range run.Failures {
		out.PrintLine("  %s", failure)
	}
}

// DescribeReplacedJob words the warning that an installation replaced previous.
func DescribeReplacedJob(previous schedule.Job) string {
	return "this replaces the earlier daily sweep: " + FormatCommand("", previous.GetArgs()...)
}

// DescribeScheduleWarning returns "" for schedule.NoWarning.
func DescribeScheduleWarning(warning schedule.Warning) string {
	return map[schedule.Warning]string{
		schedule.NoCronDaemon: "no cron daemon is running, so the sweep will not start; " +
			"start one (on WSL: sudo service cron start), or use --with systemd",
		schedule.TimerInactive:       "the timer is not active; run systemctl --user enable --now " + schedule.SystemdTimer,
		schedule.NeedsFullDiskAccess: "macOS keeps scheduled jobs out of Documents and Desktop until wtjanitor is given Full Disk Access",
	}[warning]
}

func describeScheduleError(err error) (string, bool) {
	if errors.Is(err, schedule.ErrCronNotInstalled) {
		return "cron is not installed; install it, or use --with systemd", true
	}
	if tooLong, ok := errors.AsType[*schedule.CommandTooLongError](err); ok {
		return tooLong.Error() + "; move wtjanitor to a shorter path, or use --with systemd", true
	}
	if temporary, ok := errors.AsType[*schedule.TemporaryBinaryError](err); ok {
		return temporary.Error() + "; run go install ./cmd/wtjanitor, and schedule with that", true
	}
	if notScheduled, ok := errors.AsType[*schedule.PathNotScheduledError](err); ok {
		return notScheduled.Error() + "; see wtjanitor schedule status", true
	}
	return "", false
}
