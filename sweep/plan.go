package sweep

import (
	"context"
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep/retention"
)

// Plan describes what a sweep, a removal or a strip would do. It is immutable.
type Plan struct {
	Repositories []*RepositoryEvaluation
	// Steps holds the removals, the strips and then the packs, each longest idle first.
	// With Targets the packs come first, since they are less disruptive.
	Steps []Step
	// Kept holds the worktrees that were considered for removal and failed a check.
	Kept []*Evaluation
	// Refusals lists what was selected for stripping or packing and is unsafe to change.
	Refusals []Refusal
	// Dedupe is nil unless a repository's policy deduplicates.
	Dedupe *dedupe.Plan
	// Targets is empty unless a repository's policy has MinFree.
	Targets SpaceTargets
	// Budgets has an item for each repository whose policy has MaxSizeBytes.
	Budgets []Budget
	// Cleanups has an item for each repository with records to delete.
	Cleanups    []Cleanup
	Suggestions []Suggestion
	// Errors lists the failures that left steps out of the plan.
	Errors []error
	// PredictedBytes is what the whole plan would free.
	PredictedBytes int64
	// IsEstimated is true if the sizes come from a sample.
	IsEstimated bool

	caller inuse.Caller
	// packs applies the steps of ActionPack.
	packs *pack.Plan
}

// HasWork reports whether the plan is expected to change anything.
func (p *Plan) HasWork() bool {
	return len(p.Steps) > 0 || len(p.Cleanups) > 0 || p.Dedupe != nil && p.Dedupe.PredictedBytes > 0
}

// NamedRequest is the input of a plan for worktrees that the user named.
type NamedRequest struct {
	// Snapshots must cover the repositories of Worktrees.
	Snapshots        []*scan.Snapshot
	Worktrees        []*scan.Worktree
	Caller           inuse.Caller
	DiscardArtifacts bool
}

// evaluate waives the retention checks, and therefore ignores the policy keys.
func (request NamedRequest) evaluate(ctx context.Context) []*RepositoryEvaluation {
	processes := inuse.Observe(ctx, request.Caller)
	options := Options{DiscardArtifacts: request.DiscardArtifacts}
	var repositories []*RepositoryEvaluation
	for _, snapshot := range request.Snapshots {
		repositories = append(repositories, evaluateUnderPolicy(ctx, snapshot, processes, options, retention.Resolution{Policy: retention.SelectAll()}, nil))
	}
	return repositories
}

// NewRemovalPlan plans the removal of worktrees, whatever their idle duration and
// origin. Those that fail a safety check are in Kept, and orphans are in Refusals.
func NewRemovalPlan(ctx context.Context, request NamedRequest, reporter progress.Reporter) (*Plan, error) {
	plan := &Plan{caller: request.Caller}
	var removals []*Action
	for _, unverified := range request.evaluate(ctx) {
		repository := unverified.Verify(ctx, request.Worktrees...)
		plan.Repositories = append(plan.Repositories, repository)
		for _, worktree := range repository.filterOwn(request.Worktrees) {
			if worktree.IsOrphan {
				plan.Refusals = append(plan.Refusals, Refusal{Path: worktree.Path, Reason: &OrphanRemovalError{Path: worktree.Path}})
				continue
			}
			evaluation := repository.Get(worktree)
			if hasOnlyRegistration(worktree) {
				evaluation = repository.evaluateRegistration(ctx, evaluation)
			}
			if evaluation.approval == nil {
				plan.Kept = append(plan.Kept, evaluation)
			} else {
				removals = append(removals, repository.newRemoval(evaluation))
			}
		}
	}
	return plan, plan.measureSteps(ctx, orderActions(removals), reporter)
}

// NewStripPlan plans the stripping of worktrees and orphans.
func NewStripPlan(ctx context.Context, request NamedRequest, reporter progress.Reporter) (*Plan, error) {
	plan := &Plan{Repositories: request.evaluate(ctx), caller: request.Caller}
	var strips []*Action
	for _, repository := range plan.Repositories {
		for _, worktree := range repository.filterOwn(request.Worktrees) {
			evaluate := repository.Get
			if worktree.IsOrphan {
				evaluate = repository.evaluateOrphan
			}
			strip, refusals := repository.newStrip(evaluate(worktree))
			plan.Refusals = append(plan.Refusals, refusals...)
			if strip != nil {
				strips = append(strips, strip)
			}
		}
	}
	return plan, plan.measureSteps(ctx, strips, reporter)
}

func (p *Plan) measureSteps(ctx context.Context, actions []*Action, reporter progress.Reporter) error {
	measured, err := usage.Measure(ctx, listMeasuredParts(p.Repositories), usage.BlocksOnly, reporter)
	if err != nil {
		return err
	}
	p.setSteps(ctx, measured, actions)
	return ctx.Err()
}

func (p *Plan) setSteps(ctx context.Context, measured *usage.Usage, actions []*Action) {
	p.Steps = newSteps(ctx, measured, actions, store.Thorough)
	p.IsEstimated = measured.IsEstimated
	for _, step := range p.Steps {
		p.PredictedBytes += step.PredictedBytes
		p.IsEstimated = p.IsEstimated || slices.ContainsFunc(step.Stored.ArtifactBytes, func(bytes int64) bool { return bytes > 0 })
	}
}
