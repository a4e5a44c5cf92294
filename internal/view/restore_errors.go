package view

import (
	"errors"
	"fmt"
	"strings"

	"wtjanitor/internal/record"
	"wtjanitor/restore"
)

// describeRestoreError words the errors of the packages restore, record and removal.
func describeRestoreError(err error) (string, bool) {
	describers := []errorDescriber{describeDamageError, describeRemovalError, describeRecordError, describeRestorePlanError, describeEditRefusal}
	for _, describe := range describers {
		if description, ok := describe(err); ok {
			return description, true
		}
	}
	return "", false
}

func describeRestorePlanError(err error) (string, bool) {
	if e, ok := errors.AsType[*restore.NoRecordError](err); ok {
		return fmt.Sprintf("no restore record matches %q; wtjanitor restore lists them", e.Name), true
	}
	if e, ok := errors.AsType[*restore.AmbiguousNameError](err); ok {
		return fmt.Sprintf("%q could mean %s (%s) or %s (%s); give an id",
			e.Name, e.First.Path, e.First.ID, e.Second.Path, e.Second.ID), true
	}
	if e, ok := errors.AsType[*restore.EditsOnlyError](err); ok {
		if e.HasArtifacts {
			return "record " + e.RecordID + " holds only dependency edits and artifacts; bring them back with " +
				FormatCommand("unpack", e.WorktreePath) + ", or install the dependencies, then add --edits", true
		}
		return "record " + e.RecordID + " holds only dependency edits; install the dependencies, then add --edits", true
	}
	if e, ok := errors.AsType[*restore.DestinationExistsError](err); ok {
		return e.Path + " already exists; choose another destination with --to", true
	}
	if e, ok := errors.AsType[*restore.InsufficientSpaceError](err); ok {
		return describeInsufficientSpace(e), true
	}
	if e, ok := errors.AsType[*restore.ExportExistsError](err); ok {
		return e.Path + " already exists; choose another file name", true
	}
	if e, ok := errors.AsType[*restore.NotWorktreeError](err); ok {
		return e.Path + " is not a worktree; restore it and install its dependencies first, or name one with --to", true
	}
	return "", false
}

func describeInsufficientSpace(e *restore.InsufficientSpaceError) string {
	fix := "free some space, or choose another filesystem with --to"
	if e.RequiredBytes-e.ArtifactBytes < e.FreeBytes {
		fix = "free some space, or leave the artifacts packed with --no-artifacts"
	}
	return fmt.Sprintf("restoring %s needs %s, and only %s is free; %s", e.Path, formatSize(e.RequiredBytes), formatSize(e.FreeBytes), fix)
}

// maxDamagedPathCount limits the paths in one message.
const maxDamagedPathCount = 20

func describeDamageError(err error) (string, bool) {
	if e, ok := errors.AsType[*restore.DamagedFilesError](err); ok {
		shownCount := min(len(e.RelativePaths), maxDamagedPathCount)
		message := "record " + e.RecordID + ": the stored data is missing or damaged for " + strings.Join(e.RelativePaths[:shownCount], ", ")
		if omittedCount := len(e.RelativePaths) - shownCount; omittedCount > 0 {
			message += fmt.Sprintf(" and %d more; wtjanitor restore --check --json lists them all", omittedCount)
		}
		return message, true
	}
	if e, ok := errors.AsType[*restore.DamagedPackError](err); ok {
		return "the store's file " + e.Path + " is damaged", true
	}
	if e, ok := errors.AsType[*restore.GarbageError](err); ok {
		return describeGarbageError(e), true
	}
	return "", false
}

func describeGarbageError(e *restore.GarbageError) string {
	message := "unused data stays in the store: " + DescribeError(e.Err)
	unreadable, isUnreadable := errors.AsType[*record.ReadError](e.Err)
	if _, isLaterFormat := errors.AsType[*record.UnsupportedFormatError](e.Err); isUnreadable && !isLaterFormat {
		message += "; repair that record, or delete it with " + FormatCommand("restore", "--forget", unreadable.ID)
	}
	return message
}

func describeEditRefusal(err error) (string, bool) {
	switch {
	case errors.Is(err, restore.ErrNotInstalled):
		return "the dependencies are not installed in this worktree; install them first", true
	case errors.Is(err, restore.ErrPathConflict):
		return "an entry of another type exists at that path", true
	case errors.Is(err, restore.ErrEditedAgain):
		return "it has been edited again since", true
	case errors.Is(err, restore.ErrVersionMismatch):
		return "its package is not installed, or another version of it is", true
	default:
		return "", false
	}
}

func describeRecordError(err error) (string, bool) {
	if e, ok := errors.AsType[*record.UnsupportedFormatError](err); ok {
		return fmt.Sprintf("it has format %d, which needs a newer wtjanitor", e.Format), true
	}
	if e, ok := errors.AsType[*record.ChecksumError](err); ok {
		return e.Path + " is damaged (checksum mismatch); tar or git may still extract part of it", true
	}
	return "", false
}

func describeRemovalError(err error) (string, bool) {
	if e, ok := errors.AsType[*restore.RollbackError](err); ok {
		return fmt.Sprintf("%s is intact in %s but cannot be moved back; make its path free and run wtjanitor sweep: %s",
			e.Path, e.QuarantinePath, DescribeError(e.Err)), true
	}
	if e, ok := errors.AsType[*restore.UndeletableError](err); ok {
		return fmt.Sprintf("some files could not be deleted and still take space in %s (%s); delete that directory yourself, as root if necessary",
			formatPath(e.Dir), DescribeError(e.Err)), true
	}
	if e, ok := errors.AsType[*restore.RecoveryError](err); ok {
		return describeRecoveryError(e), true
	}
	return "", false
}

func describeRecoveryError(e *restore.RecoveryError) string {
	switch e.Kind {
	case restore.UnreadableIntent:
		return "cannot read the intent of " + e.Path + ", so it is left alone: " + DescribeError(e.Err)
	case restore.UnsupportedIntentFormat:
		return e.Path + " was made by another version of wtjanitor, so it is left alone"
	case restore.ForeignQuarantineDir:
		return e.Path + " names a quarantine directory that its operation did not create, so it is left alone"
	case restore.UnreachableQuarantineDir:
		return e.Path + " cannot be reached; is its filesystem mounted?"
	case restore.InodeMismatch:
		return e.Path + " is not the directory that was quarantined; inspect it and delete it yourself"
	default:
		return e.Error()
	}
}
