package repolock

import (
	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/removal"
)

// Log appends entry to the audit log. The logged change stands even if the write
// fails, so the first error is kept for GetLogError. Log is safe for concurrent use.
func (l *Lock) Log(entry auditlog.Entry) {
	l.logMutex.Lock()
	defer l.logMutex.Unlock()
	err := auditlog.Append(entry)
	if l.logErr == nil {
		l.logErr = err
	}
}

// GetLogError returns the first error of Log, or nil. It also works after Release.
func (l *Lock) GetLogError() error {
	l.logMutex.Lock()
	defer l.logMutex.Unlock()
	return l.logErr
}

func (l *Lock) logRecoveries() {
	for _, recovery := range l.Recoveries {
		if recovery.Err != nil || len(recovery.Paths) == 0 {
			continue
		}
		l.Log(auditlog.Entry{Action: "recover", Path: recovery.Paths[0], Detail: describeRecovery(recovery)})
	}
}

// describeRecovery returns values that are in existing logs, so they do not change.
func describeRecovery(recovery removal.Recovery) string {
	switch {
	case recovery.IsCreation && recovery.Committed:
		return "finished creating"
	case recovery.IsCreation:
		return "rolled back creation"
	case recovery.Committed:
		return "finished deleting"
	default:
		return "put back"
	}
}
