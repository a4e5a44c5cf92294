package backup

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
)

func TestOnlyKnownOutputIsDeleted(t *testing.T) {
	const hash = "0123456789abcdef"
	for name, test := range map[string]struct{ markers, deleted, stored string }{
		"cargo": {
			markers: "Cargo.toml",
			deleted: "target/debug/deps/libx-" + hash + ".rlib target/debug/app target/debug/app.d target/wasm32/release/build/x-" + hash + "/out/x.rs",
			stored: "target/CACHEDIR.TAG.txt target/.env target/debug/app.db target/debug/deps/notes.md target/debug/deps/data.json target/debug/baseline " +
				"target/criterion/parse/before/estimates.json target/deploy/x-keypair.json target/debug/build/x-" + hash + "/out/signing.pem",
		},
		"cargo under another name": {deleted: "target-x/debug/deps/x.o", stored: "target-x/CACHEDIR.TAG target-x/.rustc_info.json target-x/notes"},
		"next": {
			deleted: ".next/BUILD_ID .next/cache/webpack/client/0.pack .next/server/app/page.js",
			stored:  ".next/notes.md .next/cache/upload.png .next/standalone/data.json",
		},
		"dotnet": {
			markers: "app.csproj",
			deleted: "bin/Debug/net8.0/app.dll bin/Debug/net8.0/app.pdb obj/project.assets.json",
			stored:  "bin/deploy.sh bin/Debug/net8.0/app.db bin/Debug/net8.0/plugin.dll bin/Debug/net8.0/appsettings.json",
		},
		"gradle": {
			markers: "build.gradle",
			deleted: "build/classes/java/main/A.class .gradle/9.1/fileHashes/fileHashes.bin",
			stored:  "build/release.keystore build/outputs/mapping/release/mapping.txt .gradle/gradle.properties",
		},
		"maven":  {markers: "pom.xml", deleted: "target/classes/a/A.class", stored: "target/app.jar target/classes/application.properties"},
		"cmake":  {deleted: "cmake-debug/src/CMakeFiles/app.dir/main.c.o", stored: "cmake-debug/CMakeCache.txt cmake-debug/vendor.o"},
		"python": {markers: "a.py", deleted: "__pycache__/a.cpython-314.pyc", stored: "__pycache__/draft.py"},
		"generic": {
			markers: "Gemfile go.mod Directory.Build.props",
			stored: "dist/a.o out/a coverage/a .swc/a .pnpm-store/a .yarn/cache/a .yarn/unplugged/a vendor/bundle/a _output/a artifacts/a " +
				"tagged/CACHEDIR.TAG tagged/debug/deps/a.o",
		},
		"dependencies": {stored: "node_modules/NOTES node_modules/a/a.o node_modules/.cache/a .venv/pyvenv.cfg .venv/a/__pycache__/a.pyc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worktreePath := createWorktree(t, "for file in "+test.markers+" "+test.deleted+" "+test.stored+"; do write_file $file; done")
			plan := newTestPlan(t, worktreePath, Options{IsWholeWorktree: true})
			assertEqual(t, "stored paths", slices.Sorted(strings.FieldsSeq(test.stored)), listStoredPaths(plan))
			assertEqual(t, "files outside artifacts", len(strings.Fields(test.markers)), len(plan.Files))
		})
	}
}

func TestModesSelectFiles(t *testing.T) {
	t.Parallel()
	worktreePath := createWorktree(t, `git config wtjanitor.artifact dist; install_dependencies; touch Cargo.toml
		touch -d 2020-01-01 node_modules/lodash/package.json
		for file in dist/a target/debug/deps/a.o target/deploy/a-keypair.json node_modules/.cache/a; do write_file $file; done`)
	for _, test := range []struct {
		mode     Mode
		expected []Disposition // for dist, node_modules and target
	}{
		{mode: StoreUnreproducible, expected: []Disposition{Deleted, Stored, PartlyStored}},
		{mode: StoreAll, expected: []Disposition{Stored, Stored, Stored}},
		{mode: StoreCaches, expected: []Disposition{Deleted, PartlyStored, Deleted}},
		{mode: DiscardArtifacts, expected: []Disposition{Deleted, PartlyStored, PartlyStored}},
	} {
		var actual []Disposition
		for _, artifact := range newTestPlan(t, worktreePath, Options{Mode: test.mode, IsWholeWorktree: true}).Artifacts {
			actual = append(actual, artifact.Disposition)
		}
		assertEqual(t, "dispositions", test.expected, actual)
	}
	plan := newTestPlan(t, worktreePath, Options{Mode: DiscardArtifacts, IsWholeWorktree: true})
	assertEqual(t, "stored paths", []string{"node_modules/lodash/lib/index.js", "target/deploy/a-keypair.json"}, listStoredPaths(plan))
}

