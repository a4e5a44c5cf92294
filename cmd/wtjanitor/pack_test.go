package main

import (
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/view"

	"github.com/google/go-cmp/cmp"
)

// packableScript creates a node_modules with a tool, and a Cargo target directory.
const packableScript = `install_dependencies; seq 100000 >node_modules/lodash/large.js
	write_file package.json '{"dependencies": {"lodash": "1"}}'
	write_file node_modules/lodash/cli '#!/bin/sh
echo "real $1"'
	chmod +x node_modules/lodash/cli; mkdir node_modules/.bin; ln -s ../lodash/cli node_modules/.bin/tool
	write_file Cargo.toml; write_large_file target/debug/app app
`

// assertWholeOrStub fails if the worktree at path has a partial artifact, or no node_modules.
func assertWholeOrStub(t *testing.T, path string) {
	t.Helper()
	actual := fixture.RunShell(t, path, `find node_modules -name '*.js' | wc -l | tr -d ' '; test -x node_modules/.bin/tool
		test ! -e target || test -s target/debug/app`)
	if actual != "3" && actual != "0" {
		t.Errorf("node_modules has %s of its 3 modules", actual)
	}
}

func TestKillAfterEachPackStepLosesNoData(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"stored", "intent", "locked", "quarantined", "checked", "saved", "committed", "published", "deleted"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "w")
			path := fixture.GetWorktreePath(mainPath, "w")
			fixture.RunShell(t, path, packableScript)
			expected := fixture.SnapshotTree(t, path, nil)
			fixture.RunShell(t, mainPath, `if KILL_AFTER=`+step+` wtjanitor pack w --yes; then exit 1; fi`)
			assertWholeOrStub(t, path)

			runJSON[view.Outcome](t, mainPath, "unpack", "w")
			if diff := cmp.Diff(expected, fixture.SnapshotTree(t, path, nil)) + fixture.RunShell(t, mainPath, listLeftoversScript); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
		})
	}
}

func TestKillAfterEachUnpackStepLosesNoData(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"intent", "unpack-extracted", "unpack-published", "unpack-marked", "deleted"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			mainPath := fixture.CreateRepository(t, "w")
			path := fixture.GetWorktreePath(mainPath, "w")
			fixture.RunShell(t, path, packableScript)
			expected := fixture.SnapshotTree(t, path, nil)
			runJSON[view.Outcome](t, mainPath, "pack", "w", "--yes")
			fixture.RunShell(t, path, `write_file node_modules/notes.txt mine`)
			fixture.RunShell(t, mainPath, `if KILL_AFTER=`+step+` wtjanitor unpack w; then exit 1; fi`)
			assertWholeOrStub(t, path)

			runJSON[view.Outcome](t, mainPath, "sweep", "--yes")
			runJSON[view.Outcome](t, mainPath, "unpack", "w")
			if content := fixture.RunShell(t, path, `cat node_modules/notes.txt`); content != "mine" {
				t.Errorf("the added file contains %q", content)
			}
			actual := fixture.SnapshotTree(t, path, fixture.MatchNames("notes.txt"))
			if diff := cmp.Diff(expected, actual) + fixture.RunShell(t, mainPath, listLeftoversScript); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
		})
	}
}

func TestStubToolsStartConcurrently(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t)
	path := fixture.GetWorktreePath(mainPath, "it's \"$(touch injected)\"\nname")
	command := fixture.NewShellCommand(mainPath, `git worktree add -q --detach "$WORKTREE"`)
	command.Env = append(command.Environ(), "WORKTREE="+path)
	fixture.RequireNoError(t, command.Run())
	fixture.RunShell(t, path, packableScript)
	runJSON[view.Outcome](t, mainPath, "pack", path, "--yes")

	output := fixture.RunShell(t, path, `test ! -e target; for i in 1 2 3 4 5 6; do node_modules/.bin/tool run 2>&1 & done; wait; ls target`)
	if expected := strings.Repeat("real run\n", 6) + "debug"; output != expected {
		t.Errorf("the tools printed %q, expected %q", output, expected)
	}
}

func TestUnpackChecksFreeSpaceFirst(t *testing.T) {
	fixture.RequirePrivateFilesystem(t)
	mainPath := fixture.CreateRepository(t, "w")
	path := fixture.GetWorktreePath(mainPath, "w")
	fixture.RunShell(t, path, packableScript+`yes | head -c 64000000 >node_modules/lodash/huge`)
	runJSON[view.Outcome](t, mainPath, "pack", "w", "--yes")
	fixture.RunShell(t, mainPath, `fallocate -l $(($(df -Pk . | awk 'NR == 2 { print $4 }') - 30000))K ../filler; sync`)

	_, stderr, exitCode := runCommand(t, mainPath, "unpack", "w")
	if exitCode != exitFailure || !strings.Contains(stderr, "not enough free space") {
		t.Errorf("exit code %d: %s", exitCode, stderr)
	}
	fixture.RunShell(t, path, `test ! -e node_modules/left-pad; rm ../../../../filler; sync; wtjanitor unpack; test -s node_modules/lodash/huge`)
}

func TestUnpackAfterStripMergesSecrets(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	path := fixture.GetWorktreePath(mainPath, "w")
	fixture.RunShell(t, path, `write_file Cargo.toml; write_file target/deploy/app-keypair.json key; write_file target/results.db rows`)
	runJSON[view.Outcome](t, mainPath, "strip", "w", "--yes")
	fixture.RunShell(t, path, `test ! -e target/results.db; test -e target/deploy/app-keypair.json`)
	runJSON[view.Outcome](t, mainPath, "unpack", "w")
	if content := fixture.RunShell(t, path, `cat target/deploy/app-keypair.json target/results.db`); content != "key\nrows" {
		t.Errorf("the files contain %q", content)
	}
}

func TestUnpackAfterStripLinksPnpmStore(t *testing.T) {
	fixture.RequireCapabilities(t, "pnpm", "node")
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	path := fixture.GetWorktreePath(mainPath, "w")
	fixture.RunShell(t, path, `write_file package/package.json '{"name": "dep", "version": "1.0.0"}'
		write_file package/index.js 'module.exports = "real"'; write_large_file package/data data; tar czf dep.tgz package
		write_file package.json '{"dependencies": {"dep": "file:dep.tgz"}}'; pnpm install --offline --store-dir ../../../../pnpm-store`)
	runJSON[view.Outcome](t, mainPath, "strip", "w", "--yes")
	fixture.RunShell(t, mainPath, `mv ../pnpm-store ../moved-store`)
	if status := runJSON[view.UnpackDocument](t, mainPath, "unpack", "w").Worktrees[0].Artifacts[0].Status; status != "needs_install" {
		t.Errorf("the status without pnpm's store is %q", status)
	}
	fixture.RunShell(t, path, `test ! -e node_modules; run_in_main mv ../moved-store ../pnpm-store`)
	runJSON[view.Outcome](t, mainPath, "unpack", "w")
	if output := fixture.RunShell(t, path, `node -p 'require("dep")'`); output != "real" {
		t.Errorf("the package exports %q", output)
	}
}
