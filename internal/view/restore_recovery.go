package view

import "wtjanitor/restore"

// DescribePendingOperation words the warning of a read-only command that finds a pending operation.
func DescribePendingOperation(gitDir string) string {
	return "an operation in " + gitDir + " is running or was interrupted; the next changing command will recover it"
}

// DescribeRecovery words the warning for a successful recovery.
func DescribeRecovery(recovery restore.Recovery) string {
	action := "rolled back"
	switch {
	case recovery.IsCreation && recovery.Committed:
		action = "finished creating"
	case recovery.IsCreation:
		action = "rolled back the creation of"
	case recovery.Committed:
		action = "finished deleting"
	}
	return "an earlier run was interrupted; " + action + " " + FormatList(recovery.Paths)
}
