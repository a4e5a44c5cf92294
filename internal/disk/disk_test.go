package disk_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
	"github.com/sourcegraph/conc"
)

func TestPathsLongerThanPathMax(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	root, err := os.OpenRoot(dir)
	fixture.RequireNoError(t, err)
	defer root.Close()
	deepPath := "tree/" + strings.Repeat(strings.Repeat("d", 200)+"/", 30)
	fixture.RequireNoError(t, errors.Join(root.MkdirAll(deepPath, 0o777), root.WriteFile(deepPath+"leaf", []byte("found"), 0o666)))

	tree, err := disk.WalkTree(t.Context(), dir+"/tree")
	fixture.RequireNoError(t, err)
	fixture.RequireNoError(t, new(disk.Copier).CopyTree(t.Context(), tree, dir+"/copy"))
	fixture.RequireNoError(t, disk.RemoveTree(t.Context(), dir+"/tree"))
	tree, err = disk.WalkTree(t.Context(), dir+"/copy")
	fixture.RequireNoError(t, err)
	var content strings.Builder
	for file := range tree.AllFiles() {
		fixture.RequireNoError(t, file.CopyTo(&content))
	}
	if content.String() != "found" || disk.Exists(dir+"/tree") {
		t.Errorf("read %q from the copy", &content)
	}
}

func TestWalkToleratesConcurrentDeletion(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	var mutator conc.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	mutator.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			_ = os.MkdirAll(fmt.Sprint(dir, "/", i%7, "/a/b"), 0o777)
			_ = os.Symlink("x", fmt.Sprint(dir, "/", i%7, "/a/link"))
			_ = os.RemoveAll(fmt.Sprint(dir, "/", (i+3)%7))
		}
	})
	defer mutator.Wait()
	defer stop()
	for range 300 {
		_, err := disk.WalkTree(ctx, dir)
		fixture.RequireNoError(t, err)
	}
}

func TestCopyTreePreservesModesMtimesAndSymlinks(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `write_large_file from/a/large x; write_file from/run; chmod 777 from/run
		ln -s a/large from/link; : >from/empty; chmod 555 from/a; touch -t 202001010000 from/a from/run`)
	tree, err := disk.WalkTree(t.Context(), dir+"/from")
	fixture.RequireNoError(t, errors.Join(err, new(disk.Copier).CopyTree(t.Context(), tree, dir+"/to")))
	if diff := cmp.Diff(fixture.SnapshotTree(t, dir+"/from", nil), fixture.SnapshotTree(t, dir+"/to", nil)); diff != "" {
		t.Errorf("(-original +copy):\n%s", diff)
	}
}

func TestRemoveTreeFollowsNoSymlinkAndChangesNoFileMode(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `write_file outside/preserved; chmod 444 outside/preserved; write_file tree/a/b
		ln -s ../outside tree/link; ln outside/preserved tree/a/hard; chmod 0 tree/a`)
	before := fixture.SnapshotTree(t, dir+"/outside", nil)
	fixture.RequireNoError(t, disk.RemoveTree(t.Context(), dir+"/tree"))
	if diff := cmp.Diff(before, fixture.SnapshotTree(t, dir+"/outside", nil)); diff != "" || disk.Exists(dir+"/tree") {
		t.Errorf("(-before +after):\n%s", diff)
	}
}

func TestNeitherWalkingNorDeletingCrossesABindMount(t *testing.T) {
	fixture.RequireCapabilities(t, "mounts")
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `write_file outside/preserved; mkdir -p tree/mounted; mount --bind outside tree/mounted`)
	t.Cleanup(func() { fixture.RunShell(t, dir, `umount tree/mounted`) })
	tree, err := disk.WalkTree(t.Context(), dir+"/tree")
	fixture.RequireNoError(t, err)
	if tree.Child("mounted").WasEntered() {
		t.Error("the walk entered the mount")
	}
	if err := disk.RemoveTree(t.Context(), dir+"/tree"); err == nil || !disk.Exists(dir+"/outside/preserved") {
		t.Errorf("RemoveTree crossed the mount: %v", err)
	}
}

func TestRenameReplacesNothing(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `mkdir a b`)
	if err := disk.Rename(dir+"/a", dir+"/b"); !errors.Is(err, os.ErrExist) {
		t.Errorf("Rename returned %v, expected os.ErrExist", err)
	}
}

func TestTreeSummariesCoverSubdirectories(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `for name in a b; do write_file $name/lib/index.js 1234; ln -s lib $name/link; done
		mkfifo a/lib/pipe; write_file b/secret 12; chmod 0 b/secret`)
	tree, err := disk.WalkTree(t.Context(), dir)
	fixture.RequireNoError(t, err)
	var unusualPaths []string
	for file := range tree.AllUnusualFiles() {
		unusualPaths = append(unusualPaths, file.Rel(tree))
	}
	if diff := cmp.Diff([]string{"a/lib/pipe", "b/secret"}, unusualPaths); diff != "" {
		t.Errorf("unusual files (-expected +actual):\n%s", diff)
	}
	if fileCount, sizeBytes := tree.SumFileSizes(); fileCount != 6 || sizeBytes != 19 {
		t.Errorf("got %d files of %d bytes, expected 6 of 19", fileCount, sizeBytes)
	}
}
