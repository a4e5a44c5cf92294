package dedupe

import "fmt"

// Refusal is a path that a plan omits.
type Refusal struct {
	Path string
	// Reason is a *RefusalError, a *scan.BlockerError, or an I/O error.
	Reason error
}

// RefusalKind classifies a RefusalError.
type RefusalKind string

// The kinds that apply to a filesystem or a worktree.
const (
	// ProbeFailed has the error of the reflink probe as its Cause.
	ProbeFailed        RefusalKind = "reflink probe failed"
	WorktreeUnreadable RefusalKind = "worktree is unreadable"
	// WorktreeInUse has the error of inuse as its Cause.
	WorktreeInUse    RefusalKind = "in use"
	NoSourceWorktree RefusalKind = "no source worktree"
	// SettingsUnreadable has the error from reading Claude Code's settings as its Cause.
	SettingsUnreadable RefusalKind = "agent settings are unreadable"
)

// The kinds that apply to an artifact.
const (
	BuildOutput RefusalKind = "artifact is build output"
	PathBound   RefusalKind = "artifact embeds its absolute path"
	// ResolvesRealPath and RejectedByNextJS correspond to the values of pkgmgr.SymlinkBlocker.
	ResolvesRealPath RefusalKind = "artifact locates the project by its real path"
	RejectedByNextJS RefusalKind = "a symlinked node_modules is rejected by Next.js"
	WorkspaceLinks   RefusalKind = "artifact contains symlinks into the checkout"
	NoSourceArtifact RefusalKind = "source worktree has no such artifact"
	CrossReferenced  RefusalKind = "another worktree references the artifact"
	LockfileDiffers  RefusalKind = "lockfile differs from the source"
	// InSubmodule means that the superproject's exclude rule would not hide the symlink from git add.
	InSubmodule RefusalKind = "artifact is in a submodule"
	// ContentDiffers has the first difference, relative to the artifact, as its RelativePath.
	ContentDiffers RefusalKind = "content differs from the source"
	// OuterTreeRefused has the refused artifact, relative to the worktree, as its RelativePath.
	OuterTreeRefused RefusalKind = "enclosing dependency tree cannot be linked"
	// NotRelocatable means that a copy of a symlink's target would still refer to the original.
	NotRelocatable RefusalKind = "symlink target is not relocatable"
)

// RefusalError is the reason why a path is neither shared nor unshared.
type RefusalError struct {
	Kind RefusalKind
	// RelativePath and Cause are set only for the kinds that document them.
	RelativePath string
	Cause        error
}

func (e *RefusalError) Error() string {
	switch {
	case e.Cause != nil:
		return string(e.Kind) + ": " + e.Cause.Error()
	case e.RelativePath != "":
		return string(e.Kind) + ": " + e.RelativePath
	}
	return string(e.Kind)
}

// InsufficientSpaceError reports that the private copies of an unshare plan do not fit on their filesystem.
type InsufficientSpaceError struct {
	WorktreePath  string
	RequiredBytes int64
	FreeBytes     int64
}

func (e *InsufficientSpaceError) Error() string {
	return fmt.Sprintf("copies for %s require %d bytes, but %d are free", e.WorktreePath, e.RequiredBytes, e.FreeBytes)
}
