package restore

import (
	"errors"
	"fmt"

	"wtjanitor/internal/record"
)

// The reasons why a saved edit is not applied.
var (
	ErrNotInstalled    = errors.New("dependencies are not installed")
	ErrPathConflict    = errors.New("path conflicts with an entry of another type")
	ErrEditedAgain     = errors.New("file was edited after the install")
	ErrVersionMismatch = errors.New("package is absent or has another version")
)

// NoRecordError reports a name that matches no record.
type NoRecordError struct {
	Name string
}

func (e *NoRecordError) Error() string { return fmt.Sprintf("no restore record matches %q", e.Name) }

// AmbiguousNameError reports a name that matches records of two different worktrees.
type AmbiguousNameError struct {
	Name   string
	First  record.Record
	Second record.Record
}

func (e *AmbiguousNameError) Error() string {
	return fmt.Sprintf("%q matches both %s and %s", e.Name, e.First.Path, e.Second.Path)
}

// EditsOnlyError reports a request for a worktree that matches only records of strips and packs.
type EditsOnlyError struct {
	RecordID     string
	WorktreePath string
	// HasArtifacts is true if the record holds trees, and not only edited files.
	HasArtifacts bool
}

func (e *EditsOnlyError) Error() string {
	return fmt.Sprintf("record %s holds no worktree", e.RecordID)
}

// DestinationExistsError reports a destination that is neither absent nor an empty directory.
type DestinationExistsError struct {
	Path string
}

func (e *DestinationExistsError) Error() string {
	return e.Path + " exists and is not an empty directory"
}

// NoEditsError reports a request for edits that matches only records without any.
type NoEditsError struct {
	WorktreePath string
}

func (e *NoEditsError) Error() string { return "no dependency edits were saved from " + e.WorktreePath }

// NotWorktreeError reports a destination for edits that is not the root of a worktree.
type NotWorktreeError struct {
	Path string
}

func (e *NotWorktreeError) Error() string { return e.Path + " is not a worktree" }

// InsufficientSpaceError reports a destination with less free space than the stored files need.
type InsufficientSpaceError struct {
	Path          string
	RequiredBytes int64
	FreeBytes     int64
	// ArtifactBytes is the part of RequiredBytes that Request.SkipArtifacts avoids.
	ArtifactBytes int64
}

func (e *InsufficientSpaceError) Error() string {
	return fmt.Sprintf("%s needs %d bytes, and %d are free", e.Path, e.RequiredBytes, e.FreeBytes)
}

// DamagedFilesError names the files of a record that the store cannot reproduce.
type DamagedFilesError struct {
	RecordID string
	// RelativePaths are relative to the worktree. One that ends in a slash is a whole directory.
	RelativePaths []string
}

func (e *DamagedFilesError) Error() string {
	return fmt.Sprintf("record %s has damaged files: %q", e.RecordID, e.RelativePaths)
}

// DamagedPackError reports a file of the store with an invalid frame or blob.
type DamagedPackError struct {
	Path string
}

func (e *DamagedPackError) Error() string { return "invalid frame or blob in " + e.Path }

// ExportExistsError reports an export's output path that is already in use.
type ExportExistsError struct {
	Path string
}

func (e *ExportExistsError) Error() string { return e.Path + " already exists" }

// GarbageError reports that unreferenced content stays in the store.
type GarbageError struct {
	Err error
}

func (e *GarbageError) Error() string { return "collect garbage: " + e.Err.Error() }

func (e *GarbageError) Unwrap() error { return e.Err }
