package usage_test

import (
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

func measureParts(t *testing.T, parts scan.Parts, effort usage.Effort) *usage.Usage {
	t.Helper()
	sizes, err := usage.Measure(t.Context(), parts, effort, progress.Discard)
	fixture.RequireNoError(t, err)
	return sizes
}

func measureRepository(t *testing.T, checkout string, effort usage.Effort) (*scan.Snapshot, *usage.Usage) {
	t.Helper()
	snapshot := fixture.InspectRepository(t, checkout)
	return snapshot, measureParts(t, snapshot.ListParts(), effort)
}

// runDu returns the total bytes that du reports for paths, a shell word list relative to dir.
func runDu(t *testing.T, dir, paths string) int64 {
	t.Helper()
	kibibytes, err := strconv.ParseInt(fixture.RunShell(t, dir, `du -skc `+paths+` | tail -n 1 | cut -f 1`), 10, 64)
	fixture.RequireNoError(t, err)
	return kibibytes << 10
}

// sumInlineBytes returns the bytes that du reports for the small files that btrfs stores inline.
func sumInlineBytes(w *scan.WorktreeSnapshot) int64 {
	var total int64
	for file := range w.Tree.AllFiles() {
		if w.Rest.Volume.Type == "btrfs" && file.Size <= 2048 {
			total += file.GetAllocatedBytes()
		}
	}
	return total
}

// createSharingRepository creates worktrees a and b, with an external hard link, a hard link
// between them, duplicates, and one file with the same path and size but different content.
func createSharingRepository(t *testing.T) string {
	t.Helper()
	checkout := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, checkout, `install_dependencies
		write_large_file ../store/external x
		write_large_file notes/unique u
		for w in .claude/worktrees/*; do (cd "$w"; install_dependencies; ln ../../../../store/external node_modules/external); done
		cd .claude/worktrees
		write_large_file a/node_modules/pair p
		ln a/node_modules/pair b/node_modules/pair
		sed '1000s/line/LINE/' a/node_modules/lodash/lib/index.js >b/node_modules/lodash/lib/index.js
		sync`)
	return checkout
}

func TestSizesMatchDu(t *testing.T) {
	t.Parallel()
	checkout := createSharingRepository(t)
	snapshot, sizes := measureRepository(t, checkout, usage.Sampled)
	main := snapshot.Get(snapshot.Repo.GetMain())
	a := snapshot.Get(snapshot.Repo.Worktrees[1])
	b := snapshot.Get(snapshot.Repo.Worktrees[2])
	getFileBytes := func(path string) int64 { return runDu(t, a.Path, "node_modules/"+path) }
	// XFS also frees inodes that fill a chunk. The worktrees have fewer than 64 in total.
	inodeBytes := 64 * a.Rest.Volume.InodeSize()
	for name, testCase := range map[string]struct{ expected, actual, tolerance int64 }{
		"allocated bytes of the repository": {
			expected: runDu(t, checkout, "."),
			actual:   sizes.GetAllocatedBytes(snapshot.ListParts()...),
		},
		"allocated bytes of a worktree": {
			expected: runDu(t, a.Path, "."),
			actual:   sizes.GetAllocatedBytes(a.ListParts()...),
		},
		"the main checkout excludes nested worktrees": {
			expected: runDu(t, checkout, ".") - runDu(t, checkout, ".git .claude/worktrees/*"),
			actual:   sizes.GetAllocatedBytes(main.ListParts()...),
		},
		"files with other hard links are not exclusive": {
			expected:  runDu(t, a.Path, ".") - getFileBytes("external") - getFileBytes("pair") - sumInlineBytes(a),
			actual:    sizes.GetExclusiveBytes(a.ListParts()...),
			tolerance: inodeBytes,
		},
		"hard links among deleted parts count once": {
			expected:  runDu(t, checkout, ".claude/worktrees/*") - getFileBytes("external") - sumInlineBytes(a) - sumInlineBytes(b),
			actual:    sizes.GetExclusiveBytes(slices.Concat(a.ListParts(), b.ListParts())...),
			tolerance: inodeBytes,
		},
	} {
		if testCase.actual < testCase.expected || testCase.actual > testCase.expected+testCase.tolerance {
			t.Errorf("%s: got %d, expected %d", name, testCase.actual, testCase.expected)
		}
	}
	// Of the six large package files, one has the same path and size but different content.
	expected := 2*getFileBytes("left-pad/lib/index.js") + getFileBytes("lodash/lib/index.js")
	actual := sizes.GetDuplicateBytes(scan.ListArtifactParts(slices.Concat(a.Artifacts, b.Artifacts))...)
	if actual < expected || actual > expected+6*4096 || sizes.IsEstimated {
		t.Errorf("duplicate bytes: got %d (IsEstimated %v), expected %d plus a few small files", actual, sizes.IsEstimated, expected)
	}
}

