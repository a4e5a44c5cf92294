package sweep

import (
	"context"
	"fmt"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// NewPlan plans a sweep of the repositories. A repository whose policy or idle
// threshold is unknown is evaluated and otherwise left unchanged.
func NewPlan(ctx context.Context, snapshots []*scan.Snapshot, options Options, reporter progress.Reporter) (*Plan, error) {
	processes := inuse.Observe(ctx, inuse.Unattended)
	var repositories []*RepositoryEvaluation
	for _, snapshot := range snapshots {
		repositories = append(repositories, Evaluate(ctx, snapshot, processes, options))
	}
	return newSweepPlan(ctx, repositories, reporter)
}

// planner is the mutable state of one call to NewPlan.
type planner struct {
	*Plan
	measured *usage.Usage
	reporter progress.Reporter
	// budgets holds the repositories that exceed their size limit.
	budgets map[*scan.Repository]Budget
}

func newSweepPlan(ctx context.Context, unverified []*RepositoryEvaluation, reporter progress.Reporter) (*Plan, error) {
	measured, err := usage.Measure(ctx, listMeasuredParts(unverified), usage.BlocksOnly, reporter)
	if err != nil {
		return nil, err
	}
	p := planner{Plan: &Plan{caller: inuse.Unattended}, measured: measured, reporter: reporter, budgets: map[*scan.Repository]Budget{}}
	for _, repository := range unverified {
		p.addRepository(ctx, repository)
	}
	actions, err := p.selectActions(ctx)
	if err != nil {
		return nil, err
	}
	if err := markDeletableBranches(ctx, actions); err != nil {
		return nil, err
	}
	p.setSteps(ctx, measured, actions)
	p.collectKept()
	p.Dedupe, err = p.newDedupePlan(ctx, actions)
	if err != nil {
		return nil, err
	}
	if p.Dedupe != nil {
		p.PredictedBytes += p.Dedupe.PredictedBytes
		p.IsEstimated = p.IsEstimated || p.Dedupe.IsEstimated
	}
	for _, repository := range p.Repositories {
		if cleanup := repository.planCleanup(ctx); cleanup != nil {
			p.Cleanups = append(p.Cleanups, *cleanup)
			p.PredictedBytes += cleanup.PredictedBytes
		}
	}
	p.Suggestions = listSuggestions(ctx, measured, p.Repositories)
	return p.Plan, ctx.Err()
}

// addRepository verifies only the worktrees that the policy can remove and that pass every safety check unverified.
func (p planner) addRepository(ctx context.Context, unverified *RepositoryEvaluation) {
	repo := unverified.Snapshot.Repo
	budget := unverified.measureBudget(p.measured)
	isOverBudget := budget != nil && budget.ExcessBytes > 0
	if isOverBudget {
		p.budgets[repo] = *budget
	} else if budget != nil {
		p.Budgets = append(p.Budgets, *budget)
	}
	var candidates []*scan.Worktree
	for _, evaluation := range unverified.Worktrees {
		if evaluation.IsRemovable() || isOverBudget && evaluation.decision.IsBudgetEligible && evaluation.passesSafetyChecks() {
			candidates = append(candidates, evaluation.Worktree)
		}
	}
	p.Repositories = append(p.Repositories, unverified.Verify(ctx, candidates...))
	p.Targets = p.Targets.addRepository(repo, unverified.Resolution.Policy.MinFree)
}

// selectActions applies the rules, then the budgets, then the free-space targets. It sets Refusals and Budgets.
func (p planner) selectActions(ctx context.Context) ([]*Action, error) {
	var actions []*Action
	var duePacks, optionalPacks []*scan.WorktreeSnapshot
	for _, repository := range p.Repositories {
		selected := repository.selectWorktrees(repository.Resolution.Policy)
		actions = append(actions, selected.actions...)
		duePacks = append(duePacks, selected.packCandidates...)
		optionalPacks = append(optionalPacks, p.listBudgetPackCandidates(repository, selected)...)
		p.Refusals = append(p.Refusals, selected.refusals...)
	}
	packs, err := selectPacks(ctx, p.measured, p.Repositories, slices.Concat(duePacks, optionalPacks))
	if err != nil {
		p.Errors = append(p.Errors, fmt.Errorf("nothing is packed: %w", err))
	}
	p.packs = packs.plan
	p.Refusals = append(p.Refusals, packs.refusals...)
	input := budgetInput{measured: p.measured}
	for _, action := range packs.actions {
		if slices.Contains(duePacks, action.Worktree) {
			actions = append(actions, action)
		} else {
			input.packs = append(input.packs, action)
		}
	}
	input.selected = slices.Clone(actions)
	input.dedupeGains, err = p.predictDedupeGains(ctx)
	if err != nil {
		return nil, err
	}
	for _, repository := range p.Repositories {
		if budget, isExceeded := p.budgets[repository.Snapshot.Repo]; isExceeded {
			added, excessBytes := repository.selectForBudget(budget, input)
			budget.ExcessBytes = excessBytes
			p.Budgets = append(p.Budgets, budget)
			actions = append(actions, added...)
		}
	}
	if len(p.Targets) == 0 {
		return dropSuperseded(orderActions(actions, ActionRemove, ActionStrip, ActionPack)), nil
	}
	steps := newSteps(ctx, p.measured, orderActions(actions, ActionPack, ActionRemove, ActionStrip), store.Quick)
	return dropSuperseded(p.Targets.selectRequiredActions(steps, input.dedupeGains)), nil
}

// listBudgetPackCandidates returns the worktrees that only the budget could pack.
func (p planner) listBudgetPackCandidates(repository *RepositoryEvaluation, selected selection) []*scan.WorktreeSnapshot {
	_, isExceeded := p.budgets[repository.Snapshot.Repo]
	if !isExceeded || repository.isDisabled(flagPackAfter, repository.Resolution.Policy.PackAfter != nil) {
		return nil
	}
	var candidates []*scan.WorktreeSnapshot
	for _, evaluation := range repository.listBudgetEligible() {
		hasAction := slices.ContainsFunc(selected.actions, func(action *Action) bool { return action.Worktree == evaluation.Snapshot })
		if hasArtifacts(evaluation.Snapshot) && !hasAction && !slices.Contains(selected.packCandidates, evaluation.Snapshot) {
			candidates = append(candidates, evaluation.Snapshot)
		}
	}
	return candidates
}

// collectKept sets Kept. It omits a removable worktree that no free-space target requires.
func (p planner) collectKept() {
	isRemoved := findRemovedWorktrees(p.listActions())
	for _, repository := range p.Repositories {
		for _, evaluation := range repository.Worktrees {
			if !evaluation.IsRemovable() && !isRemoved[evaluation.Worktree] {
				p.Kept = append(p.Kept, evaluation)
			}
		}
	}
}

func (p *Plan) listActions() []*Action {
	actions := make([]*Action, len(p.Steps))
	for index, step := range p.Steps {
		actions[index] = step.Action
	}
	return actions
}

// predictDedupeGains returns what deduplication, the least disruptive action, would free
// in each part. It returns nil unless a target or a budget depends on that.
func (p planner) predictDedupeGains(ctx context.Context) (map[*scan.Part]int64, error) {
	if len(p.Targets) == 0 && len(p.budgets) == 0 {
		return nil, nil
	}
	plan, err := p.newDedupePlan(ctx, nil)
	if plan == nil || err != nil {
		return nil, err
	}
	gains := map[*scan.Part]int64{}
	for _, part := range listMeasuredParts(p.Repositories) {
		gains[part] = plan.GetPredictedBytesInPart(part)
	}
	return gains, nil
}

// newDedupePlan returns nil if no repository deduplicates. It excludes the parts that actions
// delete, those of excluded worktrees, and the filesystems that meet their target.
func (p planner) newDedupePlan(ctx context.Context, actions []*Action) (*dedupe.Plan, error) {
	var snapshots []*scan.Snapshot
	excluded := map[*scan.Part]bool{}
	for _, repository := range p.Repositories {
		_, isOverBudget := p.budgets[repository.Snapshot.Repo]
		policy := repository.Resolution.Policy
		if !policy.Dedupe && (!isOverBudget || repository.isDisabled(flagDedupe, policy.Dedupe)) {
			continue
		}
		snapshots = append(snapshots, repository.Snapshot)
		for _, part := range repository.Snapshot.ListParts() {
			isExcluded := part.Worktree != nil && repository.isExcluded(part.Worktree.Worktree)
			if isExcluded || !p.Targets.requiresMore(policy.MinFree, part.Volume.PoolID, 0) {
				excluded[part] = true
			}
		}
	}
	if len(snapshots) == 0 {
		return nil, nil
	}
	for _, action := range actions {
		for _, part := range action.listDeletedParts() {
			excluded[part] = true
		}
	}
	return dedupe.NewPlan(ctx, snapshots, dedupe.Options{Mode: dedupe.Reflink, ExcludedParts: excluded}, p.reporter)
}
