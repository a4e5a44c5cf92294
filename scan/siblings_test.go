package scan_test

import (
	"path/filepath"
	"slices"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
)

func TestTargetsKeepReferencesFromSiblings(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "target", "sibling")
	fixture.RunShell(t, fixture.GetWorktreePath(mainPath, "sibling"), `install_dependencies
		ln -s ../../target/README.md node_modules/link
		write_file .venv/lib/site-packages/editable.pth "$(cd ../target; pwd -P)"`)
	repo := fixture.OpenRepository(t, mainPath)
	target := repo.FindByName("target")[0]
	snapshot, err := scan.Inspect(t.Context(), repo, scan.Scope{Targets: []*scan.Worktree{target}}, progress.Discard)
	fixture.RequireNoError(t, err)

	var sourceNames []string
	for _, reference := range snapshot.ListReferencesInto(target) {
		sourceNames = append(sourceNames, filepath.Base(reference.SourcePath))
	}
	slices.Sort(sourceNames)
	assertEqual(t, "reference sources", []string{"editable.pth", "link"}, sourceNames)
	isSiblingWalked := snapshot.Get(repo.FindByName("sibling")[0]) != nil
	assertEqual(t, "sibling has a snapshot", snapshot.GitPart.Volume.MayReflink(), isSiblingWalked)

	trees := snapshot.ListTrees()
	assertEqual(t, "tree count", 3, len(trees))
	for _, tree := range trees {
		assertEqual(t, "README.md in "+tree.Path(), true, tree.Contains("README.md"))
	}
}

func TestVerifyHeadsReportsOnlyTheMovedHead(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "a", "b", "c")
	repo := fixture.OpenRepository(t, mainPath)
	fixture.RunShell(t, fixture.GetWorktreePath(mainPath, "b"), `git commit -q --allow-empty -m late`)
	var hasMoved []bool
	for _, err := range repo.VerifyHeads(t.Context(), repo.Worktrees) {
		hasMoved = append(hasMoved, err != nil)
	}
	assertEqual(t, "moved HEADs", []bool{false, false, true, false}, hasMoved)
}
