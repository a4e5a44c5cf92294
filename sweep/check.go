// Package sweep runs the safety checks on worktrees, and plans and applies their
// removal, or the stripping or packing of their artifacts. It never removes a worktree
// that has changes, untracked files or unpushed commits.
//
// The stages are Evaluate (checks.go), Verify, NewPlan and Plan.Apply. Each
// returns a new value and modifies no earlier one.
package sweep

// Code identifies a check. The values are serialized.
type Code string

// The check codes.
const (
	CodeMain          Code = "main"
	CodeExcluded      Code = "excluded"
	CodeManual        Code = "manual"
	CodeRecent        Code = "recent"
	CodeLocked        Code = "locked"
	CodeInUse         Code = "in-use"
	CodeChanges       Code = "changes"
	CodeUntracked     Code = "untracked"
	CodeUnpushed      Code = "unpushed"
	CodeOperation     Code = "operation"
	CodeNested        Code = "nested"
	CodeReferenced    Code = "lender"
	CodeTooMuchToSave Code = "too-much-to-save"
	CodeMissing       Code = "missing"
	CodeUnknown       Code = "unknown"
)

// IsRetention reports whether the check applies the retention policy. All other
// checks are safety checks, which no option waives.
func (c Code) IsRetention() bool { return c == CodeExcluded || c == CodeManual || c == CodeRecent }

// Status is the result of a check. Every status except StatusPass keeps the
// worktree, the zero value included.
type Status uint8

// The statuses.
const (
	StatusUnknown Status = iota
	StatusPass
	StatusKeep
)

// String returns the serialized name.
func (s Status) String() string { return [...]string{"unknown", "pass", "keep"}[s] }

// Check is the result of one check on one worktree.
type Check struct {
	Code   Code
	Status Status
	// Evidence is nil if Status is StatusUnknown.
	Evidence Evidence
}

// blocksStrip reports whether the check also forbids stripping. Changes and
// unpushed commits do not, since stripping affects neither. A mirror remote and
// an immovable root directory affect only the removal of the whole worktree.
func (c Check) blocksStrip() bool {
	switch c.Evidence.(type) {
	case MirrorEvidence, ImmovableEvidence:
		return false
	}
	if c.Status != StatusKeep {
		return false
	}
	switch c.Code {
	case CodeLocked, CodeInUse, CodeReferenced, CodeMissing, CodeUnknown:
		return true
	default:
		return false
	}
}

// FoundWork reports whether the check found changes, untracked files or a known
// number of unpushed commits.
func (c Check) FoundWork() bool {
	switch evidence := c.Evidence.(type) {
	case ChangesEvidence, UntrackedEvidence, DetachedCommitsEvidence:
		return c.Status == StatusKeep
	case PushEvidence:
		return evidence.State == PushStateUnpushed || evidence.State == PushStateAheadOfLocalBase
	default:
		return false
	}
}
