// Package retention selects the worktrees that a sweep may remove, strip or pack. It is
// a pure function of plain values. Selection is never sufficient for deletion:
// package sweep also runs the safety checks.
package retention

import (
	"cmp"
	"slices"
	"time"

	"wtjanitor/internal/units"
)

// MinimumIdleDuration protects a worktree in use today from KeepCount and MaxSizeBytes,
// which select by rank and size instead of by age.
const MinimumIdleDuration = units.Day

// Policy holds the rules of one repository's sweep. A nil field is not set.
type Policy struct {
	// OlderThan overrides the repository's idle threshold.
	OlderThan *time.Duration
	// MergedAfter is a shorter idle threshold for merged worktrees.
	MergedAfter *time.Duration
	// StripAfter and PackAfter are the idle thresholds for stripping and packing a worktree that is kept.
	StripAfter *time.Duration
	PackAfter  *time.Duration
	// KeepCount selects the worktrees beyond that many of the most recently active.
	KeepCount *int
	// MaxSizeBytes is a budget for the linked worktrees. See SelectForBudget.
	MaxSizeBytes *int64
	// MinFree limits the sweep to the steps needed to reach that free space.
	MinFree *units.FreeSpaceTarget
	// ExpireAfter is the age at which the record of a removed worktree is forgotten.
	ExpireAfter *time.Duration
	// IncludeManual also selects worktrees that no known agent created.
	IncludeManual bool
	// Dedupe also shares identical files by reflink.
	Dedupe bool
	// DeleteBranches deletes the merged branch of a removed worktree.
	DeleteBranches bool
	// Recommended applies the preset, and extends packing to orphan directories.
	Recommended bool
}

// SelectAll returns the policy that selects every linked worktree for removal,
// whatever its idle duration and origin.
func SelectAll() Policy {
	return Policy{OlderThan: new(time.Duration), IncludeManual: true}
}

// Worktree holds the facts that selection depends on.
type Worktree struct {
	IsMain bool
	// IsManual is true if no known agent created the worktree.
	IsManual bool
	// IsExcluded is true if the user named the worktree to be left unchanged.
	IsExcluded bool
	// IsMissing is true if the directory is absent, so that IdleDuration is unknown.
	IsMissing    bool
	IsMerged     bool
	IdleDuration time.Duration
}

// Decision is the result of a policy for one worktree. The zero value selects nothing.
type Decision struct {
	// IsInScope is false for the main checkout, an excluded worktree and an excluded origin.
	IsInScope bool
	// IsBeyondKeepCount is true if Policy.KeepCount worktrees in scope were active more recently.
	IsBeyondKeepCount bool
	// IdleThreshold is the removal threshold that applies to this worktree.
	IdleThreshold time.Duration
	// IsExpired is true if the idle duration has reached IdleThreshold.
	IsExpired bool
	// IsStripExpired and IsPackExpired are true if the idle duration has reached
	// Policy.StripAfter and Policy.PackAfter.
	IsStripExpired bool
	IsPackExpired  bool
	// IsBudgetEligible is true if Policy.MaxSizeBytes may pack or remove the worktree.
	IsBudgetEligible bool
}

// SelectsRemoval reports whether the worktree is a candidate for removal.
func (d Decision) SelectsRemoval() bool { return d.IsInScope && d.IsExpired }

// SelectsStrip reports whether the worktree is a candidate for stripping, if it is not removed.
func (d Decision) SelectsStrip() bool { return d.IsInScope && d.IsStripExpired }

// SelectsPack reports whether the worktree is a candidate for packing, if it is neither removed nor stripped.
func (d Decision) SelectsPack() bool { return d.IsInScope && d.IsPackExpired }

// ApplyPolicy returns one decision for each worktree of a repository, in the same
// order. defaultThreshold is the idle threshold unless policy.OlderThan is set.
func ApplyPolicy(policy Policy, defaultThreshold time.Duration, worktrees []Worktree) []Decision {
	decisions := make([]Decision, len(worktrees))
	for _, index := range policy.listBeyondKeepCount(worktrees) {
		decisions[index].IsBeyondKeepCount = true
	}
	for index, worktree := range worktrees {
		decision := &decisions[index]
		threshold := *cmp.Or(policy.OlderThan, &defaultThreshold)
		if policy.MergedAfter != nil && worktree.IsMerged {
			threshold = min(threshold, *policy.MergedAfter)
		}
		if decision.IsBeyondKeepCount {
			threshold = min(threshold, MinimumIdleDuration)
		}
		decision.IsInScope = policy.includes(worktree)
		decision.IdleThreshold = threshold
		decision.IsExpired = worktree.IdleDuration >= threshold
		decision.IsStripExpired = hasReached(worktree.IdleDuration, policy.StripAfter)
		decision.IsPackExpired = hasReached(worktree.IdleDuration, policy.PackAfter)
		decision.IsBudgetEligible = decision.IsInScope && policy.MaxSizeBytes != nil && worktree.IdleDuration >= MinimumIdleDuration
	}
	return decisions
}

// IsRecordExpired reports whether the record of a worktree that was removed age ago is to be forgotten.
func (p Policy) IsRecordExpired(age time.Duration) bool { return hasReached(age, p.ExpireAfter) }

func hasReached(duration time.Duration, threshold *time.Duration) bool {
	return threshold != nil && duration >= *threshold
}

func (p Policy) includes(worktree Worktree) bool {
	return !worktree.IsMain && !worktree.IsExcluded && (!worktree.IsManual || p.IncludeManual)
}

// listBeyondKeepCount ranks only the present worktrees in scope, so no other takes a slot.
func (p Policy) listBeyondKeepCount(worktrees []Worktree) []int {
	if p.KeepCount == nil {
		return nil
	}
	var ranked []int
	for index, worktree := range worktrees {
		if p.includes(worktree) && !worktree.IsMissing {
			ranked = append(ranked, index)
		}
	}
	slices.SortStableFunc(ranked, func(left, right int) int {
		return cmp.Compare(worktrees[left].IdleDuration, worktrees[right].IdleDuration)
	})
	return ranked[min(*p.KeepCount, len(ranked)):]
}
