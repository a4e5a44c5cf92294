package retention

import (
	"slices"
	"testing"
	"time"
)

func TestApplyPolicy(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	for _, testCase := range []struct {
		name           string
		policy         Policy
		worktree       Worktree
		expectsRemoval bool
		expectsStrip   bool
	}{
		{name: "below the default threshold", worktree: Worktree{IdleDuration: 30*day - 1}},
		{name: "at the default threshold", worktree: Worktree{IdleDuration: 30 * day}, expectsRemoval: true},
		{name: "shorter OlderThan", policy: Policy{OlderThan: new(day)}, worktree: Worktree{IdleDuration: day}, expectsRemoval: true},
		{name: "longer OlderThan", policy: Policy{OlderThan: new(60 * day)}, worktree: Worktree{IdleDuration: 40 * day}},
		{name: "merged", policy: Policy{MergedAfter: new(day)}, worktree: Worktree{IsMerged: true, IdleDuration: day}, expectsRemoval: true},
		{name: "not merged", policy: Policy{MergedAfter: new(day)}, worktree: Worktree{IdleDuration: day}},
		{
			name:           "MergedAfter never raises the threshold",
			policy:         Policy{MergedAfter: new(60 * day)},
			worktree:       Worktree{IsMerged: true, IdleDuration: 30 * day},
			expectsRemoval: true,
		},
		{name: "manual", policy: Policy{StripAfter: new(day)}, worktree: Worktree{IsManual: true, IdleDuration: 90 * day}},
		{name: "manual with SelectAll", policy: SelectAll(), worktree: Worktree{IsManual: true}, expectsRemoval: true},
		{name: "main checkout with SelectAll", policy: SelectAll(), worktree: Worktree{IsMain: true, IdleDuration: 90 * day}},
		{name: "below StripAfter", policy: Policy{StripAfter: new(day)}, worktree: Worktree{IdleDuration: day - 1}},
		{name: "at StripAfter", policy: Policy{StripAfter: new(day)}, worktree: Worktree{IdleDuration: day}, expectsStrip: true},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			decision := ApplyPolicy(testCase.policy, 30*day, []Worktree{testCase.worktree})[0]
			if decision.SelectsRemoval() != testCase.expectsRemoval || decision.SelectsStrip() != testCase.expectsStrip {
				t.Errorf("decision is %+v, expected removal %t and strip %t", decision, testCase.expectsRemoval, testCase.expectsStrip)
			}
		})
	}
}

func TestKeepCountRanksOnlyPresentWorktreesInScope(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	worktrees := []Worktree{
		{IsMain: true},
		{IsManual: true},
		{IsMissing: true},
		{IsExcluded: true, IdleDuration: 90 * day},
		{IdleDuration: 5 * day},
		{IdleDuration: 3 * day},
		{IdleDuration: time.Hour},
		{IdleDuration: 2 * time.Hour},
	}
	for keepCount, expected := range map[int][]int{0: {4, 5}, 2: {4, 5}, 3: {4}, 4: nil, 100: nil} {
		var selected []int
		for index, decision := range ApplyPolicy(Policy{KeepCount: &keepCount}, 30*day, worktrees) {
			if decision.SelectsRemoval() {
				selected = append(selected, index)
			}
		}
		if !slices.Equal(selected, expected) {
			t.Errorf("KeepCount %d selects %v, expected %v", keepCount, selected, expected)
		}
	}
}

func TestBudgetPacksBeforeItRemoves(t *testing.T) {
	t.Parallel()
	candidates := []BudgetCandidate{
		{IdleDuration: 1, PackBytes: 80, RemovalBytes: 100, IsRemovable: true},
		{IdleDuration: 3, PackBytes: 80, RemovalBytes: 100},
		{IdleDuration: 2, PackBytes: 80, RemovalBytes: 100, IsRemovable: true},
	}
	for _, testCase := range []struct {
		excessBytes    int64
		expected       []BudgetAction
		remainingBytes int64
	}{
		{excessBytes: 0, expected: []BudgetAction{BudgetKeep, BudgetKeep, BudgetKeep}},
		{excessBytes: 100, expected: []BudgetAction{BudgetKeep, BudgetPack, BudgetPack}},
		{excessBytes: 250, expected: []BudgetAction{BudgetPack, BudgetPack, BudgetRemove}},
		{excessBytes: 300, expected: []BudgetAction{BudgetRemove, BudgetPack, BudgetRemove}, remainingBytes: 20},
	} {
		actions, remainingBytes := SelectForBudget(testCase.excessBytes, candidates)
		if !slices.Equal(actions, testCase.expected) || remainingBytes != testCase.remainingBytes {
			t.Errorf("%d bytes over: actions %v, %d bytes remain", testCase.excessBytes, actions, remainingBytes)
		}
	}
}
