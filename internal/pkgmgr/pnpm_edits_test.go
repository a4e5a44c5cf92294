package pkgmgr_test

import (
	"os"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/pkgmgr"
)

func TestPnpmInstallFromAnOldStoreHasOnlyRealEdits(t *testing.T) {
	fixture.RequireCapabilities(t, "pnpm", "node")
	fixture.IsolateHome(t)
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `
		write_file package/package.json '{"name": "built", "version": "1.0.0", "bin": "index.js"}'
		printf '#!/bin/sh\r\n' >package/index.js # pnpm rewrites this file to fix its line ending
		tar -czf built.tgz package
		write_file package.json '{"dependencies": {"built": "file:built.tgz"}}'
		install() { pnpm install --offline --store-dir store --package-import-method hardlink; }
		install; rm -r node_modules
		find store -type f -exec touch -t 202001010000 {} +
		install`)
	listEdits := func() []disk.File {
		root, err := disk.WalkTree(t.Context(), dir)
		fixture.RequireNoError(t, err)
		return pkgmgr.Node.ListEdits(root.Child("node_modules"), pkgmgr.SinglyLinked)
	}
	for _, edit := range listEdits() {
		t.Errorf("%s counts as edited in a fresh install", edit.Path())
	}
	editedPath := dir + "/node_modules/built/debug.js"
	fixture.RequireNoError(t, os.WriteFile(editedPath, []byte("edit"), 0o666))
	fixture.RunShell(t, dir, `touch -t 209901010000 `+editedPath)
	if edits := listEdits(); len(edits) != 1 {
		t.Errorf("%d files count as edited, expected only debug.js", len(edits))
	}
}
