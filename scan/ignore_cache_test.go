package scan_test

import (
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
)

// In each case git ignores apps/web/draft only in worktree a, although b has the same unindexed paths.
func TestIgnoreCacheSeparatesWorktreesWithDifferentRules(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{
		"root ignore file":      `echo draft >>a/.gitignore`,
		"nested ignore file":    `write_file a/apps/.gitignore draft; write_file b/apps/.gitignore other`,
		"symlinked ignore file": `write_file a/apps/.gitignore draft; ln -s "$PWD/a/apps/.gitignore" b/apps/.gitignore`,
		"same rule in another directory": `write_file a/apps/web/.gitignore /draft; : >a/apps/.gitignore
			write_file b/apps/.gitignore /draft; : >b/apps/web/.gitignore`,
		"directory-only rule":   `write_file ../../.git/info/exclude draft/; rm a/apps/web/draft; write_file a/apps/web/draft/file`,
		"relative excludesFile": `git config core.excludesFile rules; write_file a/rules draft; write_file b/rules other`,
		"per-worktree config": `write_file rules draft; git config extensions.worktreeConfig true
			git -C a config --worktree core.excludesFile "$PWD/rules"`,
		"conditional include": `write_file rules draft; git config -f extra core.excludesFile "$PWD/rules"
			git config includeIf.onbranch:worktree-a.path "$PWD/extra"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "a", "b")
			fixture.RunShell(t, mainPath, `cd .claude/worktrees; write_file a/apps/web/draft; write_file b/apps/web/draft; `+setup)
			snapshot := fixture.InspectRepository(t, mainPath)
			isDraft := func(path string) bool { return strings.HasPrefix(path, "apps/web/draft") }
			untrackedInA := snapshot.Worktrees[1].UntrackedPaths
			untrackedInB := snapshot.Worktrees[2].UntrackedPaths
			if slices.ContainsFunc(untrackedInA, isDraft) || !slices.ContainsFunc(untrackedInB, isDraft) {
				t.Errorf("expected apps/web/draft to be untracked only in b, got %q in a and %q in b", untrackedInA, untrackedInB)
			}
		})
	}
}
