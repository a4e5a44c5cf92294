package scan_test

import (
	"errors"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
)

func listArtifactPaths(w *scan.WorktreeSnapshot) []string {
	var paths []string
	for _, a := range w.Artifacts {
		paths = append(paths, a.RelativePath)
	}
	return paths
}

func TestOrphanArtifactsExcludeSourceCodeAndRepositories(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "orphan")
	path := fixture.GetWorktreePath(mainPath, "orphan")
	fixture.RunShell(t, mainPath, `write_file build.gradle; write_file build/release.sh; commit_all
		cd .claude/worktrees/orphan; git merge -q main; install_dependencies
		write_file target/no-marker
		git init -q apps/web/node_modules/fork; (cd apps/web/node_modules/fork; write_file work; commit_all)
		rm -r "$(print_admin_dir)"`)
	snapshot := fixture.InspectRepository(t, mainPath)
	orphan := snapshot.Get(snapshot.Repo.FindOrphanContaining(path + "/apps"))
	assertEqual(t, "artifacts", []string{"node_modules"}, listArtifactPaths(orphan))
	fixture.RequireNoError(t, orphan.VerifyUntracked(t.Context(), orphan.Artifacts))
	for dir := range snapshot.Worktrees[0].Rest.Dirs() {
		assertEqual(t, "orphan's root is counted in the main checkout", false, dir.Path() == path)
	}
	_, err := scan.Verify(t.Context(), orphan)
	assertEqual(t, "Verify refuses an orphan", true, errors.Is(err, scan.ErrIncomplete))
}

func TestOrphanOutsideAgentRootsIsLocatedFromItsPath(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t)
	path := fixture.RunShell(t, mainPath, `git worktree add -q ../manual; cd ../manual; install_dependencies; rm -r "$(print_admin_dir)"; pwd`)
	_, err := scan.Locate(t.Context(), path+"/apps")
	orphanErr, _ := errors.AsType[*scan.OrphanError](err)
	assertEqual(t, "error of Locate", &scan.OrphanError{Path: path, AdminDir: mainPath + "/.git/worktrees/manual"}, orphanErr)

	location, err := scan.LocateOwner(t.Context(), path+"/apps")
	fixture.RequireNoError(t, err)
	repo, err := scan.Open(t.Context(), location)
	fixture.RequireNoError(t, err)
	scope := scan.Scope{Only: []*scan.Worktree{repo.FindOrphanContaining(path + "/apps")}}
	snapshot, err := scan.Inspect(t.Context(), repo, scope, progress.Discard)
	fixture.RequireNoError(t, err)
	assertEqual(t, "artifacts", []string{"node_modules"}, listArtifactPaths(snapshot.Orphans[0]))
}
