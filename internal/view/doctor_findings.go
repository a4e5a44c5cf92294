package view

import (
	"fmt"
	"slices"
	"time"

	"wtjanitor/doctor"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/schedule"
	"wtjanitor/internal/units"
	"wtjanitor/sweep/retention"
)

func describeGit(diagnosis doctor.Diagnosis) finding {
	if diagnosis.GitErr != nil {
		return newErrorFinding("git", DescribeError(diagnosis.GitErr), "install git 2.36 or later, and put it on PATH")
	}
	return newPassedFinding("git", diagnosis.GitVersion)
}

func describeSchedule(state doctor.Schedule) []finding {
	const check = "schedule"
	install := FormatCommand("schedule install --all -- --recommended")
	switch {
	case state.Err != nil:
		return []finding{newErrorFinding(check, DescribeError(state.Err), install)}
	case state.Scheduler == nil:
		return []finding{newAdviceFinding(check, "no daily sweep is installed", FormatCommand("schedule install -- --recommended"))}
	}
	findings := []finding{newPassedFinding(check, state.Scheduler.GetName()+" runs "+FormatCommand("", state.Job.GetArgs()...))}
	if state.Warning != schedule.NoWarning {
		findings = append(findings, newErrorFinding(check, DescribeScheduleWarning(state.Warning), "start that service, or install again with another --with"))
	}
	if state.RunsOtherBinary {
		findings = append(findings, newAdviceFinding(check, "the entry runs another wtjanitor binary than this one", formatInstallCommand(state.Scheduler.GetName(), state.Job)))
	}
	return append(findings, describeLastRun(state))
}

func describeLastRun(state doctor.Schedule) finding {
	const check = "last-run"
	const overdueAge = 3 * units.Day
	runNow := FormatCommand("schedule run", schedule.GetJobPath())
	run := state.LastRun
	switch {
	case run == nil:
		return newAdviceFinding(check, "the daily sweep has not run yet", runNow)
	case run.Finished == nil:
		return newAdviceFinding(check, "the run that started "+formatTimeAndAge(run.Started)+" has not finished", runNow)
	case run.ExitCode != 0:
		detail := fmt.Sprintf("the run of %s ended with exit code %d: %s", formatTimeAndAge(run.Started), run.ExitCode, FormatList(run.Failures))
		return newErrorFinding(check, detail, runNow)
	case time.Since(run.Started) > overdueAge:
		return newAdviceFinding(check, "the last run was "+formatTimeAndAge(run.Started), runNow)
	}
	return newPassedFinding(check, formatTimeAndAge(run.Started)+"; it freed "+formatSize(run.FreedBytes))
}

func describeReflinks(repository doctor.Repository) finding {
	const check = "reflinks"
	filesystem := repository.Filesystem.Type
	switch {
	case repository.Sharing.SupportsReflinks():
		return newPassedFinding(check, filesystem+" supports reflinks, so dedupe and new share files")
	case repository.Sharing == disk.SharingUnknown:
		return newAdviceFinding(check, "only writing a file would show whether "+filesystem+" supports reflinks",
			FormatCommand("dedupe --dry-run", repository.Repo.Path))
	case repository.Resolution.Policy.PackAfter != nil:
		return newPassedFinding(check, filesystem+" has no reflinks; idle worktrees are packed instead")
	}
	return newAdviceFinding(check, filesystem+" has no reflinks, so only packing frees the dependencies of worktrees that stay",
		formatConfigCommand(repository, "wtjanitor.recommended", "true"))
}

func formatConfigCommand(repository doctor.Repository, args ...string) string {
	return formatShellCommand(append([]string{"git", "-C", repository.Repo.Path, "config"}, args...)...)
}

// describePolicy has one finding for each value that is set, with its source.
func describePolicy(repository doctor.Repository) []finding {
	const check = "policy"
	if err := repository.Threshold.Err; err != nil {
		listKeys := formatConfigCommand(repository, "--show-origin", "--get-regexp", `^wtjanitor\.`)
		return []finding{newErrorFinding(check, "nothing is swept until this is corrected: "+DescribeError(err), listKeys)}
	}
	findings := []finding{newPassedFinding(check, "older-than "+newThresholdEntry(repository.Threshold).String())}
	for _, setting := range repository.Resolution.Settings {
		if setting.Source == retention.SourceUnset || setting.Rule.Flag == retention.FlagOlderThan {
			continue
		}
		source := "git config " + setting.Rule.Key
		if setting.Source == retention.SourcePreset {
			source = "the recommended preset"
		}
		findings = append(findings, newPassedFinding(check, fmt.Sprintf("%s %s (%s)", setting.Rule.Flag, setting.Value, source)))
	}
	return findings
}

func describeHooks(hooks []doctor.Hook) []finding {
	const check = "hooks"
	if len(hooks) == 0 {
		return []finding{newAdviceFinding(check, "no Claude Code hook runs wtjanitor, so its worktrees start without dependencies",
			`add a SessionStart hook with the command "wtjanitor seed --hook" to .claude/settings.json`)}
	}
	return mapSlice(hooks, func(hook doctor.Hook) finding {
		detail := fmt.Sprintf("%s runs %q (%s)", hook.Event, hook.Command, formatPath(hook.SettingsFile))
		switch {
		case hook.MissingProgram != "":
			return newErrorFinding(check, detail+", but "+hook.MissingProgram+" cannot be found", "put wtjanitor on PATH, or give its absolute path in the hook")
		case hook.ExpectedSubcommand != "":
			return newErrorFinding(check, detail, fmt.Sprintf("change the command to %q", FormatCommand(hook.ExpectedSubcommand+" --hook")))
		}
		return newPassedFinding(check, detail)
	})
}

func describePending(repository doctor.Repository) finding {
	const check = "pending"
	if repository.PendingCount == 0 {
		return newPassedFinding(check, "no operation was interrupted")
	}
	// Any changing command recovers, and this one has nothing else to do.
	return newErrorFinding(check, FormatCount(repository.PendingCount, "interrupted operation")+"; the next changing command rolls back or finishes each",
		FormatCommand("sweep --yes --min-free 0", repository.Repo.Path))
}

func describeStore(repository doctor.Repository) finding {
	const check = "store"
	state := repository.Store
	if len(state.Errors)+len(state.DamagedPacks) > 0 {
		damage := slices.Concat(mapSlice(state.Errors, DescribeError), mapSlice(state.DamagedPacks, formatPath))
		return newErrorFinding(check, "damaged: "+FormatList(damage), FormatCommand("restore --check -C", repository.Repo.Path))
	}
	if state.RecordCount+state.PackedCount == 0 {
		return newPassedFinding(check, "no restore record and no packed worktree")
	}
	return newPassedFinding(check, fmt.Sprintf("%s, with %s and %s, all intact",
		formatSize(state.AllocatedBytes), FormatCount(state.RecordCount, "restore record"), FormatCount(state.PackedCount, "packed worktree")))
}