func TestUsageIsIndependentOfOtherQueriesAndMeasurements(t *testing.T) {
	t.Parallel()
	snapshot, sizes := measureRepository(t, createSharingRepository(t), usage.Exact)
	parts := snapshot.ListParts()
	type results struct {
		Bytes      []int64
		GroupPaths [][]string
	}
	queryAll := func() results {
		var all results
		deletion := sizes.NewDeletion()
		for _, part := range parts {
			all.Bytes = append(all.Bytes, sizes.GetAllocatedBytes(part), sizes.GetOnDiskBytes(part),
				sizes.GetExclusiveBytes(part), sizes.GetDuplicateBytes(part), deletion.Add(part))
		}
		for _, group := range sizes.ListSameSizeGroups() {
			var paths []string
			for _, inode := range group {
				paths = append(paths, inode.Path())
			}
			all.GroupPaths = append(all.GroupPaths, paths)
			clear(group)
		}
		return all
	}
	expected := queryAll()
	if len(expected.GroupPaths) == 0 || sizes.GetDuplicateBytes(parts...) == 0 {
		t.Fatalf("got %+v, expected duplicates", expected)
	}
	var workers sync.WaitGroup
	for i := range parts {
		workers.Go(func() {
			if _, err := usage.Measure(t.Context(), parts[i:], usage.BlocksOnly, progress.Discard); err != nil {
				t.Error(err)
			}
			if diff := cmp.Diff(expected, queryAll()); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
		})
	}
	workers.Wait()
}

func TestInodesAreFreedOnlyInWholeChunks(t *testing.T) {
	fixture.RequirePrivateFilesystem(t)
	checkout := fixture.CreateRepository(t, "a")
	// Every second inode created in .next is moved to a part that is not deleted.
	fixture.RunShell(t, fixture.GetWorktreePath(checkout, "a"), `mkdir node_modules .next notes
		for i in $(seq 320); do : >node_modules/$i; done
		for i in $(seq 320); do : >.next/$i; : >.next/$i.log; done
		mv .next/*.log notes`)
	snapshot, sizes := measureRepository(t, checkout, usage.Exact)
	countFreedInodes := func(relativePath string) int64 {
		part := &snapshot.Get(snapshot.Repo.Worktrees[1]).FindArtifactAt(relativePath).Part
		return (sizes.NewDeletion().Add(part) - sizes.GetAllocatedBytes(part)) / 512
	}
	isXFS := snapshot.GitPart.Volume.Type == "xfs"
	contiguousCount := countFreedInodes("node_modules")
	interleavedCount := countFreedInodes(".next")
	if (contiguousCount > 64) != isXFS || interleavedCount > 16 {
		t.Errorf("freed %d contiguous and %d interleaved inodes (isXFS %v)", contiguousCount, interleavedCount, isXFS)
	}
}

func TestUnflushedDataCountsAsDuplicate(t *testing.T) {
	t.Parallel()
	fixture.RequireCapabilities(t, "fallocate")
	checkout := fixture.CreateRepository(t)
	fixture.RunShell(t, checkout, `mkdir node_modules
		write_large_file ../data x
		for f in a b; do fallocate -l 52000 node_modules/$f; dd if=../data of=node_modules/$f conv=notrunc 2>/dev/null; done`)
	snapshot, sizes := measureRepository(t, checkout, usage.Exact)
	artifacts := snapshot.Get(snapshot.Repo.GetMain()).Artifacts
	if actual := sizes.GetDuplicateBytes(scan.ListArtifactParts(artifacts)...); actual < 52000 {
		t.Errorf("got %d duplicate bytes, expected at least 52000", actual)
	}
}
