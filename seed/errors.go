package seed

import (
	"fmt"

	"wtjanitor/dedupe"
	"wtjanitor/scan"
)

// Reason identifies why a worktree is not seeded, or why a file or a dependency
// tree is not copied. Each constant documents the Path of its RefusalError.
type Reason string

// Reasons for which NewPlan fails. Path is absolute.
const (
	ReasonUnreadableWorktree Reason = "unreadable worktree"
	ReasonInvalidEncoding    Reason = "invalid encoding"
)

// Reasons for which a file or a tree is not copied. Path is relative to the worktree root.
const (
	// ReasonNoSource means that no other worktree has the tree at Path.
	ReasonNoSource Reason = "no source"
	// ReasonPathBound means that the tree at Path embeds its absolute path.
	ReasonPathBound Reason = "path-bound tree"
	// ReasonNoLockfile means that the destination has no lockfile for the tree at Path.
	ReasonNoLockfile Reason = "no lockfile"
	// ReasonInputDiffers means that the lockfile, manifest, configuration file or patch at Path differs.
	ReasonInputDiffers Reason = "install input differs"
	// ReasonLocalDirectoryPackage means that the lockfile at Path copies a package from a local directory.
	ReasonLocalDirectoryPackage Reason = "local directory package"
	// ReasonNotArtifact means that the source's tree at Path is unreadable, or that git does not ignore it.
	ReasonNotArtifact Reason = "not an artifact"
	// ReasonOccupiedByCaches means that the destination has a directory of only caches at Path.
	ReasonOccupiedByCaches Reason = "occupied by caches"
	// ReasonOccupiedByStub means that the destination's tree at Path is still packed.
	ReasonOccupiedByStub Reason = "occupied by a stub"
	// ReasonPathBoundSymlink means that the symlink at Path would resolve incorrectly in a copy.
	ReasonPathBoundSymlink Reason = "path-bound symlink"
	// ReasonEdited means that the source's file at Path appears to be manually edited.
	ReasonEdited Reason = "edited file"
	// ReasonDirectoryModified means that the entries of the source's directory at Path changed after the install.
	ReasonDirectoryModified Reason = "modified directory"
	// ReasonNotIgnored means that git would not ignore Path in the destination.
	ReasonNotIgnored Reason = "not ignored in the destination"
	// ReasonSourceNotMain means that symlink mode would link Path to a linked worktree.
	ReasonSourceNotMain Reason = "source is not the main checkout"
	// ReasonInsufficientSpace means that a plain copy of the tree at Path exceeds the free space.
	ReasonInsufficientSpace Reason = "insufficient free space"
)

// ReasonSourceChanged means that the source's entry at the absolute Path changed during the copy.
const ReasonSourceChanged Reason = "source changed"

// RefusalError is a Reason and its evidence.
type RefusalError struct {
	Reason Reason
	Path   string
	// Destination is set for ReasonNotIgnored.
	Destination *scan.Worktree
}

func (e *RefusalError) Error() string { return fmt.Sprintf("%s: %s", e.Path, e.Reason) }

// SourceError reports why the dependency trees of Source cannot be used.
type SourceError struct {
	Source *scan.Worktree
	Err    error
}

func (e *SourceError) Error() string { return fmt.Sprintf("source %s: %v", e.Source.Path, e.Err) }
func (e *SourceError) Unwrap() error { return e.Err }

// StoredSourceError reports why the stored trees of the worktree at WorktreePath cannot be used.
type StoredSourceError struct {
	WorktreePath string
	Err          error
}

func (e *StoredSourceError) Error() string {
	return fmt.Sprintf("stored trees of %s: %v", e.WorktreePath, e.Err)
}
func (e *StoredSourceError) Unwrap() error { return e.Err }

// CopyError reports an included file that is not copied.
type CopyError struct {
	// Path is relative to the worktree root.
	Path string
	Err  error
}

func (e *CopyError) Error() string { return fmt.Sprintf("copy %s: %v", e.Path, e.Err) }
func (e *CopyError) Unwrap() error { return e.Err }

// NestedError reports included files that are not copied because they are in a
// nested repository, worktree or mount.
type NestedError struct{ Nested scan.Nested }

func (e *NestedError) Error() string {
	return "included files are in a nested repository or mount: " + e.Nested.Path
}

// LinksNotAllowedError reports a plan that has Links although Options.AllowLinks is false.
type LinksNotAllowedError struct{ Links []dedupe.Link }

func (e *LinksNotAllowedError) Error() string {
	return fmt.Sprintf("the plan links %d directories, and AllowLinks is false", len(e.Links))
}

// RequestReason identifies why a Request is refused.
type RequestReason string

// Each group documents the Value and the Path of its RequestError.
const (
	// Value is the rejected argument.
	RequestInvalidName   RequestReason = "invalid name"
	RequestInvalidBranch RequestReason = "invalid branch name"
	RequestUnknownBase   RequestReason = "unknown base revision"

	// Value is the branch, and Path is the worktree that has it checked out, if any.
	RequestBranchInUse  RequestReason = "branch in use"
	RequestBranchExists RequestReason = "base revision given for an existing branch"

	// Value is the destination, and Path is the symlink's target or the enclosing worktree, if any.
	RequestTraversesSymlink RequestReason = "destination traverses a symlink"
	RequestNoIndex          RequestReason = "worktree has no index"
	RequestManagedDirectory RequestReason = "destination is in a managed directory"
	RequestInsideWorktree   RequestReason = "destination is in a linked worktree"
	RequestPathExists       RequestReason = "destination exists"
)

// RequestError is a RequestReason and its evidence.
type RequestError struct {
	Reason RequestReason
	Value  string
	Path   string
}

func (e *RequestError) Error() string { return fmt.Sprintf("%s: %q", e.Reason, e.Value) }

// UnfetchedCheckoutError reports a checkout that needs objects that a partial clone has not fetched.
type UnfetchedCheckoutError struct{ Err error }

func (e *UnfetchedCheckoutError) Error() string { return e.Err.Error() }
func (e *UnfetchedCheckoutError) Unwrap() error { return e.Err }

// RollbackError reports a failure to undo the creation of the worktree at Path.
type RollbackError struct {
	Path string
	Err  error
}

func (e *RollbackError) Error() string {
	return fmt.Sprintf("roll back the creation of %s: %v", e.Path, e.Err)
}
func (e *RollbackError) Unwrap() error { return e.Err }
