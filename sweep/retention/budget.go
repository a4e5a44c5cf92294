package retention

import (
	"cmp"
	"slices"
	"time"
)

// BudgetCandidate is a worktree whose Decision has IsBudgetEligible, and that no other rule removes.
type BudgetCandidate struct {
	IdleDuration time.Duration
	// PackBytes is what packing frees. It is zero if the worktree cannot be packed, or another rule packs it.
	PackBytes int64
	// RemovalBytes is what removal frees, PackBytes included.
	RemovalBytes int64
	// IsRemovable is true if the worktree passes every safety check.
	IsRemovable bool
}

// BudgetAction is what a size budget does with a candidate.
type BudgetAction uint8

// The actions, from least to most disruptive.
const (
	BudgetKeep BudgetAction = iota
	BudgetPack
	BudgetRemove
)

// SelectForBudget returns one action for each candidate, and the bytes that are still over
// the budget. excessBytes is the size above the budget after deduplication and the other
// rules. It packs, longest idle first, and removes only if packing every candidate is not enough.
func SelectForBudget(excessBytes int64, candidates []BudgetCandidate) (actions []BudgetAction, remainingBytes int64) {
	order := make([]int, len(candidates))
	for index := range order {
		order[index] = index
	}
	slices.SortStableFunc(order, func(left, right int) int {
		return cmp.Compare(candidates[right].IdleDuration, candidates[left].IdleDuration)
	})
	actions = make([]BudgetAction, len(candidates))
	for _, index := range order {
		if candidate := candidates[index]; excessBytes > 0 && candidate.PackBytes > 0 {
			actions[index] = BudgetPack
			excessBytes -= candidate.PackBytes
		}
	}
	for _, index := range order {
		candidate := candidates[index]
		additionalBytes := candidate.RemovalBytes - max(0, candidate.PackBytes)
		if excessBytes > 0 && candidate.IsRemovable && additionalBytes > 0 {
			actions[index] = BudgetRemove
			excessBytes -= additionalBytes
		}
	}
	return actions, max(0, excessBytes)
}
