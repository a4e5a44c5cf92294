package view

import (
	"fmt"
	"slices"
	"strings"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/units"
	"wtjanitor/scan"
	"wtjanitor/sweep"
)

// reasonEntry is the wording of one check.
type reasonEntry struct {
	Code   sweep.Code `json:"code"`
	Detail string     `json:"detail"`
	// Fix is a shell command that would clear the reason or show what must be resolved.
	// It is empty if there is no such command.
	Fix string `json:"fix"`

	// brief fits a cell of the report's table. It and Fix are empty unless the check keeps the worktree.
	brief     string
	foundWork bool
}

// checkWording is the text of a check. brief and fix are ignored unless the check keeps the worktree.
type checkWording struct {
	brief  string
	detail string
	fix    string
}

func newReasonEntry(evaluation *sweep.Evaluation, check sweep.Check) reasonEntry {
	wording := describeCheck(evaluation, check)
	entry := reasonEntry{Code: check.Code, Detail: wording.detail, foundWork: check.FoundWork()}
	if check.Status == sweep.StatusKeep {
		entry.Fix = wording.fix
		entry.brief = wording.brief
	}
	return entry
}

func newKeepReasonEntries(evaluation *sweep.Evaluation) []reasonEntry {
	return mapSlice(evaluation.ListKeepReasons(), func(check sweep.Check) reasonEntry { return newReasonEntry(evaluation, check) })
}

// passDetails holds the detail of each passed check whose evidence is empty.
var passDetails = map[sweep.Code]string{
	sweep.CodeMain:       "it is a linked worktree",
	sweep.CodeInUse:      "no process or agent uses it",
	sweep.CodeChanges:    "the index and the tracked files match HEAD",
	sweep.CodeUntracked:  "every file is tracked or ignored",
	sweep.CodeOperation:  "no git operation is in progress",
	sweep.CodeNested:     "no repository, worktree or mount is inside",
	sweep.CodeReferenced: "nothing in the repository points into it",
	sweep.CodeMissing:    "the directory and its admin directory point at each other",
	sweep.CodeUnknown:    "everything could be read",
}

func describeCheck(evaluation *sweep.Evaluation, check sweep.Check) checkWording {
	if detail, found := passDetails[check.Code]; found && check.Status == sweep.StatusPass {
		return checkWording{detail: detail}
	}
	worktree := evaluation.Worktree
	switch evidence := check.Evidence.(type) {
	case sweep.NotApplicable:
		return checkWording{detail: "does not apply"}
	case sweep.MainEvidence:
		if !evidence.IsMain {
			return checkWording{brief: "default branch", detail: "it is the default branch's worktree of a bare repository"}
		}
		return checkWording{brief: "main checkout", detail: "it is the main checkout"}
	case sweep.ExclusionEvidence:
		return checkWording{brief: "excluded", detail: "--exclude names it"}
	case sweep.OriginEvidence:
		return describeOrigin(worktree, check.Status, evidence)
	case sweep.ActivityEvidence:
		return describeActivity(worktree, evidence)
	case sweep.LockEvidence:
		return describeLocks(worktree, check.Status, evidence)
	case sweep.UseEvidence:
		uses := slices.Concat(mapSlice(evidence.Processes, describeProcessUse), mapSlice(evidence.Claims, describeClaim))
		return checkWording{brief: "in use", detail: formatClauses(uses)}
	case sweep.ChangesEvidence:
		return checkWording{
			brief:  FormatCount(len(evidence.Paths), "changed file"),
			detail: FormatList(evidence.Paths),
			fix:    formatLeftoverFix(evaluation, formatGitCommand(worktree.Path, "commit", "--all")),
		}
	case sweep.UntrackedEvidence:
		return checkWording{
			brief:  FormatCount(len(evidence.Paths), "untracked file"),
			detail: FormatList(evidence.Paths),
			fix:    formatLeftoverFix(evaluation, formatGitCommand(worktree.Path, "add", "--all")+" && "+formatGitCommand(worktree.Path, "commit")),
		}
	case sweep.PushEvidence:
		return describePushState(worktree, evidence)
	case sweep.OperationEvidence:
		return describeOperations(worktree, evidence.Operations)
	case sweep.NestedEvidence:
		return describeNestedEvidence(evidence)
	case sweep.ReferenceEvidence:
		return describeReferences(evidence.References)
	case sweep.BackupEvidence:
		return describeBackupSize(evaluation, check.Status, evidence)
	case sweep.MissingEvidence:
		return describeMissing(worktree, evidence.Reason)
	case sweep.MovedEvidence:
		return describeMoved(worktree, evidence.Path)
	case sweep.DetachedCommitsEvidence:
		return describeDetachedCommits(worktree, evidence.CommitCount)
	case sweep.ErrorEvidence:
		messages := slices.Concat(mapSlice(evidence.Errors, DescribeError), mapSlice(evidence.UnreadableClaims, describeClaim))
		return checkWording{brief: "a check failed", detail: formatDistinctClauses(messages)}
	case sweep.ImmovableEvidence:
		return checkWording{brief: "cannot be moved", detail: DescribeError(evidence.Err)}
	case sweep.MirrorEvidence:
		return checkWording{
			brief:  "in a mirror clone",
			detail: "in a mirror, git fetch --prune would delete the ref that keeps it restorable",
			fix:    formatGitCommand(worktree.Path, "config", "--add", "remote."+evidence.Remote+".fetch", "^"+evidence.RefPattern),
		}
	default:
		return checkWording{} // StatusUnknown has no evidence
	}
}