func TestStripStoresUserFilesAndRetainsSecrets(t *testing.T) {
	t.Parallel()
	worktreePath := createWorktree(t, `touch Package.swift Cargo.toml
		for file in target/debug/deps/a.o target/deploy/a-keypair.json target/notes .build/x86_64-linux/debug/a.o; do write_file $file; done
		git clone -q "$(git remote get-url origin)" .build/checkouts/dep`)
	plan := newTestPlan(t, worktreePath, Options{})
	fixture.RequireNoError(t, discardArtifacts(t, plan, nil).Err)
	assertEqual(t, "remaining files", "target/deploy/a-keypair.json", fixture.RunShell(t, worktreePath, `test ! -e .build; find target -type f`))
	_, extracted := extractArtifacts(t, plan)
	assertEqual(t, "stored files", "target/notes", fixture.RunShell(t, extracted, `find target -type f; git -C .build/checkouts/dep status --porcelain`))
}

func TestUnreadableFileBlocksOnlyIfStored(t *testing.T) {
	t.Parallel()
	worktreePath := createWorktree(t, `install_dependencies; chmod 0 node_modules/lodash/lib/index.js`)
	blocker := newTestPlan(t, worktreePath, Options{}).FindBlocker()
	if _, isUnreadable := errors.AsType[*UnreadableFileError](blocker); !isUnreadable {
		t.Errorf("blocker is %v, expected an UnreadableFileError", blocker)
	}
	fixture.RequireNoError(t, newTestPlan(t, worktreePath, Options{Mode: DiscardArtifacts}).FindBlocker())
}

// rustupHome is read before TestMain replaces HOME.
var rustupHome = cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup")

func TestRealCargoOutputIsDeletedEntirely(t *testing.T) {
	t.Setenv("RUSTUP_HOME", rustupHome)
	fixture.RequireCapabilities(t, "cargo")
	worktreePath := createWorktree(t, `write_file src/main.rs 'fn main() {}'; cp src/main.rs build.rs; write_file src/lib.rs ''
		write_file examples/demo.rs 'fn main() {}'
		write_file Cargo.toml 'package = { name = "my-app", version = "0.1.0", edition = "2021" }'
		cargo build --quiet --offline --all-targets; cargo check --quiet --offline`)
	plan := newTestPlan(t, worktreePath, Options{})
	assertEqual(t, "artifact count", 1, len(plan.Artifacts))
	assertEqual(t, "stored paths", nil, listStoredPaths(plan))
}

func TestPnpmFilesAreOmittedOnlyIfItsStoreHasTheirContent(t *testing.T) {
	fixture.RequireCapabilities(t, "pnpm")
	for _, importMethod := range []string{"hardlink", "copy"} {
		t.Run(importMethod, func(t *testing.T) {
			t.Parallel()
			worktreePath := createWorktree(t, `store=$(git remote get-url origin)-store
				write_file package/package.json '{"name": "dep", "version": "1.0.0"}'
				for name in intact edited pruned corrupt; do write_file package/$name.js; done
				tar czf dep.tgz package; write_file package.json '{"dependencies": {"dep": "file:dep.tgz"}}'
				pnpm install --silent --offline --store-dir "$store" --package-import-method `+importMethod+`
				cd node_modules/dep; echo edit >>edited.js; write_file added.js
				rm "$(grep -rl package/pruned.js "$store"/*/files)"
				file=$(grep -rl package/corrupt.js "$store"/*/files); rm "$file"; write_file "$file" other`)
			plan := newTestPlan(t, worktreePath, Options{})
			fixture.RequireNoError(t, discardArtifacts(t, plan, nil).Err)
			saved, extracted := extractArtifacts(t, plan)
			assertEqual(t, "is complete", false, saved.Artifacts[0].IsComplete)
			storedNames := strings.Fields(fixture.RunShell(t, extracted, `ls node_modules/dep/`))
			assertEqual(t, "stored names", []string{"added.js", "corrupt.js", "edited.js", "package.json", "pruned.js"}, storedNames)
		})
	}
}
