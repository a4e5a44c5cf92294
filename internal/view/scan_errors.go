package view

import (
	"errors"
	"strings"

	"wtjanitor/scan"
)

func describeScanError(err error) (string, bool) {
	if missing, ok := errors.AsType[*scan.MissingError](err); ok {
		return missing.Path + ": " + describeMissingReason(missing.Reason), true
	}
	if blocker, ok := errors.AsType[*scan.BlockerError](err); ok {
		return describeDeletionBlocker(blocker), true
	}
	if ambiguous, ok := errors.AsType[*scan.AmbiguousBranchError](err); ok {
		return ambiguous.Branch + " could mean " + strings.Join(ambiguous.Refs, " or ") + "; choose one with --base", true
	}
	return "", false
}

func describeMissingReason(reason scan.MissingReason) string {
	return map[scan.MissingReason]string{
		scan.MissingGitdirFile: "its admin directory does not record its path",
		scan.MissingDirectory:  "the directory is deleted, moved or not mounted",
		scan.MissingBackLink:   "the directory's .git file does not point to this repository",
	}[reason]
}

func describeDeletionBlocker(blocker *scan.BlockerError) string {
	switch blocker.Kind {
	case scan.BlockerNested:
		return "it holds " + describeNested(blocker.Nested)
	case scan.BlockerReadOnlyParent:
		return "its parent directory is read-only"
	case scan.BlockerCloudPlaceholder:
		return blocker.Path + " is a cloud placeholder"
	case scan.BlockerLowerLayer:
		return blocker.Path + " is in a read-only layer of overlayfs, where it cannot be moved and its space cannot be freed"
	case scan.BlockerMountUnknown:
		return "this kernel cannot distinguish mounts from directories; Linux 5.8 or later is required"
	default:
		return blocker.Error()
	}
}

// describeNested returns a noun phrase, such as "a repository at vendor/lib".
func describeNested(nested scan.Nested) string {
	if nested.Kind == scan.NestedRootMount {
		return "a mount or subvolume at its root"
	}
	noun := map[scan.NestedKind]string{
		scan.NestedSubmoduleObjects: "submodule objects in its admin directory,",
		scan.NestedMount:            "a mount",
		scan.NestedWorktree:         "another worktree",
		scan.NestedRepository:       "a repository",
		scan.NestedBareRepository:   "a bare repository",
	}[nested.Kind]
	return noun + " at " + nested.Path
}
