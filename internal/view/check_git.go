package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wtjanitor/scan"
	"wtjanitor/sweep"

	"github.com/dustin/go-humanize/english"
)

func describePushState(worktree *scan.Worktree, evidence sweep.PushEvidence) checkWording {
	history := evidence.History
	brief := FormatCount(history.UnpushedCount, "unpushed commit")
	commits := english.Plural(history.UnpushedCount, "commit", "")
	var fetchFix string
	if remote := evidence.NarrowRemote; remote != "" {
		fetchFix = formatGitCommand(worktree.Path, "remote", "set-branches", remote, "*") + " && " + formatGitCommand(worktree.Path, "fetch", remote)
	}
	switch evidence.State {
	case sweep.PushStateSquashMerged:
		target := "a remote branch"
		if history.IsMerged {
			target = cmp.Or(history.LocalBase, "the default branch")
		}
		return checkWording{detail: fmt.Sprintf("its commits were merged into %s as %.12s", target, history.SquashCommit)}
	case sweep.PushStateInLocalBase:
		return checkWording{detail: "there is no remote, and " + history.LocalBase + " has HEAD"}
	case sweep.PushStatePushed:
		if history.PullRequestRef != "" {
			return checkWording{detail: "HEAD was fetched from " + history.PullRequestRef}
		}
		return checkWording{detail: "a remote-tracking ref has HEAD"}
	case sweep.PushStateUnborn:
		return checkWording{brief: "no commits", detail: "its branch has no commit yet"}
	case sweep.PushStateNoBase:
		return checkWording{brief: "no remote", detail: "there is no remote-tracking ref, and no other branch to compare it with", fix: fetchFix}
	case sweep.PushStateAheadOfLocalBase:
		return checkWording{brief: brief, detail: commits + " that " + history.LocalBase + " lacks, and there is no remote-tracking ref", fix: fetchFix}
	case sweep.PushStateUnpushed:
		detail := commits + " on no remote-tracking ref"
		if evidence.NarrowRemote != "" {
			return checkWording{brief: brief, detail: detail + "; this clone fetches only some branches, which can hide a push", fix: fetchFix}
		}
		refspec := "HEAD"
		if worktree.Branch == "" {
			refspec = fmt.Sprintf("HEAD:refs/heads/rescued-%.8s", worktree.Head)
		}
		return checkWording{brief: brief, detail: detail, fix: formatGitCommand(worktree.Path, "push", findPushRemote(worktree), refspec)}
	default:
		return checkWording{}
	}
}

// operationWordings gives each operation's detail, and the arguments of the git
// command that ends it or shows how to.
var operationWordings = map[scan.OperationKind]struct{ detail, gitArgs string }{
	scan.OperationRebase:         {detail: "a rebase is in progress", gitArgs: "rebase --continue"},
	scan.OperationRebaseOrAm:     {detail: "a rebase or am is in progress", gitArgs: "status"},
	scan.OperationMerge:          {detail: "a merge is in progress", gitArgs: "merge --continue"},
	scan.OperationMergeAutostash: {detail: "a merge has stashed changes", gitArgs: "stash apply MERGE_AUTOSTASH"},
	scan.OperationCherryPick:     {detail: "a cherry-pick is in progress", gitArgs: "cherry-pick --continue"},
	scan.OperationRevert:         {detail: "a revert is in progress", gitArgs: "revert --continue"},
	scan.OperationSequencer:      {detail: "a series of cherry-picks or reverts is in progress", gitArgs: "status"},
	scan.OperationBisect:         {detail: "a bisect is in progress", gitArgs: "bisect reset"},
	scan.OperationNotesMerge:     {detail: "a notes merge is in progress", gitArgs: "notes merge --commit"},
	scan.OperationIndexLock:      {detail: "index.lock exists: git is running there, or crashed"},
	scan.OperationPrivateRef:     {detail: "it has a per-worktree ref", gitArgs: "for-each-ref refs/worktree refs/bisect refs/rewritten"},
}

// describeOperations takes the fix from the first operation that has one.
func describeOperations(worktree *scan.Worktree, operations []scan.Operation) checkWording {
	var details []string
	var fix string
	for _, operation := range operations {
		wording := operationWordings[operation.Kind]
		if operation.Ref != "" {
			wording.detail += ", " + operation.Ref
		}
		details = append(details, wording.detail)
		if fix == "" && wording.gitArgs != "" && !worktree.IsMissing() {
			fix = formatGitCommand(worktree.Path, strings.Fields(wording.gitArgs)...)
		}
	}
	return checkWording{brief: "git mid-operation", detail: formatClauses(details), fix: fix}
}

// findPushRemote returns the remote of the worktree's branch, or else origin, or else the first remote.
func findPushRemote(worktree *scan.Worktree) string {
	config := worktree.Repo.Config
	branchRemote, _ := config.Get("branch." + worktree.Branch + ".remote")
	remotes := worktree.Repo.ListRemoteNames()
	for _, remote := range slices.Concat([]string{branchRemote, "origin"}, remotes) {
		if slices.Contains(remotes, remote) {
			return remote
		}
	}
	return "origin"
}

// formatLeftoverFix returns the command that clears changes or untracked files. A new
// commit on a merged branch would only become unpushed work, so a stash replaces commitCommand there.
func formatLeftoverFix(evaluation *sweep.Evaluation, commitCommand string) string {
	switch {
	case evaluation.Worktree.IsMissing():
		return ""
	case evaluation.History.IsMerged:
		return formatGitCommand(evaluation.Worktree.Path, "stash", "-u")
	default:
		return commitCommand
	}
}

func describeMissing(worktree *scan.Worktree, reason scan.MissingReason) checkWording {
	wording := checkWording{brief: "directory missing", detail: describeMissingReason(reason)}
	switch reason {
	case scan.MissingDirectory:
		wording.detail += "; if it was moved, run git worktree repair in it instead of removing it"
		wording.fix = FormatCommand("-C", worktree.Repo.Path, "remove", worktree.Path)
	case scan.MissingBackLink:
		wording.fix = formatGitCommand(worktree.Repo.Path, "worktree", "repair")
	case scan.NotMissing, scan.MissingGitdirFile: // no path is known to repair or remove
	}
	return wording
}

// describeMoved repeats the fix in the detail, which is all that a refusal of remove prints.
func describeMoved(worktree *scan.Worktree, movedPath string) checkWording {
	fix := formatGitCommand(worktree.Repo.Path, "worktree", "repair", movedPath)
	return checkWording{brief: "directory moved", detail: "it was moved to " + formatPath(movedPath) + "; to reconnect it: " + fix, fix: fix}
}

// describeDetachedCommits repeats the fix in the detail, as describeMoved does.
func describeDetachedCommits(worktree *scan.Worktree, commitCount int) checkWording {
	brief := FormatCount(commitCount, "unpushed commit")
	fix := formatGitCommand(worktree.Repo.Path, "branch", fmt.Sprintf("rescued-%.8s", worktree.Head), worktree.Head)
	return checkWording{brief: brief, detail: brief + " on no branch; to create one: " + fix, fix: fix}
}
