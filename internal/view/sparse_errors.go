package view

import (
	"errors"
	"fmt"

	"wtjanitor/internal/git"
	"wtjanitor/scan"
	"wtjanitor/sparse"
)

func describeSparseError(err error) (string, bool) {
	if blocked, ok := errors.AsType[*sparse.BlockedError](err); ok {
		return formatClauses(mapSlice(blocked.Blockers, describeSparseBlocker)), true
	}
	if errors.Is(err, sparse.ErrNotCone) {
		return "its sparse checkout is not in cone mode, so it is not changed; use git sparse-checkout", true
	}
	return "", false
}

func describeSparseBlocker(blocker sparse.Blocker) string {
	switch blocker.Kind {
	case sparse.CheckFailed, sparse.UndeletableDir:
		return DescribeError(blocker.Cause)
	case sparse.WorktreeInUse:
		return "in use: " + DescribeError(blocker.Cause)
	case sparse.DirInUse:
		return blocker.Path + "/ is in use: " + DescribeError(blocker.Cause)
	case sparse.ChangedFile:
		return blocker.Path + " has changes"
	case sparse.UntrackedFile:
		return blocker.Path + " is untracked"
	case sparse.IgnoredFile:
		return blocker.Path + " is ignored, and no rebuild restores it"
	case sparse.EditedArtifactFile:
		return blocker.Path + " appears to be edited manually; wtjanitor strip saves such edits"
	case sparse.PathConflict:
		return blocker.Path + " conflicts with tracked files"
	case sparse.UnfetchedFile:
		return fmt.Sprintf("%s (%s is one); git sparse-checkout add does", git.ErrNotFetched, blocker.Path)
	case sparse.NestedEntry:
		return "there is " + describeNested(blocker.Nested)
	case sparse.ReferencedDir:
		return describeReferenceSource(blocker.Reference) + " points into " + blocker.Path + "/"
	}
	return string(blocker.Kind) + ": " + blocker.Path
}

// describeReferenceSource names the file or the configuration key that holds reference.
func describeReferenceSource(reference scan.CrossReference) string {
	if reference.ConfigKey != "" {
		return "git config " + reference.ConfigKey
	}
	return reference.SourcePath
}
