package usage_test

import (
	"crypto/rand"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/scan/usage"
)

func requireBtrfs(t *testing.T) {
	t.Helper()
	fixture.RequirePrivateFilesystem(t)
	if filesystem, _ := disk.StatFilesystem(os.TempDir()); filesystem.Type != "btrfs" {
		t.Skip("requires btrfs; see scripts/with-filesystem")
	}
}

func assertWithin(t *testing.T, name string, actual, expected int64, tolerance float64) {
	t.Helper()
	if math.Abs(float64(actual-expected)) > tolerance*float64(expected) {
		t.Errorf("%s: got %d, expected %d within %.0f%%", name, actual, expected, 100*tolerance)
	}
}

func TestExclusiveBytesAreCompressedBytes(t *testing.T) {
	requireBtrfs(t)
	checkout := fixture.CreateRepository(t, "a")
	worktreePath := fixture.GetWorktreePath(checkout, "a")
	fixture.RunShell(t, worktreePath, `mkdir node_modules; btrfs property set node_modules compression zstd
		for i in $(seq 100); do head -c $((i * 2000)) /dev/urandom | od -An -tx8 >node_modules/$i; done; sync -f .`)
	snapshot, sizes := measureRepository(t, checkout, usage.BlocksOnly)
	meter := disk.NewFreeSpaceMeter(checkout)
	fixture.RequireNoError(t, os.RemoveAll(worktreePath))
	assertWithin(t, "exclusive bytes", sizes.GetExclusiveBytes(snapshot.Worktrees[1].ListParts()...), meter.MeasureGain(), 0.15)
}

func TestSnapshotBytesExcludeOutsideClonesAndNewFiles(t *testing.T) {
	requireBtrfs(t)
	const fileBytes = 1 << 20
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `btrfs -q subvolume create data; cd data; create_test_repository a
		cd shop/.claude/worktrees/a; mkdir node_modules; head -c 1M /dev/urandom >node_modules/old; sync -f .`)
	checkout := dir + "/data/shop"
	for _, step := range []struct {
		script   string
		expected usage.Gain
	}{
		{script: `cp --reflink=always $modules/old outside`},
		{script: `rm outside; btrfs -q subvolume snapshot data snapshot; sleep 0.05`, expected: usage.Gain{SnapshotBytes: fileBytes}},
		{
			script:   `for f in $modules/new outside; do head -c 1M /dev/urandom >$f; done; cp --reflink=always outside $modules/clone`,
			expected: usage.Gain{FreedBytes: fileBytes, SnapshotBytes: fileBytes},
		},
	} {
		fixture.RunShell(t, dir, `modules=data/shop/.claude/worktrees/a/node_modules;`+step.script+`; sync -f .`)
		snapshot, sizes := measureRepository(t, checkout, usage.BlocksOnly)
		if actual := sizes.NewDeletion().AddGain(snapshot.Worktrees[1].ListParts()...); actual != step.expected {
			t.Errorf("after %s: got %+v, expected %+v", step.script, actual, step.expected)
		}
	}
}

func TestSampleSeparatesReflinksFromOutsideHardLinks(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	fixture.RequireCapabilities(t, "linux")
	checkout := fixture.CreateRepository(t, "a")
	for dir, fileCount := range map[string]int{checkout + "/node_modules": 2200, filepath.Dir(checkout) + "/store": 800} {
		fixture.RequireNoError(t, os.Mkdir(dir, 0o777))
		for i := range fileCount {
			content := fmt.Appendf(nil, "%*s", 4100+i, rand.Text())
			fixture.RequireNoError(t, os.WriteFile(fmt.Sprint(dir, "/", i), content, 0o666))
		}
	}
	fixture.RunShell(t, checkout, `cp -a --reflink=always node_modules .claude/worktrees/a/
		cp -al ../store .claude/worktrees/a/node_modules/linked; sync -f .`)
	snapshot, sizes := measureRepository(t, checkout, usage.Sampled)
	// Only directories and inodes are exclusive, and no file data.
	const maxExclusiveBytes = 2 << 20
	if actual := sizes.GetExclusiveBytes(snapshot.Worktrees[1].ListParts()...); actual > maxExclusiveBytes || !sizes.IsEstimated {
		t.Errorf("got %d exclusive bytes (IsEstimated %v), expected at most %d", actual, sizes.IsEstimated, maxExclusiveBytes)
	}
}
