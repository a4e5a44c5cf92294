package view

import (
	"errors"

	"wtjanitor/backup"
)

func describeBackupError(err error) (string, bool) {
	if failure, ok := errors.AsType[*backup.PartialDeletionError](err); ok {
		return DescribeError(failure.Err) + "; the disk was full, so its artifacts may have lost files and need rebuilding", true
	}
	if failure, ok := errors.AsType[*backup.OutOfSpaceError](err); ok {
		description := "no space left on the filesystem of " + failure.Path + " to store about " + formatSize(failure.RequiredBytes)
		if failure.CanDiscardArtifacts {
			description += "; free some space, or run sweep, remove or strip with --discard-artifacts to delete artifacts without storing them"
		}
		return description, true
	}
	return "", false
}
