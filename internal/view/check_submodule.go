package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"wtjanitor/scan"
	"wtjanitor/sweep"
)

func describeNestedEvidence(evidence sweep.NestedEvidence) checkWording {
	var wording checkWording
	var details []string
	if len(evidence.Nested) > 0 {
		wording.brief = "nested repo/mount"
		details = append(details, "it holds "+formatClauses(mapSlice(evidence.Nested, describeNested)))
	}
	for _, problem := range evidence.SubmoduleProblems {
		submodule := problem.Submodule
		problemWording := describeSubmoduleProblem(problem)
		wording.brief = cmp.Or(wording.brief, problemWording.brief)
		details = append(details, formatSubmoduleName(submodule)+" "+problemWording.detail)
		if submodule.IsInitialized() && wording.fix == "" && problemWording.gitArgs != "" {
			wording.fix = formatGitCommand(submodule.Tree.Path(), strings.Fields(problemWording.gitArgs)...)
		}
	}
	wording.detail = formatClauses(details)
	return wording
}

func formatSubmoduleName(submodule *scan.Submodule) string {
	switch {
	case submodule.IsInitialized():
		return "submodule " + submodule.Path
	case submodule.Path != "":
		return "deinitialized submodule " + submodule.Path
	default:
		return "the submodule repository " + submodule.GitDir.Path()
	}
}

// submoduleWording is the text of a problem. detail follows the submodule's name, and
// gitArgs are the arguments of a git command that shows the problem.
type submoduleWording struct {
	brief   string
	detail  string
	gitArgs string
}

func describeSubmoduleProblem(problem sweep.SubmoduleProblem) submoduleWording {
	const workBrief = "work in submodule"
	const logArgs = "log --oneline --decorate --all --not --remotes"
	submodule := problem.Submodule
	switch problem.Kind {
	case sweep.SubmoduleChanges:
		return submoduleWording{brief: workBrief, detail: "has changes: " + FormatList(submodule.ChangedPaths), gitArgs: "status"}
	case sweep.SubmoduleUntracked:
		return submoduleWording{brief: workBrief, detail: "has untracked files: " + FormatList(submodule.UntrackedPaths), gitArgs: "status"}
	case sweep.SubmoduleHeadMismatch:
		detail := fmt.Sprintf("is at %.12s, but its superproject records %.12s", cmp.Or(submodule.Head, "no commit"), submodule.Gitlink)
		return submoduleWording{brief: workBrief, detail: detail}
	case sweep.SubmoduleStash:
		return submoduleWording{brief: workBrief, detail: "has " + english.Plural(len(submodule.Stashes), "stash", "stashes"), gitArgs: "stash list"}
	case sweep.SubmoduleUnpushedHead:
		return submoduleWording{brief: workBrief, detail: formatUnpushedCommits(submodule.UnpushedCount, "HEAD"), gitArgs: logArgs}
	case sweep.SubmoduleUnpushedRef:
		return submoduleWording{brief: workBrief, detail: formatUnpushedCommits(problem.Ref.UnpushedCount, problem.Ref.Name), gitArgs: logArgs}
	case sweep.SubmoduleOperation:
		operation := operationWordings[submodule.Operations[0].Kind]
		return submoduleWording{brief: workBrief, detail: "has an unfinished operation: " + operation.detail, gitArgs: operation.gitArgs}
	case sweep.SubmoduleLinkedWorktrees:
		return submoduleWording{brief: "submodule worktrees", detail: "has linked worktrees", gitArgs: "worktree list"}
	case sweep.SubmoduleExternalStorage:
		return submoduleWording{brief: "shared submodule", detail: "depends on data outside its git directory, through " + problem.StoragePath}
	default:
		return submoduleWording{brief: "submodule unreadable", detail: "cannot be read: " + DescribeError(submodule.Err)}
	}
}

func formatUnpushedCommits(commitCount int, refName string) string {
	return "has " + english.Plural(commitCount, "commit", "") + " in " + refName + " on no remote-tracking ref"
}
