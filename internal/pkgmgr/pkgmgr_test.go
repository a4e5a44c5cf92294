package pkgmgr_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
)

// createTree writes an empty file at each relative path, and returns the walked root.
func createTree(t *testing.T, relativePaths ...string) *disk.Dir {
	t.Helper()
	rootPath := t.TempDir()
	for _, relativePath := range relativePaths {
		path := filepath.Join(rootPath, relativePath)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	root, err := disk.WalkTree(t.Context(), rootPath)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestNearestLockfileSelectsTheManager(t *testing.T) {
	for _, testCase := range []struct {
		ecosystem       pkgmgr.Ecosystem
		lockfiles       []string
		expectedManager string
		expectsStore    bool
	}{
		{ecosystem: pkgmgr.Node, lockfiles: []string{"package-lock.json"}, expectedManager: "npm"},
		{ecosystem: pkgmgr.Node, lockfiles: []string{"package-lock.json", "pnpm-lock.yaml"}, expectedManager: "pnpm", expectsStore: true},
		{ecosystem: pkgmgr.Node, lockfiles: []string{"app/yarn.lock", "pnpm-lock.yaml"}, expectedManager: "yarn"},
		{ecosystem: pkgmgr.Node, lockfiles: []string{"bun.lockb"}, expectedManager: "bun", expectsStore: true},
		{ecosystem: pkgmgr.NewVenv(".venv"), lockfiles: []string{"requirements.txt", "uv.lock"}, expectedManager: "uv", expectsStore: true},
		{ecosystem: pkgmgr.NewVenv("venv"), lockfiles: []string{"requirements.txt"}, expectedManager: "pip"},
	} {
		treePath := "app/" + testCase.ecosystem.DirName
		root := createTree(t, append(testCase.lockfiles, treePath+"/file")...)
		lockfile, found := testCase.ecosystem.FindLockfile(root.Child("app"), root)
		if !found || lockfile.Manager.Name != testCase.expectedManager {
			t.Errorf("%q: manager is %+v, expected %s", testCase.lockfiles, lockfile.Manager, testCase.expectedManager)
		}
		if usesStore := testCase.ecosystem.UsesStore(root.DirAtPath(treePath), root); usesStore != testCase.expectsStore {
			t.Errorf("%q: UsesStore is %v, expected %v", testCase.lockfiles, usesStore, testCase.expectsStore)
		}
	}
}

func TestPackageNamesFollowEachLayout(t *testing.T) {
	root := createTree(t,
		"node_modules/a/node_modules/b/file", "node_modules/@scope/c/lib/file", "node_modules/.bin/file", "node_modules/.cache/node_modules/d/file",
		"vendor/acme/log/src/file", "vendor/composer/file",
		"Pods/Alamofire/Source/file", "Pods/Headers/file",
	)
	for ecosystem, expected := range map[*pkgmgr.Ecosystem][]string{
		&pkgmgr.Node:      {"@scope/c", "a", "b"},
		&pkgmgr.Composer:  {"acme/log"},
		&pkgmgr.CocoaPods: {"Alamofire"},
	} {
		var names []string
		for _, pkg := range ecosystem.ListPackages(root.Child(ecosystem.DirName)) {
			names = append(names, ecosystem.GetPackageName(pkg))
		}
		slices.Sort(names)
		if !slices.Equal(names, expected) {
			t.Errorf("%s: packages are %q, expected %q", ecosystem.DirName, names, expected)
		}
	}
}

func TestPatchFileNamesIdentifyPackages(t *testing.T) {
	root := createTree(t,
		"patches/a+1.0.0.patch", "patches/@scope+b+1.0.0.patch", "patches/parent++c+1.0.0.patch",
		"patches/@scope__d@1.0.0.patch", "patches/@scope%2Fe@1.0.0.patch", ".yarn/patches/f-npm-1.0.0-abc.patch", "patches/README.md",
	)
	names := slices.Sorted(maps.Keys(pkgmgr.ReadPatchTargets(root).Packages))
	if expected := []string{"@scope/b", "@scope/d", "@scope/e", "a", "c", "f"}; !slices.Equal(names, expected) {
		t.Errorf("patched packages are %q, expected %q", names, expected)
	}
}
