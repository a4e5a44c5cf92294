package scan_test

import (
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
)

func TestSharedHooksReferenceWorktrees(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		script        string
		expectedCount int
	}{
		"assignment":      {script: `write_file $hooks/pre-commit "PYTHON=$PWD/.venv/bin/python"`, expectedCount: 1},
		"relative":        {script: `write_file $hooks/pre-push 'exec "$root/.claude/worktrees/task/lint"'`, expectedCount: 1},
		"through symlink": {script: `ln -s $PWD "$hooks/../../../a b"; write_file $hooks/pre-push "'$hooks/../../../a b/lint'"`, expectedCount: 1},
		"hook directory":  {script: `write_file $hooks/pre-push.d/lint "$PWD/lint"`, expectedCount: 1},
		"core.hooksPath":  {script: `git config core.hooksPath .husky; run_in_main write_file .husky/pre-push "$PWD/lint"`, expectedCount: 1},
		"configuration":   {script: `git config hook.lint.command "PATH=$PWD/bin:/bin lint"`, expectedCount: 1},
		"longer name":     {script: `write_file $hooks/pre-commit "$PWD-2/lint; node_modules/.bin/lint"`},
		"sample":          {script: `write_file $hooks/pre-commit.sample "$PWD/lint"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			snapshot, w := inspectLinked(t, `hooks=$(run_in_main pwd)/.git/hooks; `+test.script)
			assertEqual(t, "reference count", test.expectedCount, len(snapshot.ListReferencesInto(w.Worktree)))
		})
	}
}

func TestInspectAllFindsReferencesBetweenRepositories(t *testing.T) {
	t.Parallel()
	libraryPath := fixture.CreateRepository(t, "linked", "unused")
	appPath := fixture.CreateRepository(t)
	fixture.RunShell(t, appPath, `mkdir node_modules; ln -s `+fixture.GetWorktreePath(libraryPath, "linked")+` node_modules/library
		git remote add library `+libraryPath)
	repos := []*scan.Repository{fixture.OpenRepository(t, libraryPath), fixture.OpenRepository(t, appPath)}
	snapshots, err := scan.InspectAll(t.Context(), repos, scan.Scope{}, progress.Discard)
	fixture.RequireNoError(t, err)
	sourcesByTarget := map[string][]string{}
	for _, w := range repos[0].Worktrees {
		for _, reference := range snapshots[0].ListReferencesInto(w) {
			sourcesByTarget[w.GetLabel()] = append(sourcesByTarget[w.GetLabel()], reference.SourcePath)
		}
	}
	assertEqual(t, "references", map[string][]string{"linked": {appPath + "/node_modules/library"}}, sourcesByTarget)
}
