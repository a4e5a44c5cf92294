package sweep

import (
	"context"
	"errors"

	"wtjanitor/backup"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
)

// packSelection is the part of a sweep that package pack decides and applies.
type packSelection struct {
	// plan is nil if there is no candidate.
	plan     *pack.Plan
	actions  []*Action
	refusals []Refusal
}

// selectPacks returns an action for each of candidates that can be packed. The candidates
// belong to repositories, whose parts measured covers.
func selectPacks(
	ctx context.Context, measured *usage.Usage, repositories []*RepositoryEvaluation, candidates []*scan.WorktreeSnapshot,
) (packSelection, error) {
	if len(candidates) == 0 {
		return packSelection{}, nil
	}
	evaluationByRepo := map[*scan.Repository]*RepositoryEvaluation{}
	for _, repository := range repositories {
		evaluationByRepo[repository.Snapshot.Repo] = repository
	}
	// The sizes are estimated again, together with the other steps that write to the same store.
	plan, err := pack.NewPlan(ctx, listSnapshots(repositories), pack.Options{
		Worktrees: candidates,
		Caller:    inuse.Unattended,
		Processes: repositories[0].processes,
		GetUsage:  func() (*usage.Usage, error) { return measured, nil },
		Effort:    store.Quick,
	}, progress.Discard)
	if err != nil {
		return packSelection{}, err
	}
	selected := packSelection{plan: plan}
	for _, step := range plan.Steps {
		repository := evaluationByRepo[step.Worktree.Repo]
		stored := repository.planArtifactBackup(step.Worktree, backup.StoreAll, step.Artifacts...)
		action := &Action{Kind: ActionPack, Worktree: step.Worktree, Backup: stored, repository: repository, stubBytes: step.StubBytes}
		selected.actions = append(selected.actions, action)
	}
	for _, refusal := range plan.Refusals {
		if _, hasNoGain := errors.AsType[*pack.NoGainError](refusal.Reason); !hasNoGain {
			selected.refusals = append(selected.refusals, Refusal{Path: refusal.Path, Reason: refusal.Reason})
		}
	}
	return selected, nil
}
