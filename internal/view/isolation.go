package view

import (
	"slices"

	"wtjanitor/dedupe"
	"wtjanitor/internal/term"
)

// PrintIsolationWarning names the directories that links will couple, and the command that reverses it.
// It prints nothing if links is empty. No flag suppresses it.
func PrintIsolationWarning(out *term.Stream, mode dedupe.Mode, links []dedupe.Link) {
	if len(links) == 0 {
		return
	}
	PrintWarning(out, "these directories will no longer be isolated from each other:")
	var worktreePaths []string
	for _, link := range links {
		out.PrintLine("  %s\n    and %s", formatPath(link.Path), formatPath(link.SourcePath))
		worktreePaths = append(worktreePaths, link.Worktree.Path)
	}
	risk := "A write in place to one of their files, by you or by an install script (patch-package, a postinstall generator), will affect all of them."
	if mode == dedupe.Symlink {
		risk += " So will any install, and npm ci or rm -rf in one will empty it for all."
	}
	out.PrintParagraph(0, "%s To undo it:", risk)
	out.PrintLine("  %s", FormatCommand("unshare", slices.Compact(worktreePaths)...))
}
