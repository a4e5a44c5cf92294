package sweep

import (
	"slices"

	"wtjanitor/scan"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep/retention"
)

// Budget compares a repository's linked worktrees with Policy.MaxSizeBytes.
type Budget struct {
	Repository *scan.Repository
	LimitBytes int64
	// UsedBytes is what deleting every linked worktree would free, before the sweep.
	UsedBytes int64
	// ExcessBytes is what the plan is predicted to leave above the limit.
	ExcessBytes int64
}

// measureBudget returns nil if the repository has no size limit.
func (r *RepositoryEvaluation) measureBudget(measured *usage.Usage) *Budget {
	limit := r.Resolution.Policy.MaxSizeBytes
	if limit == nil {
		return nil
	}
	usedBytes := sumGain(measured.NewDeletion().AddGain(r.listLinkedParts()...))
	return &Budget{Repository: r.Snapshot.Repo, LimitBytes: *limit, UsedBytes: usedBytes, ExcessBytes: max(0, usedBytes-*limit)}
}

func (r *RepositoryEvaluation) listLinkedParts() scan.Parts {
	var parts scan.Parts
	for _, worktree := range r.Snapshot.Worktrees {
		if !isPrimary(worktree.Worktree) {
			parts = append(parts, worktree.ListParts()...)
		}
	}
	return parts
}

// isDisabled reports whether a flag or a key sets the rule, whose value is then isEnabled, to off.
// A budget dedupes and packs unless that is so.
func (r *RepositoryEvaluation) isDisabled(flag string, isEnabled bool) bool {
	return !isEnabled && r.Resolution.GetSource(flag) != retention.SourceUnset
}

// listBudgetEligible returns the worktrees that the budget may pack or remove, longest idle first.
func (r *RepositoryEvaluation) listBudgetEligible() []*Evaluation {
	eligible := slices.DeleteFunc(slices.Clone(r.Worktrees), func(evaluation *Evaluation) bool {
		return !evaluation.decision.IsBudgetEligible || !evaluation.isComplete()
	})
	slices.SortStableFunc(eligible, func(left, right *Evaluation) int { return left.Snapshot.LastActive.Compare(right.Snapshot.LastActive) })
	return eligible
}

// budgetInput is what the budget of one repository chooses from.
type budgetInput struct {
	measured *usage.Usage
	// selected holds the actions of the other rules.
	selected []*Action
	// packs holds the possible packs that no other rule selected.
	packs       []*Action
	dedupeGains map[*scan.Part]int64
}

// selectForBudget returns the actions to add to input.selected, and the bytes that then still exceed budget.
func (r *RepositoryEvaluation) selectForBudget(budget Budget, input budgetInput) ([]*Action, int64) {
	excessBytes := budget.UsedBytes - budget.LimitBytes
	for _, part := range r.listLinkedParts() {
		excessBytes -= input.dedupeGains[part]
	}
	deletion := newPartDeletion(input.measured)
	// Bytes that deduplication frees in a part are not counted again for deleting it.
	deleteParts := func(parts scan.Parts) int64 {
		var gain int64
		for _, part := range parts {
			if !deletion.isDeleted[part] {
				gain += max(0, sumGain(deletion.add(scan.Parts{part}))-input.dedupeGains[part])
			}
		}
		return gain
	}
	eligible := r.listBudgetEligible()
	for _, action := range input.selected {
		if action.repository != r || action.Worktree.IsOrphan {
			continue
		}
		excessBytes -= deleteParts(action.listDeletedParts())
		if action.Kind == ActionRemove {
			eligible = slices.DeleteFunc(eligible, func(evaluation *Evaluation) bool { return evaluation.Worktree == action.Worktree.Worktree })
		}
	}
	packByWorktree := map[*scan.Worktree]*Action{}
	for _, action := range input.packs {
		packByWorktree[action.Worktree.Worktree] = action
	}
	candidates := make([]retention.BudgetCandidate, len(eligible))
	for index, evaluation := range eligible {
		candidates[index] = retention.BudgetCandidate{IdleDuration: evaluation.Snapshot.GetIdleDuration(r.now), IsRemovable: evaluation.approval != nil}
		if action := packByWorktree[evaluation.Worktree]; action != nil {
			candidates[index].PackBytes = deleteParts(action.listDeletedParts())
		}
	}
	for index, evaluation := range eligible {
		if candidates[index].IsRemovable {
			candidates[index].RemovalBytes = candidates[index].PackBytes + deleteParts(evaluation.Snapshot.ListParts())
		}
	}
	choices, remainingBytes := retention.SelectForBudget(excessBytes, candidates)
	var actions []*Action
	for index, choice := range choices {
		switch choice {
		case retention.BudgetPack:
			actions = append(actions, packByWorktree[eligible[index].Worktree])
		case retention.BudgetRemove:
			actions = append(actions, r.newRemoval(eligible[index]))
		case retention.BudgetKeep:
		}
	}
	return actions, remainingBytes
}
