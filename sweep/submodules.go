package sweep

import (
	"wtjanitor/scan"
)

// SubmoduleProblemKind is a reason why a submodule keeps its worktree.
type SubmoduleProblemKind uint8

// The kinds of problem. The details of each are in the fields of scan.Submodule.
const (
	SubmoduleUnreadable SubmoduleProblemKind = iota + 1
	SubmoduleChanges
	SubmoduleUntracked
	// SubmoduleHeadMismatch means that HEAD is not the commit that the superproject records.
	SubmoduleHeadMismatch
	SubmoduleStash
	SubmoduleUnpushedHead
	// SubmoduleUnpushedRef is a local branch, tag or other ref that has unpushed commits.
	SubmoduleUnpushedRef
	SubmoduleOperation
	SubmoduleLinkedWorktrees
	// SubmoduleExternalStorage means that the git directory alone could not restore the submodule.
	SubmoduleExternalStorage
)

// SubmoduleProblem is one failed check of one submodule.
type SubmoduleProblem struct {
	Kind      SubmoduleProblemKind
	Submodule *scan.Submodule
	// Ref is set for SubmoduleUnpushedRef.
	Ref scan.LocalRef
	// StoragePath is set for SubmoduleExternalStorage.
	StoragePath string
}

// listSubmoduleProblems checks the submodules of worktree at every depth.
//
// A removal needs no recheck of its own for them. Everything that these checks read is in
// the worktree or its admin directory, and both are compared with their walks after the quarantine.
func listSubmoduleProblems(worktree *scan.WorktreeSnapshot) []SubmoduleProblem {
	var problems []SubmoduleProblem
	for _, submodule := range worktree.ListAllSubmodules() {
		problems = append(problems, checkSubmodule(submodule)...)
	}
	return problems
}

func checkSubmodule(submodule *scan.Submodule) []SubmoduleProblem {
	if submodule.Err != nil {
		return []SubmoduleProblem{{Kind: SubmoduleUnreadable, Submodule: submodule}}
	}
	var problems []SubmoduleProblem
	addIf := func(hasProblem bool, problem SubmoduleProblem) {
		if hasProblem {
			problem.Submodule = submodule
			problems = append(problems, problem)
		}
	}
	addIf(len(submodule.ChangedPaths) > 0, SubmoduleProblem{Kind: SubmoduleChanges})
	addIf(len(submodule.UntrackedPaths) > 0, SubmoduleProblem{Kind: SubmoduleUntracked})
	addIf(submodule.IsInitialized() && !submodule.IsAtGitlink(), SubmoduleProblem{Kind: SubmoduleHeadMismatch})
	addIf(len(submodule.Stashes) > 0, SubmoduleProblem{Kind: SubmoduleStash})
	addIf(submodule.UnpushedCount > 0, SubmoduleProblem{Kind: SubmoduleUnpushedHead})
	for _, ref := range submodule.LocalRefs {
		// The problem of HEAD already covers a ref at the same commit.
		addIf(ref.UnpushedCount > 0 && ref.Commit != submodule.Head, SubmoduleProblem{Kind: SubmoduleUnpushedRef, Ref: ref})
	}
	addIf(len(submodule.Operations) > 0, SubmoduleProblem{Kind: SubmoduleOperation})
	addIf(submodule.HasLinkedWorktrees, SubmoduleProblem{Kind: SubmoduleLinkedWorktrees})
	storagePath := submodule.FindExternalStorage()
	addIf(storagePath != "", SubmoduleProblem{Kind: SubmoduleExternalStorage, StoragePath: storagePath})
	return problems
}

func checkNested(c *checkContext) (Status, Evidence) {
	evidence := NestedEvidence{Nested: c.Snapshot.ListNestedExceptSubmodules(), SubmoduleProblems: listSubmoduleProblems(c.Snapshot)}
	return keepIf(len(evidence.Nested) > 0 || len(evidence.SubmoduleProblems) > 0), evidence
}
