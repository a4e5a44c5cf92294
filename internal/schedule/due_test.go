package schedule

import (
	"testing"
	"time"

	"wtjanitor/internal/auditlog"
)

func TestIsDue(t *testing.T) {
	const retryExitCode = 4
	now := time.Now()
	newRun := func(age time.Duration, exitCode int) *auditlog.Run {
		return &auditlog.Run{Started: now.Add(-age), Finished: &now, ExitCode: exitCode}
	}
	for name, test := range map[string]struct {
		lastRun  *auditlog.Run
		expected bool
	}{
		"no run":           {lastRun: nil, expected: true},
		"unfinished":       {lastRun: &auditlog.Run{Started: now}, expected: true},
		"23 hours ago":     {lastRun: newRun(23*time.Hour, 0), expected: false},
		"almost a day ago": {lastRun: newRun(24*time.Hour-time.Minute, 0), expected: true},
		"in the future":    {lastRun: newRun(-time.Hour, 0), expected: true},
		"failed":           {lastRun: newRun(time.Hour, 1), expected: false},
		"retryable":        {lastRun: newRun(time.Hour, retryExitCode), expected: true},
	} {
		if actual := IsDue(test.lastRun, now, retryExitCode); actual != test.expected {
			t.Errorf("%s: IsDue = %v, expected %v", name, actual, test.expected)
		}
	}
}
