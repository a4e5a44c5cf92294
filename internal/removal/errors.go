package removal

import (
	"errors"
	"fmt"

	"wtjanitor/internal/disk"
)

// ErrNotLocked reports an attempt to change a repository without its lock.
var ErrNotLocked = errors.New("repository lock is not held")

// ErrWorktreeLocked reports that another process holds the lock of a job's worktree.
var ErrWorktreeLocked = errors.New("another wtjanitor run is changing the worktree")

// ErrNoSubstitute reports a file that MakeRoom must not unlink, because the job
// stores it and no unchanged copy could be stored in its place.
var ErrNoSubstitute = errors.New("file must be stored and has no substitute")

// UndeletableError reports files of a committed job that this user may not delete,
// such as immutable ones. They stay in Dir, and each recovery tries again without reporting them.
type UndeletableError struct {
	Dir string
	Err error
}

func (e *UndeletableError) Error() string { return fmt.Sprintf("files remain in %s: %v", e.Dir, e.Err) }

func (e *UndeletableError) Unwrap() error { return e.Err }

// PreconditionError wraps the error of Job.Check. It matches disk.ErrChanged.
type PreconditionError struct {
	Err error
}

func (e *PreconditionError) Error() string { return fmt.Sprintf("%v: %v", disk.ErrChanged, e.Err) }

func (e *PreconditionError) Unwrap() []error { return []error{disk.ErrChanged, e.Err} }

// RollbackError reports an item that could not be moved back to Path. It is intact
// at QuarantinePath, and the next recovery tries again.
type RollbackError struct {
	Path           string
	QuarantinePath string
	Err            error
}

func (e *RollbackError) Error() string {
	return fmt.Sprintf("cannot roll back %s from %s: %v", e.Path, e.QuarantinePath, e.Err)
}

func (e *RollbackError) Unwrap() error { return e.Err }

// RecoveryErrorKind is the reason why an operation is left pending.
type RecoveryErrorKind uint8

// The kinds of RecoveryError.
const (
	// UnreadableIntent means that the intent of the operation at Path is absent or invalid.
	UnreadableIntent RecoveryErrorKind = iota + 1
	// UnsupportedIntentFormat means that another release wrote the operation at Path.
	UnsupportedIntentFormat
	// ForeignQuarantineDir means that the intent file at Path names a directory that is not its operation's.
	ForeignQuarantineDir
	// UnreachableQuarantineDir means that the parent of the quarantine directory at Path is absent.
	UnreachableQuarantineDir
	// InodeMismatch means that Path is not the inode that was quarantined.
	InodeMismatch
)

var recoveryErrorMessages = map[RecoveryErrorKind]string{
	UnreadableIntent:         "unreadable intent",
	UnsupportedIntentFormat:  "unsupported intent format",
	ForeignQuarantineDir:     "quarantine directory does not match the operation ID",
	UnreachableQuarantineDir: "quarantine directory is unreachable",
	InodeMismatch:            "inode differs from the one that was quarantined",
}

// RecoveryError reports an operation that cannot safely be finished or rolled back.
type RecoveryError struct {
	Kind RecoveryErrorKind
	Path string
	// Err is the cause of UnreadableIntent.
	Err error
}

func (e *RecoveryError) Error() string {
	message := e.Path + ": " + recoveryErrorMessages[e.Kind]
	if e.Err != nil {
		message += ": " + e.Err.Error()
	}
	return message
}

func (e *RecoveryError) Unwrap() error { return e.Err }
