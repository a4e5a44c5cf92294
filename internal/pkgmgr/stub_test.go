package pkgmgr_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/pkgmgr"
)

func walkTree(t *testing.T, path string) *disk.Dir {
	t.Helper()
	root, err := disk.WalkTree(t.Context(), path)
	fixture.RequireNoError(t, err)
	return root
}

// replaceWithStub moves the node_modules of project to original_modules in its parent, and writes its stub.
func replaceWithStub(t *testing.T, project, executablePath string) pkgmgr.StubLayout {
	t.Helper()
	layout := pkgmgr.NewStubLayout(walkTree(t, project).Child(pkgmgr.NodeModules))
	modulesPath := filepath.Join(project, pkgmgr.NodeModules)
	fixture.RequireNoError(t, os.Rename(modulesPath, filepath.Join(project, "../original_modules")))
	fixture.RequireNoError(t, layout.Write(modulesPath, executablePath))
	return layout
}

// createStubbedProject returns a project with a stub, inside a directory whose node_modules has the same packages.
func createStubbedProject(t *testing.T) string {
	t.Helper()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `
		for name in dep @scope/dep transitive; do
			write_file "node_modules/$name/package.json" '{"version": "1.0.0"}'
			write_file "node_modules/$name/index.js" 'exports.value = "enclosing"'
			write_file "node_modules/$name/sub.js" 'exports.value = "enclosing"'
		done
		write_file app/package.json '{"dependencies": {"dep": "1"}, "devDependencies": {"@scope/dep": "1"}}'
		cp -R node_modules app/
		write_file app/node_modules/.bin/tool`)
	project := filepath.Join(dir, "app")
	replaceWithStub(t, project, "/absent")
	return project
}

func TestStubPackagesNameUnpack(t *testing.T) {
	project := createStubbedProject(t)
	sources := map[string]string{
		"require.cjs":         `require("dep")`,
		"require_subpath.cjs": `require("@scope/dep/sub.js")`,
		"require_json.cjs":    `require("dep/package.json")`,
		"default.mjs":         `import dep from "dep"; console.log(dep)`,
		"named.mjs":           `import { value } from "@scope/dep"; console.log(value)`,
		"subpath.mjs":         `import { value } from "dep/sub.js"; console.log(value)`,
		"dynamic.mjs":         `await import("dep")`,
	}
	for _, runtime := range []string{"node", "bun"} {
		t.Run(runtime, func(t *testing.T) {
			fixture.RequireCapabilities(t, runtime)
			for name, source := range sources {
				fixture.RequireNoError(t, os.WriteFile(filepath.Join(project, name), []byte(source), 0o644))
				output, err := fixture.NewShellCommand(project, runtime+" "+name).CombinedOutput()
				if err == nil || !strings.Contains(string(output), "wtjanitor unpack") {
					t.Errorf("%s: expected a failure that names wtjanitor unpack, got %v:\n%s", source, err, output)
				}
			}
		})
	}
}

func TestStubLayout(t *testing.T) {
	cases := []struct {
		name     string
		script   string
		expected []string
	}{
		{name: "direct dependencies", script: `write_file package.json '{"dependencies": {"a": "1", "absent": "1"}}'`, expected: []string{"a"}},
		{name: "byte order mark", script: `printf '\357\273\277{"devDependencies": {"b": "1",},}\r\n' >package.json`, expected: []string{"b"}},
		{name: "invalid manifest", script: `write_file package.json '<<<<<<< HEAD'`, expected: []string{"a", "b"}},
		{
			name:   "names that are paths",
			script: `write_file package.json '{"dependencies": {"../escape": "1", "/escape": "1", "a/../../escape": "1", "..": "1", "": "1"}}'`,
		},
		{
			name: "workspace",
			script: `write_file package.json '{}'; write_file packages/ui/package.json '{"dependencies": {"b": "1"}}'
				mkdir node_modules/@shop; ln -s ../../packages/ui node_modules/@shop/ui`,
			expected: []string{"b", "@shop/ui"},
		},
	}
	for _, testCase := range cases {
		t.Run(testCase.name, func(t *testing.T) {
			dir := fixture.CreateTempDir(t)
			fixture.RunShell(t, dir, "mkdir -p app/node_modules/a app/node_modules/b; cd app; "+testCase.script)
			layout := replaceWithStub(t, filepath.Join(dir, "app"), "/absent")
			if !slices.Equal(layout.PackageNames, testCase.expected) {
				t.Errorf("PackageNames is %q, expected %q", layout.PackageNames, testCase.expected)
			}
			if escaped := fixture.RunShell(t, dir, "find . -name escape"); escaped != "" {
				t.Errorf("the stub created %s", escaped)
			}
		})
	}
}

