package scan_test

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
)

func TestOriginsAndOrphans(t *testing.T) {
	home := fixture.IsolateHome(t)
	mainPath := fixture.CreateRepository(t, "claude", "orphan")
	fixture.RunShell(t, mainPath, `
		write_file ~/.codex/config.toml "$(printf '[desktop]\ngit-worktree-root = "~/moved"')"
		git config wtjanitor.agentRoot '~/bots'
		for path in ~/.codex/worktrees/a3f9/codex ~/moved/b4e0/codex ~/.cursor/worktrees/shop/cursor \
			~/conductor/workspaces/shop/conductor .gemini/worktrees/gemini ~/.local/share/opencode/worktree/x/opencode \
			~/.claude-squad/worktrees/claude-squad ~/bots/agent ../manual ../pool/claude; do
			git worktree add -q --detach "$path"
		done
		write_file "$(cd ../pool/claude; print_admin_dir)/claude-desktop-worktree"
		git worktree add -q -b agent/task .worktrees/script
		rm -r .git/worktrees/orphan`)
	snapshot := fixture.InspectRepository(t, home+"/bots/agent")
	assertEqual(t, "listed worktree count", 13, len(snapshot.Repo.Worktrees))
	assertEqual(t, "walked worktree count", 13, len(snapshot.Worktrees))
	for _, w := range snapshot.Worktrees[1:] {
		assertEqual(t, "origin of "+w.Path, filepath.Base(w.Path), string(w.Origin))
		assertEqual(t, "IsComplete of "+w.Path, true, w.IsComplete)
	}

	orphanPath := fixture.GetWorktreePath(mainPath, "orphan")
	kibibytes, err := strconv.ParseInt(fixture.RunShell(t, orphanPath, `du -sk . | cut -f 1`), 10, 64)
	fixture.RequireNoError(t, err)
	expectedOrphans := []scan.Orphan{{Path: orphanPath, Origin: "claude", AllocatedBytes: kibibytes << 10}}
	assertEqual(t, "orphans", expectedOrphans, snapshot.SummarizeOrphans())

	result := scan.FindEverywhere(t.Context())
	if len(result.Locations) != 1 || result.Locations[0].GitDir != mainPath+"/.git" {
		t.Errorf("FindEverywhere: expected only %s/.git, got %+v", mainPath, result)
	}
}

func TestFindSearchesDirectoryForRepositories(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `create_test_repository w
		git clone -q --bare origin.git deep/er/bare.git
		git -C deep/er/bare.git worktree add -q ../one
		git init -q node_modules/skipped`)
	var gitDirs []string
	for _, location := range scan.Find(t.Context(), []string{dir, dir + "/shop/apps"}).Locations {
		gitDirs = append(gitDirs, strings.TrimPrefix(location.GitDir, dir))
	}
	assertEqual(t, "git directories", []string{"/deep/er/bare.git", "/shop/.git"}, gitDirs)
}

func TestMissingWorktreesHaveReasonAndNoSnapshot(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "deleted", "unlinked", "unrecorded", "present")
	fixture.RunShell(t, mainPath, `rm -r .claude/worktrees/deleted .claude/worktrees/unlinked/.git .git/worktrees/unrecorded/gitdir`)
	snapshot := fixture.InspectRepository(t, mainPath)
	reasons := map[string]scan.MissingReason{}
	for _, w := range snapshot.Repo.Worktrees[1:] {
		if missing, isMissing := errors.AsType[*scan.MissingError](w.CheckPresent()); isMissing {
			reasons[w.GetLabel()] = missing.Reason
		}
		assertEqual(t, "absence of a snapshot of "+w.GetLabel(), w.IsMissing(), snapshot.Get(w) == nil)
	}
	expected := map[string]scan.MissingReason{
		"deleted":    scan.MissingDirectory,
		"unlinked":   scan.MissingBackLink,
		"unrecorded": scan.MissingGitdirFile,
	}
	assertEqual(t, "missing reasons", expected, reasons)
}

func TestSearchSkipsLibraryAndTrash(t *testing.T) {
	home := fixture.IsolateHome(t)
	fixture.RunShell(t, home, `for dir in Library/cached .Trash/deleted src/Library/kept; do git init -q $dir; done`)
	for root, expected := range map[string]string{home: "/src/Library/kept", home + "/Library": "/Library/cached"} {
		expectedLocations := []scan.Location{{GitDir: home + expected + "/.git", SearchPath: home + expected}}
		assertEqual(t, "repositories below "+root, expectedLocations, scan.Find(t.Context(), []string{root}).Locations)
	}
}

func TestExplicitBareRepositorySettingRefusesOnlyEmbeddedRepositories(t *testing.T) {
	home := fixture.IsolateHome(t)
	fixture.RunShell(t, home, `create_test_repository
		for dir in project.git shop/embedded.git shop/used.git; do git clone -q --bare origin.git $dir; done
		git -C shop/used.git worktree add -q ../../task`)
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "safe.bareRepository")
	t.Setenv("GIT_CONFIG_VALUE_0", "explicit")
	for _, dir := range []string{"/project.git", "/shop/used.git", "/shop/.git"} {
		assertEqual(t, "git directory", home+dir, fixture.InspectRepository(t, home+dir).Repo.Git.GitDir)
	}
	isRefusedByGit := fixture.NewShellCommand(home+"/shop/embedded.git", "git rev-parse").Run() != nil // git 2.38 and later
	_, err := scan.Locate(t.Context(), home+"/shop/embedded.git")
	assertEqual(t, "refusal of the embedded repository", isRefusedByGit, err != nil)
}
