package sweep

import (
	"errors"
	"fmt"
)

// Refusal is a worktree or artifact that a plan leaves unchanged although it was selected.
type Refusal struct {
	Path   string
	Reason error
}

// CheckError reports the check that forbids stripping a worktree.
type CheckError struct {
	Evaluation *Evaluation
	Check      Check
}

func (e *CheckError) Error() string { return fmt.Sprintf("check %q failed", e.Check.Code) }

// SaveLimitError reports an artifact whose edited files would exceed the save limit.
type SaveLimitError struct{ EditBytes int64 }

func (e *SaveLimitError) Error() string {
	return fmt.Sprintf("%d bytes of edited files exceed the save limit", e.EditBytes)
}

// OrphanRemovalError reports a request to remove a directory that git does not list, whose files cannot be verified.
type OrphanRemovalError struct{ Path string }

func (e *OrphanRemovalError) Error() string { return e.Path + " is not a registered worktree" }

var (
	errLockedSincePlan   = errors.New("the worktree has been locked")
	errNotVerified       = errors.New("the removal has not been verified")
	errDirectoryReturned = errors.New("the worktree's directory exists again")
)
