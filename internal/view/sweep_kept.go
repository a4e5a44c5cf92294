package view

import (
	"slices"

	"wtjanitor/internal/term"
	"wtjanitor/sweep"
)

type keptEntry struct {
	Path        string        `json:"path"`
	Repository  string        `json:"repository"`
	KeepReasons []reasonEntry `json:"keep_reasons"`

	evaluation *sweep.Evaluation
}

func newKeptEntry(evaluation *sweep.Evaluation) keptEntry {
	return keptEntry{
		Path:        evaluation.Worktree.Path,
		Repository:  evaluation.Worktree.Repo.Path,
		KeepReasons: newKeepReasonEntries(evaluation),
		evaluation:  evaluation,
	}
}

func (k keptEntry) isLinked() bool { return !k.evaluation.Worktree.IsMain }

// print omits the fixes of retention checks, which the closing suggestions cover.
func (k keptEntry) print(out *term.Stream) {
	if !k.isLinked() {
		out.PrintLine("  %s    the main checkout", term.Dim.Apply("keep"))
		return
	}
	out.PrintLine("  %s    %s", term.Dim.Apply("keep"), formatRelativePath(k.Repository, k.Path))
	for _, reason := range k.KeepReasons {
		out.PrintParagraph(stepDetailIndent, "%s: %s", reason.Code, reason.Detail)
		if reason.Fix != "" && !reason.Code.IsRetention() {
			out.PrintLine("%*s%s", stepDetailIndent+2, "", term.Dim.Apply(shortenCommand(reason.Fix)))
		}
	}
	if k.hasOnlyLeftovers() && k.evaluation.HasArtifacts() {
		out.PrintParagraph(stepDetailIndent, "it is merged; to keep those files in place and free its artifacts:")
		out.PrintLine("%*s%s", stepDetailIndent+2, "", term.Dim.Apply(shortenCommand(FormatCommand("pack", k.Path))))
	}
}

// hasOnlyLeftovers reports whether the worktree is merged, and changes or untracked files are its only safety reasons.
func (k keptEntry) hasOnlyLeftovers() bool {
	reasons := slices.DeleteFunc(slices.Clone(k.KeepReasons), func(reason reasonEntry) bool { return reason.Code.IsRetention() })
	return k.evaluation.History.IsMerged && len(reasons) > 0 && !slices.ContainsFunc(reasons, func(reason reasonEntry) bool {
		return reason.Code != sweep.CodeChanges && reason.Code != sweep.CodeUntracked
	})
}

// foldedReasons completes "3 ...", for every code in the order in which the lines are printed.
var foldedReasons = []struct {
	code   sweep.Code
	phrase string
}{
	{code: sweep.CodeMain, phrase: "on a bare repository's default branch"},
	{code: sweep.CodeExcluded, phrase: "excluded by --exclude"},
	{code: sweep.CodeManual, phrase: "made by no known agent"},
	{code: sweep.CodeRecent, phrase: "recently active"},
	{code: sweep.CodeLocked, phrase: "locked or pinned"},
	{code: sweep.CodeInUse, phrase: "in use"},
	{code: sweep.CodeChanges, phrase: "with uncommitted changes"},
	{code: sweep.CodeUntracked, phrase: "with untracked files"},
	{code: sweep.CodeUnpushed, phrase: "with unpushed commits"},
	{code: sweep.CodeOperation, phrase: "with an unfinished git operation"},
	{code: sweep.CodeNested, phrase: "with a repository or mount inside"},
	{code: sweep.CodeReferenced, phrase: "that a link or setting points into"},
	{code: sweep.CodeTooMuchToSave, phrase: "with too many ignored bytes to save"},
	{code: sweep.CodeMissing, phrase: "whose directory is missing"},
	{code: sweep.CodeUnknown, phrase: "that cannot be checked or moved"},
}

// printFoldedKept prints one line for each reason, which lists the linked worktrees that have it.
func printFoldedKept(out *term.Stream, entries []keptEntry) {
	for _, folded := range foldedReasons {
		var names []string
		for _, entry := range entries {
			if entry.isLinked() && slices.ContainsFunc(entry.KeepReasons, func(reason reasonEntry) bool { return reason.Code == folded.code }) {
				names = append(names, entry.evaluation.Worktree.GetLabel())
			}
		}
		if len(names) > 0 {
			out.PrintLine("  %s    %d %s: %s", term.Dim.Apply("keep"), len(names), folded.phrase, FormatList(names))
		}
	}
}
