package sweep

import (
	"cmp"
	"time"

	"wtjanitor/internal/units"
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"
)

// defaultIdleThreshold is Claude Code's default for cleanupPeriodDays.
const defaultIdleThreshold = 30 * units.Day

// ThresholdSource identifies where an idle threshold was set.
type ThresholdSource uint8

// The sources, in increasing precedence.
const (
	SourceDefault ThresholdSource = iota
	SourceClaudeSettings
	SourceGitConfig
	SourcePolicy
)

// IdleThreshold is how long a repository's worktrees must be idle before a sweep removes them.
type IdleThreshold struct {
	Duration time.Duration
	Source   ThresholdSource
	// SettingsFile is set for SourceClaudeSettings.
	SettingsFile string
	// Err is set if the threshold is unknown or the policy is invalid. No worktree is then selected.
	Err error
}

// resolveIdleThreshold never falls back from an unreadable setting, since the
// default might be shorter. policyErr is the error that came with resolution.
func resolveIdleThreshold(repo *scan.Repository, resolution retention.Resolution, policyErr error) IdleThreshold {
	olderThan := resolution.Policy.OlderThan
	err := cmp.Or(repo.SettingsErr, policyErr)
	switch {
	case err != nil:
		return IdleThreshold{Err: err}
	case resolution.GetSource(retention.FlagOlderThan) == retention.SourceGitConfig:
		return IdleThreshold{Duration: *olderThan, Source: SourceGitConfig}
	case olderThan != nil:
		return IdleThreshold{Duration: *olderThan, Source: SourcePolicy}
	}
	duration, settingsFile, err := repo.ReadClaudeSettings().GetCleanupPeriod()
	switch {
	case err != nil:
		return IdleThreshold{Err: err}
	case settingsFile == "":
		return IdleThreshold{Duration: defaultIdleThreshold, Source: SourceDefault}
	}
	return IdleThreshold{Duration: duration, Source: SourceClaudeSettings, SettingsFile: settingsFile}
}
