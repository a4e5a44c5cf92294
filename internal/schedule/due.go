package schedule

import (
	"slices"
	"time"

	"wtjanitor/internal/auditlog"
)

// minRunInterval is half an hour under a day, so that an hourly trigger does not drift later each day.
const minRunInterval = 23*time.Hour + 30*time.Minute

// IsDue reports whether the job should run at now. lastRun is nil if there is none. A run that
// did not finish, or that exited with one of retryExitCodes, is repeated at the next trigger.
func IsDue(lastRun *auditlog.Run, now time.Time, retryExitCodes ...int) bool {
	if lastRun == nil || lastRun.Finished == nil || slices.Contains(retryExitCodes, lastRun.ExitCode) {
		return true
	}
	elapsed := now.Sub(lastRun.Started)
	return elapsed < 0 || elapsed >= minRunInterval
}
