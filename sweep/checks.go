package sweep

import (
	"cmp"
	"path/filepath"
	"slices"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/record"
	"wtjanitor/scan"
)

// checkContext is the input of the checks on one worktree.
type checkContext struct {
	*Evaluation
	repository *RepositoryEvaluation
	claims     []agent.Claim
}

// checkTable lists the checks in the order in which they are reported.
var checkTable = []struct {
	code Code
	// needsFiles leaves the check at StatusUnknown unless the snapshot is complete.
	needsFiles bool
	run        func(*checkContext) (Status, Evidence)
}{
	{code: CodeMain, run: checkMain},
	{code: CodeManual, run: checkOrigin},
	{code: CodeRecent, run: checkActivity, needsFiles: true},
	{code: CodeLocked, run: checkLocks, needsFiles: true},
	{code: CodeInUse, run: checkUse, needsFiles: true},
	{code: CodeChanges, run: checkChanges, needsFiles: true},
	{code: CodeUntracked, run: checkUntracked, needsFiles: true},
	{code: CodeUnpushed, run: checkPushed},
	{code: CodeOperation, run: checkOperations, needsFiles: true},
	{code: CodeNested, run: checkNested, needsFiles: true},
	{code: CodeReferenced, run: checkReferences, needsFiles: true},
	{code: CodeTooMuchToSave, run: checkBackupSize, needsFiles: true},
	{code: CodeMissing, run: checkPresent},
	{code: CodeUnknown, run: checkErrors},
}

// runChecks runs the checks with the given codes, or all if there are none. CodeExcluded
// is present only if it keeps the worktree.
func runChecks(repository *RepositoryEvaluation, evaluation *Evaluation, codes ...Code) []Check {
	c := &checkContext{Evaluation: evaluation, repository: repository, claims: repository.processes.ListClaims(evaluation.Worktree)}
	var checks []Check
	if repository.isExcluded(c.Worktree) {
		checks = append(checks, Check{Code: CodeExcluded, Status: StatusKeep, Evidence: ExclusionEvidence{}})
	}
	for _, entry := range checkTable {
		if len(codes) > 0 && !slices.Contains(codes, entry.code) {
			continue
		}
		check := Check{Code: entry.code}
		if c.isComplete() || !entry.needsFiles {
			check.Status, check.Evidence = entry.run(c)
		}
		checks = append(checks, check)
	}
	return checks
}

func keepIf(condition bool) Status {
	if condition {
		return StatusKeep
	}
	return StatusPass
}

func (c *checkContext) listClaims(kind agent.ClaimKind) []agent.Claim {
	return slices.DeleteFunc(slices.Clone(c.claims), func(claim agent.Claim) bool { return claim.Kind != kind })
}

func checkMain(c *checkContext) (Status, Evidence) {
	return keepIf(isPrimary(c.Worktree)), MainEvidence{IsMain: c.Worktree.IsMain}
}

func checkOrigin(c *checkContext) (Status, Evidence) {
	if isPrimary(c.Worktree) {
		return StatusPass, NotApplicable{}
	}
	isOutOfScope := c.Worktree.Origin == agent.Manual && !c.repository.Resolution.Policy.IncludeManual
	return keepIf(isOutOfScope), OriginEvidence{Origin: c.Worktree.Origin}
}

func checkActivity(c *checkContext) (Status, Evidence) {
	if c.repository.Threshold.Err != nil {
		return StatusUnknown, nil
	}
	return keepIf(!c.decision.IsExpired), ActivityEvidence{LastActive: c.Snapshot.LastActive, IdleThreshold: c.decision.IdleThreshold}
}

func checkLocks(c *checkContext) (Status, Evidence) {
	evidence := c.findGitLockAndPins()
	if c.Snapshot.Tree.Contains(agent.KeepFileName) {
		evidence.KeepFilePath = filepath.Join(c.Worktree.Path, agent.KeepFileName)
	}
	return keepIf(evidence.isLocked()), evidence
}

func (c *checkContext) findGitLockAndPins() LockEvidence {
	evidence := LockEvidence{GitLockReason: c.Snapshot.LockReason, Pins: c.listClaims(agent.Pinned)}
	switch {
	case c.repository.processes.HonorsLock(c.Snapshot):
		evidence.GitLock = GitLockActive
	case c.Snapshot.IsLocked:
		evidence.GitLock = GitLockStale
	}
	return evidence
}

