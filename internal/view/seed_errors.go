package view

import (
	"errors"
	"fmt"

	"wtjanitor/seed"
)

// describeSeedError tests the wrappers first, since each contains one of the later types.
func describeSeedError(err error) (string, bool) {
	if e, ok := errors.AsType[*seed.SourceError](err); ok {
		return fmt.Sprintf("in %s, %s", e.Source.GetLabel(), DescribeError(e.Err)), true
	}
	if e, ok := errors.AsType[*seed.StoredSourceError](err); ok {
		return fmt.Sprintf("in the stored trees of %s, %s", formatPath(e.WorktreePath), DescribeError(e.Err)), true
	}
	if e, ok := errors.AsType[*seed.CopyError](err); ok {
		return fmt.Sprintf("%s is not copied: %s", e.Path, DescribeError(e.Err)), true
	}
	if e, ok := errors.AsType[*seed.UnfetchedCheckoutError](err); ok {
		return DescribeError(e.Err) + "; use git worktree add, then wtjanitor seed", true
	}
	if e, ok := errors.AsType[*seed.NestedError](err); ok {
		return describeNested(e.Nested) + " is not copied; clone it instead", true
	}
	if e, ok := errors.AsType[*seed.RefusalError](err); ok {
		return describeSeedRefusal(e), true
	}
	if e, ok := errors.AsType[*seed.RequestError](err); ok {
		return describeCreateRequestError(e), true
	}
	return "", false
}

func describeSeedRefusal(e *seed.RefusalError) string {
	switch e.Reason {
	case seed.ReasonUnreadableWorktree:
		return "cannot read " + e.Path
	case seed.ReasonInvalidEncoding:
		return e.Path + " is not UTF-8; save it as UTF-8, or as UTF-16 with a byte order mark"
	case seed.ReasonNoSource:
		return "no other checkout has " + e.Path + " installed"
	case seed.ReasonPathBound:
		return e.Path + " embeds its absolute path"
	case seed.ReasonNoLockfile:
		return e.Path + " cannot be verified, because the worktree to seed has no lockfile"
	case seed.ReasonInputDiffers:
		return e.Path + " differs"
	case seed.ReasonLocalDirectoryPackage:
		return e.Path + " lists a copy of a local directory, whose files may differ between worktrees"
	case seed.ReasonNotArtifact:
		return "git does not ignore " + e.Path + ", or it cannot be read"
	case seed.ReasonOccupiedByCaches:
		return e.Path + " is installed, but the worktree to seed already has one that contains only caches"
	case seed.ReasonOccupiedByStub:
		return e.Path + " is installed, but the worktree to seed has a packed one that was not unpacked"
	case seed.ReasonPathBoundSymlink:
		return "the symlink " + e.Path + " would resolve incorrectly in a copy"
	case seed.ReasonEdited:
		return e.Path + " appears to be manually edited"
	case seed.ReasonDirectoryModified:
		return "an entry of " + e.Path + " was added or deleted after the install"
	case seed.ReasonNotIgnored:
		return "git would not ignore " + e.Path + " in " + e.Destination.GetLabel()
	case seed.ReasonSourceNotMain:
		return e.Path + " cannot be a symlink's target, which must be in the main checkout"
	case seed.ReasonInsufficientSpace:
		return e.Path + " is larger than the free space"
	case seed.ReasonSourceChanged:
		return e.Path + " changed during the copy"
	}
	return e.Error()
}

func describeCreateRequestError(e *seed.RequestError) string {
	switch e.Reason {
	case seed.RequestInvalidName:
		return fmt.Sprintf("invalid worktree name %q: expected a valid branch name that is also a path inside the worktrees directory", e.Value)
	case seed.RequestInvalidBranch:
		return fmt.Sprintf("%q is not a valid branch name", e.Value)
	case seed.RequestUnknownBase:
		return fmt.Sprintf("%q does not resolve to a commit", e.Value)
	case seed.RequestBranchInUse:
		return fmt.Sprintf("branch %s is checked out in %s", e.Value, e.Path)
	case seed.RequestBranchExists:
		return fmt.Sprintf("branch %s exists, and is never reset; omit --base, or choose another name", e.Value)
	case seed.RequestTraversesSymlink:
		return fmt.Sprintf("%s resolves through a symlink to %s; choose a destination with --dir", e.Value, e.Path)
	case seed.RequestNoIndex:
		return e.Value + " was never checked out; inspect it, then run git worktree remove --force on it"
	case seed.RequestManagedDirectory:
		return e.Value + " is in a directory that git or a package manager manages"
	case seed.RequestInsideWorktree:
		return fmt.Sprintf("%s would be inside the worktree %s", e.Value, e.Path)
	case seed.RequestPathExists:
		return e.Value + " exists, and is not a worktree of this repository"
	}
	return e.Error()
}
