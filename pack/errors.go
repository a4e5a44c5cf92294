package pack

import (
	"fmt"

	"wtjanitor/scan"
)

// NoGainCause is the reason why packing an artifact would free nothing.
type NoGainCause uint8

const (
	// LinkedToManagerStore means that its files share their blocks with a package manager's store.
	LinkedToManagerStore NoGainCause = iota + 1
	// SharedBlocks means that files which are not packed keep most of its blocks allocated.
	SharedBlocks
	// NoSmallerWhenPacked means that its stored content and its stub take as much space as it does.
	NoSmallerWhenPacked
)

// NoGainError reports an artifact that is skipped. It is not a failure.
type NoGainError struct{ Cause NoGainCause }

func (e *NoGainError) Error() string { return "packing would free no space" }

// SpecialFileError reports a socket or a device inside an artifact.
type SpecialFileError struct{ Path string }

func (e *SpecialFileError) Error() string { return e.Path + " is a socket or a device" }

// ReferencedError reports a worktree that other checkouts or the configuration point into.
type ReferencedError struct{ References []scan.CrossReference }

func (e *ReferencedError) Error() string { return "a cross-reference points into the worktree" }

// KeepFileError reports a worktree that the file at Path pins.
type KeepFileError struct{ Path string }

func (e *KeepFileError) Error() string { return "pinned by " + e.Path }

// GitLockError reports a worktree that git has locked. Reason may be empty.
type GitLockError struct {
	WorktreePath string
	Reason       string
}

func (e *GitLockError) Error() string { return fmt.Sprintf("locked by git with reason %q", e.Reason) }

// InsufficientSpaceError reports an artifact that does not fit on its filesystem.
type InsufficientSpaceError struct {
	RequiredBytes int64
	FreeBytes     int64
}

func (e *InsufficientSpaceError) Error() string {
	return fmt.Sprintf("%d bytes are required, and %d are free", e.RequiredBytes, e.FreeBytes)
}

// NotIgnoredError reports a stored file that git would not ignore at FilePath. Adding
// Pattern to the file at IgnoreFilePath would ignore its artifact.
type NotIgnoredError struct {
	FilePath       string
	Pattern        string
	IgnoreFilePath string
}

func (e *NotIgnoredError) Error() string { return "git would not ignore " + e.FilePath }

// MissingProjectError reports a dependency tree whose parent, Dir, is absent.
type MissingProjectError struct{ Dir string }

func (e *MissingProjectError) Error() string { return "project directory " + e.Dir + " does not exist" }
