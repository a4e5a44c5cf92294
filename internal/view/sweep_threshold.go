package view

import (
	"wtjanitor/internal/units"
	"wtjanitor/sweep"
)

// thresholdEntry is a repository's idle threshold. Error is set instead of the other fields if it is unknown.
type thresholdEntry struct {
	Duration string `json:"length"`
	Seconds  int64  `json:"seconds"`
	Source   string `json:"source"`
	Error    string `json:"error"`
}

func newThresholdEntry(threshold sweep.IdleThreshold) thresholdEntry {
	if threshold.Err != nil {
		return thresholdEntry{Error: DescribeError(threshold.Err)}
	}
	return thresholdEntry{
		Duration: units.FormatDuration(threshold.Duration),
		Seconds:  int64(threshold.Duration.Seconds()),
		Source:   describeThresholdSource(threshold),
	}
}

func describeThresholdSource(threshold sweep.IdleThreshold) string {
	switch threshold.Source {
	case sweep.SourcePolicy:
		return "--older-than"
	case sweep.SourceGitConfig:
		return "git config wtjanitor.olderThan"
	case sweep.SourceClaudeSettings:
		return "cleanupPeriodDays in " + threshold.SettingsFile
	default:
		return "default cleanupPeriodDays"
	}
}

func (t thresholdEntry) String() string {
	if t.Error != "" {
		return "unknown"
	}
	return t.Duration + " (" + t.Source + ")"
}
