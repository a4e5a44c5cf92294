package seed

import (
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
)

// createProjectScript replaces the fixture's manifests with a workspace whose
// dependencies are local archives, so that installing it needs no network.
const createProjectScript = `
	create_archive() {
		write_file ../packages/$1/package/package.json "{\"name\": \"$1\", \"version\": \"1.0.0\"$2}"
		write_file ../packages/$1/package/index.js "module.exports = '$1'"
		printf '#!/usr/bin/env node\nconsole.log(__dirname)\n' >../packages/$1/package/cli.js
		tar -C ../packages/$1 -czf $1.tgz package
	}
	create_archive dep ', "bin": {"tool": "cli.js"}'
	create_archive built ', "scripts": {"postinstall": "sleep 0.05; echo x >output.txt"}'
	create_archive dev
	create_archive opt
	create_archive other-aix ', "os": ["aix"]'
	git rm -rq package-lock.json apps
	write_file packages/ui/package.json '{"name": "ui", "version": "1.0.0", "dependencies": {"dep": "file:../../dep.tgz"}}'
	write_file package.json '{"name": "shop", "private": true, "workspaces": ["packages/*"],
		"scripts": {"postinstall": "test ! -d patches || { sleep 0.05; git apply patches/*; }"},
		"dependencies": {"dep": "file:dep.tgz", "built": "file:built.tgz"}, "devDependencies": {"dev": "file:dev.tgz"},
		"optionalDependencies": {"opt": "file:opt.tgz", "other-aix": "file:other-aix.tgz"}}'
	printf 'packages: ["packages/*"]\ndangerouslyAllowAllBuilds: true\npackageImportMethod: hardlink\n' >pnpm-workspace.yaml
`

// addPatchScript writes a patch in the format of patch-package, which the project's postinstall script applies.
const addPatchScript = `
	mkdir -p patches ../patch/node_modules/dep
	(cd ../patch; git init -q; cp ../packages/dep/package/index.js node_modules/dep; git add .
		echo patched >>node_modules/dep/index.js; git diff) >patches/dep+1.0.0.patch
`

// offlineScript keeps the managers' caches in the fixture, and stops their update checks.
const offlineScript = `
	export HOME="$PWD/../home" YARN_CACHE_FOLDER="$PWD/../yarn-cache" XDG_DATA_HOME="$PWD/../data" XDG_CACHE_HOME="$PWD/../cache"
	export npm_config_offline=true npm_config_audit=false npm_config_update_notifier=false YARN_DISABLE_SELF_UPDATE_CHECK=true
	export pnpm_config_update_notifier=false pnpm_config_offline=true
`

func TestRealInstalls(t *testing.T) {
	t.Parallel()
	const edit = `sleep 0.02; echo edited >>node_modules/dep/index.js`
	const deleteFile = `sleep 0.02; rm node_modules/dep/index.js`
	const replaceWithLink = `rm -r node_modules/dev; ln -s ../packages/ui node_modules/dev`
	for name, testCase := range map[string]struct {
		beforeInstall string
		// afterInstall makes the source unusable, for the reason in expectedRefusal.
		afterInstall    string
		expectedRefusal string
	}{
		"npm edit":            {afterInstall: edit, expectedRefusal: "dep/index.js: edited"},
		"npm patch":           {beforeInstall: addPatchScript, afterInstall: edit, expectedRefusal: "dep/index.js: edited"},
		"npm omit dev":        {afterInstall: `npm ci --omit=dev`, expectedRefusal: "node_modules/dev does not match"},
		"npm omit optional":   {afterInstall: `npm ci --omit=optional`, expectedRefusal: "node_modules/opt does not match"},
		"npm link":            {afterInstall: replaceWithLink, expectedRefusal: "node_modules/dev does not match"},
		"yarn deleted file":   {beforeInstall: addPatchScript, afterInstall: deleteFile, expectedRefusal: "node_modules/dep: modified"},
		"yarn production":     {afterInstall: `yarn install --production`, expectedRefusal: "partial (production)"},
		"yarn omit optional":  {afterInstall: `rm -r node_modules; yarn install --ignore-optional`, expectedRefusal: "node_modules/opt does not match"},
		"yarn link":           {afterInstall: `sleep 0.02; ` + replaceWithLink, expectedRefusal: "node_modules/dev: edited"},
		"yarn stray lockfile": {beforeInstall: `write_file packages/ui/yarn.lock ''`, afterInstall: `rm -r node_modules/dep`, expectedRefusal: "dep does not match"},
		"pnpm edit":           {afterInstall: edit, expectedRefusal: "index.js: edited"},
		"pnpm production":     {afterInstall: `rm -r node_modules; pnpm install --prod`, expectedRefusal: "node_modules/"},
		"pnpm deleted link":   {afterInstall: `rm packages/ui/node_modules/dep`, expectedRefusal: "packages/ui/node_modules/dep does not match"},
		"pnpm absolute shim":  {afterInstall: `echo "export NODE_PATH=\"$PWD\"" >>node_modules/.bin/tool`, expectedRefusal: "contains an absolute path"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			manager := strings.Fields(name)[0]
			fixture.RequireCapabilities(t, "node", manager)
			repoPath := fixture.CreateRepository(t)
			fixture.RunShell(t, repoPath, createProjectScript+testCase.beforeInstall+"\n("+offlineScript+manager+` install)
				commit_all; add_worktrees fresh later`)

			freshPath := fixture.GetWorktreePath(repoPath, "fresh")
			if installs := applyPlan(t, buildPlan(t, freshPath)).Installs; len(installs) != 1 || installs[0].Refusal != nil {
				t.Fatalf("installs are %+v, expected one that is copied", installs)
			}
			if toolDir := fixture.RunShell(t, freshPath, `node_modules/.bin/tool`); !disk.IsWithin(toolDir, freshPath) {
				t.Errorf("the tool runs in %s, expected a directory below %s", toolDir, freshPath)
			}
			fixture.RunShell(t, freshPath, `test -f node_modules/built/output.txt; cmp node_modules/dep/index.js ../../../node_modules/dep/index.js
				 diff -r packages ../../../packages`)
			if manager == "pnpm" {
				fixture.RunShell(t, freshPath, `test node_modules/dep/index.js -ef ../../../node_modules/dep/index.js`)
			}

			fixture.RunShell(t, repoPath, `git worktree remove --force .claude/worktrees/fresh; `+offlineScript+testCase.afterInstall)
			refusal := buildPlan(t, fixture.GetWorktreePath(repoPath, "later")).Installs[0].Refusal
			if refusal == nil || !strings.Contains(refusal.Error(), testCase.expectedRefusal) {
				t.Errorf("refusal is %v, expected it to contain %q", refusal, testCase.expectedRefusal)
			}
		})
	}
}
