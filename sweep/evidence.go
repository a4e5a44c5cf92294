package sweep

import (
	"errors"
	"slices"
	"time"

	"wtjanitor/internal/agent"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// Evidence holds the facts that decided a check. It is one of the types in this file.
type Evidence interface{ isEvidence() }

// NotApplicable is the evidence of a check that is skipped for the main checkout.
type NotApplicable struct{}

// MainEvidence belongs to CodeMain. IsMain is false for the default branch's worktree of a bare repository.
type MainEvidence struct{ IsMain bool }

// ExclusionEvidence belongs to CodeExcluded.
type ExclusionEvidence struct{}

// OriginEvidence belongs to CodeManual.
type OriginEvidence struct{ Origin agent.Origin }

// ActivityEvidence belongs to CodeRecent.
type ActivityEvidence struct {
	LastActive    time.Time
	IdleThreshold time.Duration
}

// GitLockState is the state of a worktree's git lock.
type GitLockState uint8

// The git lock states.
const (
	GitLockAbsent GitLockState = iota
	GitLockActive
	// GitLockStale is a Claude Code lock whose process has exited or is the caller.
	GitLockStale
)

// LockEvidence belongs to CodeLocked.
type LockEvidence struct {
	GitLock       GitLockState
	GitLockReason string
	// KeepFilePath is empty unless the worktree has a keep file.
	KeepFilePath string
	Pins         []agent.Claim
}

func (e LockEvidence) isLocked() bool {
	return e.GitLock == GitLockActive || e.KeepFilePath != "" || len(e.Pins) > 0
}

// UseEvidence belongs to CodeInUse.
type UseEvidence struct {
	Processes []inuse.ProcessUse
	Claims    []agent.Claim
}

// ChangesEvidence belongs to CodeChanges.
type ChangesEvidence struct{ Paths []string }

// UntrackedEvidence belongs to CodeUntracked.
type UntrackedEvidence struct{ Paths []string }

// PushState classifies where a worktree's commits are stored.
type PushState uint8

// The push states. Only PushStatePushed, PushStateSquashMerged and PushStateInLocalBase pass.
const (
	PushStateUnknown PushState = iota
	// PushStatePushed means that a remote-tracking ref contains HEAD.
	PushStatePushed
	// PushStateSquashMerged means that the default branch has a squash or rebase merge of the commits.
	PushStateSquashMerged
	// PushStateInLocalBase means that there is no remote-tracking ref and the local base branch contains HEAD.
	PushStateInLocalBase
	// PushStateUnborn means that the branch has no commit.
	PushStateUnborn
	// PushStateNoBase means that there is no remote-tracking ref and no other branch to compare with.
	PushStateNoBase
	// PushStateAheadOfLocalBase means that there is no remote-tracking ref and the local base branch lacks commits.
	PushStateAheadOfLocalBase
	// PushStateUnpushed means that some commits are on no remote-tracking ref.
	PushStateUnpushed
)

// PushEvidence belongs to CodeUnpushed.
type PushEvidence struct {
	State   PushState
	History scan.History
	// NarrowRemote names a remote that fetches only some branches, which can hide a push.
	NarrowRemote string
}

// OperationEvidence belongs to CodeOperation.
type OperationEvidence struct{ Operations []scan.Operation }

// NestedEvidence belongs to CodeNested.
type NestedEvidence struct {
	// Nested omits the submodules.
	Nested            []scan.Nested
	SubmoduleProblems []SubmoduleProblem
}

// ReferenceEvidence belongs to CodeReferenced. It lists the references into the worktree.
type ReferenceEvidence struct{ References []scan.CrossReference }

// BackupEvidence belongs to CodeTooMuchToSave.
type BackupEvidence struct {
	FileBytes  int64
	LimitBytes int64
}

// DetachedCommitsEvidence belongs to CodeUnpushed, for a missing worktree whose HEAD has
// unpushed commits that no branch contains.
type DetachedCommitsEvidence struct{ CommitCount int }

// MovedEvidence belongs to CodeMissing. The .git file in Path names the worktree's admin directory.
type MovedEvidence struct{ Path string }

// MissingEvidence belongs to CodeMissing. Reason is zero if the worktree is present.
type MissingEvidence struct{ Reason scan.MissingReason }

// ErrorEvidence belongs to CodeUnknown. It lists what could not be read, saved or deleted.
type ErrorEvidence struct {
	Errors           []error
	UnreadableClaims []agent.Claim
}

// listReadErrors omits the blockers that are a property of intact files, such as their owner.
func (e ErrorEvidence) listReadErrors() []error {
	errs := slices.DeleteFunc(slices.Clone(e.Errors), func(err error) bool {
		blocker, isBlocker := errors.AsType[*scan.BlockerError](err)
		return isBlocker && blocker.Kind != scan.BlockerUnreadable
	})
	for _, claim := range e.UnreadableClaims {
		errs = append(errs, &inuse.ClaimError{Claim: claim})
	}
	return errs
}

// ImmovableEvidence belongs to CodeUnknown. The worktree or its admin directory cannot be quarantined.
type ImmovableEvidence struct{ Err error }

// MirrorEvidence belongs to CodeUnknown. "git fetch --prune" of Remote would delete
// the refs matching RefPattern, which keep removed worktrees restorable.
type MirrorEvidence struct {
	Remote     string
	RefPattern string
}

func (NotApplicable) isEvidence()           {}
func (MainEvidence) isEvidence()            {}
func (OriginEvidence) isEvidence()          {}
func (ActivityEvidence) isEvidence()        {}
func (LockEvidence) isEvidence()            {}
func (UseEvidence) isEvidence()             {}
func (ChangesEvidence) isEvidence()         {}
func (UntrackedEvidence) isEvidence()       {}
func (PushEvidence) isEvidence()            {}
func (OperationEvidence) isEvidence()       {}
func (NestedEvidence) isEvidence()          {}
func (ReferenceEvidence) isEvidence()       {}
func (BackupEvidence) isEvidence()          {}
func (DetachedCommitsEvidence) isEvidence() {}
func (MovedEvidence) isEvidence()           {}
func (MissingEvidence) isEvidence()         {}
func (ErrorEvidence) isEvidence()           {}
func (MirrorEvidence) isEvidence()          {}
func (ImmovableEvidence) isEvidence()       {}
func (ExclusionEvidence) isEvidence()       {}