func formatClauses(clauses []string) string { return units.FormatList(clauses, "; ") }

func formatDistinctClauses(clauses []string) string {
	return formatClauses(slices.Compact(slices.Sorted(slices.Values(clauses))))
}

func formatGitCommand(dir string, args ...string) string {
	return formatShellCommand(append([]string{"git", "-C", dir}, args...)...)
}

func describeOrigin(worktree *scan.Worktree, status sweep.Status, evidence sweep.OriginEvidence) checkWording {
	if status == sweep.StatusPass {
		return checkWording{detail: "its origin is " + string(evidence.Origin)}
	}
	return checkWording{brief: "made by no agent", detail: "no known agent created it", fix: FormatCommand("sweep --include-manual", worktree.Repo.Path)}
}

func describeActivity(worktree *scan.Worktree, evidence sweep.ActivityEvidence) checkWording {
	lastActive := evidence.LastActive.Format("2006-01-02 15:04")
	wording := checkWording{
		brief:  "recently active",
		detail: fmt.Sprintf("last active %s; the idle threshold is %s", lastActive, units.FormatDuration(evidence.IdleThreshold)),
	}
	if !worktree.IsMain {
		wording.fix = FormatCommand("remove", worktree.Path)
	}
	return wording
}

func describeLocks(worktree *scan.Worktree, status sweep.Status, evidence sweep.LockEvidence) checkWording {
	if status == sweep.StatusPass && evidence.GitLock == sweep.GitLockStale {
		return checkWording{detail: "its lock is stale: " + evidence.GitLockReason}
	}
	if status == sweep.StatusPass {
		return checkWording{detail: "no lock and no pin"}
	}
	var details, fixes []string
	if evidence.GitLock == sweep.GitLockActive {
		detail := "git has it locked"
		if evidence.GitLockReason != "" {
			detail += ": " + evidence.GitLockReason
		}
		details = append(details, detail)
		fixes = append(fixes, formatGitCommand(worktree.Repo.Path, "worktree", "unlock", worktree.Path))
	}
	if evidence.KeepFilePath != "" {
		details = append(details, "it has a "+agent.KeepFileName+" file")
		fixes = append(fixes, formatShellCommand("rm", evidence.KeepFilePath))
	}
	details = append(details, mapSlice(evidence.Pins, describeClaim)...)
	return checkWording{brief: "locked", detail: formatClauses(details), fix: strings.Join(fixes, " && ")}
}

func describeReferences(references []scan.CrossReference) checkWording {
	var details []string
	var fix string
	for _, reference := range references {
		details = append(details, describeReferenceSource(reference)+" points into it")
		if reference.IsDependencyTree && reference.Source != nil {
			fix = FormatCommand("unshare", reference.Source.Path)
		}
	}
	return checkWording{brief: "a link points here", detail: formatClauses(details), fix: fix}
}

func describeBackupSize(evaluation *sweep.Evaluation, status sweep.Status, evidence sweep.BackupEvidence) checkWording {
	detail := fmt.Sprintf("%s to save; wtjanitor.saveLimit is %s", formatSize(evidence.FileBytes), formatSize(evidence.LimitBytes))
	if status == sweep.StatusPass {
		return checkWording{detail: detail}
	}
	sufficientLimit := fmt.Sprint(evidence.FileBytes>>20+1, "MiB")
	return checkWording{
		brief:  "too much to save",
		detail: detail + ": " + FormatList(listBackupNames(evaluation.Backup, 0)),
		fix:    formatGitCommand(evaluation.Worktree.Path, "config", "wtjanitor.saveLimit", sufficientLimit),
	}
}