func checkUse(c *checkContext) (Status, Evidence) {
	processes := c.repository.processes
	evidence := UseEvidence{Processes: processes.ListProcesses(c.Snapshot), Claims: c.listClaims(agent.Working)}
	switch {
	case len(evidence.Processes) > 0 || len(evidence.Claims) > 0:
		return StatusKeep, evidence
	case processes.Err != nil:
		return StatusUnknown, nil
	}
	return StatusPass, evidence
}

func checkChanges(c *checkContext) (Status, Evidence) {
	return keepIf(len(c.Snapshot.ChangedPaths) > 0), ChangesEvidence{Paths: c.Snapshot.ChangedPaths}
}

func checkUntracked(c *checkContext) (Status, Evidence) {
	return keepIf(len(c.Snapshot.UntrackedPaths) > 0), UntrackedEvidence{Paths: c.Snapshot.UntrackedPaths}
}

func checkPushed(c *checkContext) (Status, Evidence) {
	evidence := PushEvidence{State: getPushState(c.Worktree, c.History), History: c.History}
	switch evidence.State {
	case PushStateUnknown:
		return StatusUnknown, nil
	case PushStatePushed, PushStateSquashMerged, PushStateInLocalBase:
		return StatusPass, evidence
	default:
		evidence.NarrowRemote = c.Worktree.Repo.FindNarrowRemote()
		return StatusKeep, evidence
	}
}

func getPushState(worktree *scan.Worktree, history scan.History) PushState {
	switch {
	case history.SquashCommit != "":
		return PushStateSquashMerged
	case history.IsPushed && history.HasNoRemote:
		return PushStateInLocalBase
	case history.IsPushed:
		return PushStatePushed
	case worktree.IsMissing() && history.UnpushedCount == 0:
		return PushStateUnknown
	case worktree.Head == "":
		return PushStateUnborn
	case history.HasNoRemote && history.UnpushedCount == 0:
		return PushStateNoBase
	case history.HasNoRemote:
		return PushStateAheadOfLocalBase
	case history.UnpushedCount == 0:
		return PushStateUnknown
	}
	return PushStateUnpushed
}

func checkOperations(c *checkContext) (Status, Evidence) {
	return keepIf(len(c.Snapshot.Operations) > 0), OperationEvidence{Operations: c.Snapshot.Operations}
}

func checkReferences(c *checkContext) (Status, Evidence) {
	references := c.repository.Snapshot.ListReferencesInto(c.Worktree)
	return keepIf(len(references) > 0), ReferenceEvidence{References: references}
}

func checkBackupSize(c *checkContext) (Status, Evidence) {
	if c.Worktree.IsMain {
		return StatusPass, NotApplicable{}
	}
	evidence := BackupEvidence{FileBytes: c.LimitedBytes, LimitBytes: c.Worktree.Repo.Settings.SaveLimitBytes}
	return keepIf(evidence.FileBytes > evidence.LimitBytes), evidence
}

func checkPresent(c *checkContext) (Status, Evidence) {
	return keepIf(c.Worktree.IsMissing()), MissingEvidence{Reason: c.Worktree.Missing}
}

func checkErrors(c *checkContext) (Status, Evidence) {
	errs := slices.Concat(c.Errors, c.repository.Snapshot.Errors, []error{c.repository.Threshold.Err, c.repository.processes.Err})
	// Only a worktree that could be removed has a backup.
	if c.Backup != nil {
		errs = append(errs, scan.FindDeletionBlocker(c.Snapshot.Tree), scan.FindDeletionBlocker(c.Snapshot.Admin), c.Backup.FindBlocker())
	}
	evidence := ErrorEvidence{
		Errors:           slices.DeleteFunc(errs, func(err error) bool { return err == nil }),
		UnreadableClaims: c.listClaims(agent.Unreadable),
	}
	if len(evidence.Errors) > 0 || len(evidence.UnreadableClaims) > 0 {
		return StatusKeep, evidence
	}
	if c.Backup != nil {
		volume := c.Snapshot.Rest.Volume
		gitVolume := c.repository.Snapshot.GitPart.Volume
		if err := cmp.Or(volume.FindRenameBlocker(c.Snapshot.Tree), gitVolume.FindRenameBlocker(c.Snapshot.Admin)); err != nil {
			return StatusKeep, ImmovableEvidence{Err: err}
		}
	}
	const pinPattern = record.PinPrefix + "*"
	if remote := c.Worktree.Repo.FindPruningRemote(pinPattern); remote != "" && !c.Worktree.IsMain {
		return StatusKeep, MirrorEvidence{Remote: remote, RefPattern: pinPattern}
	}
	return StatusPass, evidence
}
