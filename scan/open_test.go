package scan_test

import (
	"path/filepath"
	"testing"

	"wtjanitor/internal/fixture"
)

func TestAdminDirsWithOnePathKeepTheirBranches(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t)
	fixture.RunShell(t, mainPath, `git worktree add -q -b first ../a; git worktree add -q -b second ../b
		rm -r ../b; cp .git/worktrees/a/gitdir .git/worktrees/b/gitdir`)
	repo := fixture.InspectRepository(t, mainPath).Repo
	branchByAdminName := map[string]string{}
	for _, w := range repo.Worktrees[1:] {
		branchByAdminName[filepath.Base(w.AdminDir)] = w.Branch
	}
	assertEqual(t, "branches", map[string]string{"a": "first", "b": "second"}, branchByAdminName)
	for name, expected := range map[string]string{"a": "first", repo.Worktrees[1].Path: "first", "second": "second"} {
		var branches []string
		for _, w := range repo.FindByName(name) {
			branches = append(branches, w.Branch)
		}
		assertEqual(t, "branches of the worktrees named "+name, []string{expected}, branches)
	}
}
