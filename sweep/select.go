package sweep

import (
	"slices"

	"wtjanitor/backup"
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"
)

// selection is what a policy selects from one repository.
type selection struct {
	// actions holds the removals that pass the safety checks, and the strips.
	actions []*Action
	// packCandidates are due for packing. They include worktrees that actions remove,
	// for a sweep that stops at a free-space target.
	packCandidates []*scan.WorktreeSnapshot
	refusals       []Refusal
}

// selectWorktrees combines policy, which may differ from r's own, with the safety checks.
func (r *RepositoryEvaluation) selectWorktrees(policy retention.Policy) selection {
	var selected selection
	if r.Threshold.Err != nil {
		return selected
	}
	for index, decision := range r.applyPolicy(policy, r.Snapshot.Repo.Worktrees) {
		evaluation := r.Worktrees[index]
		isRemoved := decision.SelectsRemoval() && evaluation.passesSafetyChecks()
		if isRemoved {
			selected.actions = append(selected.actions, r.newRemoval(evaluation))
		}
		switch {
		case !hasArtifacts(evaluation.Snapshot):
		case decision.SelectsStrip() && !isRemoved:
			strip, refusals := r.newStrip(evaluation)
			selected.refusals = append(selected.refusals, refusals...)
			if strip != nil {
				selected.actions = append(selected.actions, strip)
			}
		case decision.SelectsPack() && (!isRemoved || policy.MinFree != nil):
			selected.packCandidates = append(selected.packCandidates, evaluation.Snapshot)
		}
	}
	if policy.Recommended {
		selected.packCandidates = append(selected.packCandidates, r.listOrphansToPack(policy)...)
	}
	return selected
}

func (r *RepositoryEvaluation) listOrphansToPack(policy retention.Policy) []*scan.WorktreeSnapshot {
	var orphans []*scan.WorktreeSnapshot
	for _, orphan := range r.Snapshot.Orphans {
		if hasArtifacts(orphan) && r.applyPolicy(policy, []*scan.Worktree{orphan.Worktree})[0].SelectsPack() {
			orphans = append(orphans, orphan)
		}
	}
	return orphans
}

// hasArtifacts reports whether worktree, which may be nil, has an artifact that is not packed already.
func hasArtifacts(worktree *scan.WorktreeSnapshot) bool {
	return worktree != nil && slices.ContainsFunc(worktree.Artifacts, func(artifact *scan.Artifact) bool { return !artifact.IsStub })
}

func (r *RepositoryEvaluation) newRemoval(evaluation *Evaluation) *Action {
	return &Action{Kind: ActionRemove, Worktree: evaluation.Snapshot, Backup: evaluation.Backup, repository: r, approval: evaluation.approval}
}

// planArtifactBackup returns the backup of artifacts that leave a worktree that stays.
func (r *RepositoryEvaluation) planArtifactBackup(worktree *scan.WorktreeSnapshot, mode backup.Mode, artifacts ...*scan.Artifact) *backup.Plan {
	return backup.NewPlan(worktree, backup.Options{Mode: mode, Artifacts: artifacts, Snapshot: r.Snapshot})
}

// listMeasuredParts returns every part that a step can delete, and those that share blocks with them.
func listMeasuredParts(repositories []*RepositoryEvaluation) scan.Parts {
	return scan.ListPartsToMeasure(listSnapshots(repositories))
}

func listSnapshots(repositories []*RepositoryEvaluation) []*scan.Snapshot {
	snapshots := make([]*scan.Snapshot, len(repositories))
	for index, repository := range repositories {
		snapshots[index] = repository.Snapshot
	}
	return snapshots
}
