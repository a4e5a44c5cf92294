package backup

import "fmt"

// UnreadableFileError reports a file to be stored whose mode denies its owner read access.
type UnreadableFileError struct{ Path string }

func (e *UnreadableFileError) Error() string { return e.Path + " has no read permission" }

// OutOfSpaceError reports a job that changed nothing, because the filesystem of Path
// has no space for its record and too little could be reclaimed.
type OutOfSpaceError struct {
	Path string
	// RequiredBytes is the estimated size of the record.
	RequiredBytes int64
	// CanDiscardArtifacts is true if DiscardArtifacts would store less.
	CanDiscardArtifacts bool
	Err                 error
}

func (e *OutOfSpaceError) Error() string {
	return fmt.Sprintf("no space for a record of %d bytes on the filesystem of %s", e.RequiredBytes, e.Path)
}

func (e *OutOfSpaceError) Unwrap() error { return e.Err }

// PartialDeletionError reports a failure after reproducible files were deleted to
// free space for the record.
type PartialDeletionError struct{ Err error }

func (e *PartialDeletionError) Error() string {
	return fmt.Sprintf("%v; artifacts were partly deleted", e.Err)
}

func (e *PartialDeletionError) Unwrap() error { return e.Err }
