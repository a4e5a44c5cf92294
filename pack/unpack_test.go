package pack_test

import (
	"os"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
	"wtjanitor/pack"
)

func TestUnpackKeepsFilesAddedToStub(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name   string
		script string
		// expectedPath is where the line "mine" is afterwards, below node_modules.
		expectedPath        string
		expectedRecordCount int
	}{
		{name: "new file", script: `write_file notes.txt mine`, expectedPath: "notes.txt"},
		{name: "new cache", script: `write_file .vite/deps/entry mine`, expectedPath: ".vite/deps/entry"},
		{name: "inside a stub package", script: `write_file lodash/patch.js mine`, expectedPath: "lodash/patch.js"},
		{name: "new package", script: `write_file own/package.json mine`, expectedPath: "own/package.json"},
		{name: "stored file", script: `write_file lodash/lib/index.js mine`, expectedPath: "lodash/lib/index.js", expectedRecordCount: 1},
		{name: "stored package", script: `write_file left-pad/package.json mine`, expectedPath: "left-pad/package.json", expectedRecordCount: 1},
		{name: "edited tool", script: `write_file .bin/tool mine`, expectedPath: ".wtjanitor-displaced/.bin/tool"},
		{name: "inside a workspace stub", script: `write_file ui/notes.txt mine`, expectedPath: ".wtjanitor-displaced/ui/notes.txt"},
		{name: "file at a stored directory", script: `write_file left-pad mine`, expectedPath: ".wtjanitor-displaced/left-pad"},
	}
	for _, testCase := range cases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			path := createWorktree(t, `cd node_modules; ln -s ../packages/ui ui; mkdir .bin; ln -s ../lodash/large.js .bin/tool`)
			packWorktree(t, path)
			fixture.RunShell(t, path, "cd node_modules; mkdir empty; "+testCase.script)
			fixture.RequireNoError(t, unpackWorktree(t, path).Err())
			actual := fixture.RunShell(t, path, `cd node_modules; cat `+testCase.expectedPath+`; tail -n 1 .bin/tool; cat ui/index.js
				find . -name empty -o -name '*wtjanitor-packed*' -o -name .wtjanitor-stub; find ../packages -name notes.txt`)
			assertEqual(t, "content", "mine\n100000\n// packages/ui\n./empty", actual)
			assertEqual(t, "ordinary records", testCase.expectedRecordCount, countRecords(t, path))
		})
	}
}

func TestFileAddedDuringUnpackIsKept(t *testing.T) {
	path := createWorktree(t, "")
	packWorktree(t, path)
	fixture.InterceptStep(t, "unpack-extracted", func() {
		fixture.RunShell(t, path, `test -e node_modules/late || write_file node_modules/late mine`)
	})
	fixture.RequireNoError(t, unpackWorktree(t, path).Err())
	assertEqual(t, "content", "mine\n100000", fixture.RunShell(t, path, `cat node_modules/late; tail -n 1 node_modules/lodash/large.js`))
}

func TestFreshInstallWins(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, "")
	original := fixture.SnapshotTree(t, path+"/node_modules", nil)
	packWorktree(t, path)
	fixture.RunShell(t, path, "install_dependencies")
	fresh := fixture.SnapshotTree(t, path+"/node_modules", nil)
	assertEqual(t, "status", pack.Superseded, unpackWorktree(t, path).Artifacts[0].Status)
	assertEqual(t, "fresh install", fresh, fixture.SnapshotTree(t, path+"/node_modules", nil))
	assertEqual(t, "ordinary records", 1, countRecords(t, path))

	fixture.RunShell(t, path, "rm -r node_modules")
	fixture.RequireNoError(t, unpackWorktree(t, path).Err())
	assertEqual(t, "superseded tree", original, fixture.SnapshotTree(t, path+"/node_modules", nil))
}

func TestUnpackWritesThroughNoSymlink(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, `write_large_file apps/web/.next/page page`)
	packWorktree(t, path)
	outside := fixture.CreateTempDir(t)
	fixture.RunShell(t, path, `mv apps/web ../web; ln -s `+outside+` apps/web`)
	if unpackWorktree(t, path).Err() == nil {
		t.Error("Unpack reports no error for a parent that is a symlink")
	}
	assertEqual(t, "entries outside the worktree", "", fixture.RunShell(t, outside, "ls -A"))

	fixture.RunShell(t, path, `rm apps/web`)
	fixture.RequireNoError(t, unpackWorktree(t, path).Err())
	assertEqual(t, "recreated parent", "page", fixture.RunShell(t, path, "ls apps/web/.next"))
}

func TestExtractorRejectsPathOutsideWorktree(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, "")
	packWorktree(t, path)
	repo := fixture.OpenRepository(t, path)
	packs, _ := record.ListPacks(repo.Git.GitDir)
	staging, err := fixture.AcquireLock(t, repo).NewStagingDir(t.Context(), path)
	fixture.RequireNoError(t, err)
	blobs := record.OpenStore(repo.Git.GitDir)
	defer blobs.Close()
	for _, invalidPath := range []string{"../escape", path + "/../escape", "", ".", "apps/.git/hooks", "apps/../../escape"} {
		artifact := packs.Find(path)[0].Artifacts[0]
		artifact.Path = textfile.RawString(invalidPath)
		extractions := pack.Extractor{Store: blobs, Root: path, Staging: staging}.Extract(t.Context(), []record.Artifact{artifact}, progress.Discard)
		assertEqual(t, "status for "+invalidPath, pack.Failed, extractions[0].Status)
	}
	if _, err := os.Lstat(path + "/../escape"); err == nil {
		t.Error("a tree was extracted outside the worktree")
	}
}

func TestUnpackRunsWhileRepositoryIsLocked(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, "")
	packWorktree(t, path)
	fixture.AcquireLock(t, fixture.OpenRepository(t, path))
	assertEqual(t, "status", pack.Extracted, unpackWorktree(t, path).Artifacts[0].Status)
}