func TestReadStubListsAddedFiles(t *testing.T) {
	project := createStubbedProject(t)
	if pkgmgr.Node.IsInstalledIn(walkTree(t, project)) {
		t.Error("a stub counts as installed")
	}
	fixture.RunShell(t, project, `cd node_modules
		write_file .cache/entry; write_file dep/notes.txt; ln -s ../lib linked
		cp -p .bin/tool ../tool; sed s/exit/EXIT/ ../tool >.bin/tool; touch -r ../tool .bin/tool`)
	root := walkTree(t, filepath.Join(project, pkgmgr.NodeModules))
	var actual []string
	for _, file := range pkgmgr.ReadStub(root).ListAddedFiles() {
		actual = append(actual, file.Rel(root))
	}
	if expected := []string{"linked", ".bin/tool", ".cache/entry", "dep/notes.txt"}; !slices.Equal(actual, expected) {
		t.Errorf("added files are %q, expected %q", actual, expected)
	}
}

func TestStubToolQuotesPaths(t *testing.T) {
	dir := filepath.Join(fixture.CreateTempDir(t), "it's \"$(touch injected)\"\n%s")
	project := filepath.Join(dir, "app")
	fixture.RequireNoError(t, os.MkdirAll(project, 0o755))
	fixture.RunShell(t, dir, `
		write_file app/package.json '{}'
		write_file app/node_modules/.bin/tool '#!/bin/sh
printf "[%s]" "$@"; cat'
		write_file unpacker '#!/bin/sh
cd -P "$2" && cat && mv node_modules stub && mv ../original_modules node_modules'
		chmod +x unpacker app/node_modules/.bin/tool`)
	replaceWithStub(t, project, filepath.Join(dir, "unpacker"))
	if output := fixture.RunShell(t, project, `echo input | node_modules/.bin/tool 'a b' ''`); output != "[a b][]input" {
		t.Errorf("the tool printed %q", output)
	}
	if injected := fixture.RunShell(t, dir, "find . -name injected"); injected != "" {
		t.Errorf("a path was run as a command, which created %s", injected)
	}
}

func TestStubToolFailsIfNothingIsUnpacked(t *testing.T) {
	project := createStubbedProject(t)
	script := `write_file bin/wtjanitor '#!/bin/sh'; chmod +x bin/wtjanitor; PATH=$PWD/bin node_modules/.bin/tool`
	output, err := fixture.NewShellCommand(project, script).CombinedOutput()
	if err == nil || string(output) != "wtjanitor: tool is packed, and wtjanitor unpack did not restore it\n" {
		t.Errorf("got %v: %s", err, output)
	}
}

func TestInstallReplacesStub(t *testing.T) {
	installCommands := map[string][]string{
		"npm":  {"npm install --offline --no-audit", "npm ci --offline --no-audit"},
		"pnpm": {"pnpm install --offline"},
		"yarn": {"yarn install --offline"},
		"bun":  {"bun install"},
	}
	for manager, commands := range installCommands {
		for _, command := range commands {
			t.Run(command, func(t *testing.T) {
				fixture.RequireCapabilities(t, manager, "node")
				t.Parallel()
				dir := fixture.CreateTempDir(t)
				install := "export HOME=$PWD/.. npm_config_update_notifier=false; " + command + "\n"
				fixture.RunShell(t, dir, `
					write_file package/package.json '{"name": "dep", "version": "1.0.0", "bin": {"tool": "cli.js"}}'
					write_file package/index.js 'module.exports = "real"'
					write_file package/cli.js '#!/usr/bin/env node
console.log("real")'
					write_file app/package.json '{"name": "app", "license": "MIT", "dependencies": {"dep": "file:dep.tgz"}}'
					tar czf app/dep.tgz package
					cd app; `+strings.Replace(install, " ci ", " install ", 1))
				project := filepath.Join(dir, "app")
				replaceWithStub(t, project, "/absent")
				fixture.RunShell(t, project, install)
				if output := fixture.RunShell(t, project, `node -p 'require("dep")'; node_modules/.bin/tool`); output != "real\nreal" {
					t.Errorf("the package and its tool printed %q", output)
				}
				if pkgmgr.IsStub(walkTree(t, filepath.Join(project, pkgmgr.NodeModules))) {
					t.Error("the install counts as a stub")
				}
			})
		}
	}
}
