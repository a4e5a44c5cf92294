package usage_test

import (
	"slices"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
)

// assertPartialSiblingsChangeNoSize runs script in a repository whose main checkout has too many
// files to be walked for a target. It compares the sizes of worktree b with those from a complete walk.
func assertPartialSiblingsChangeNoSize(t *testing.T, script string) (exclusiveBytes, duplicateBytes int64) {
	t.Helper()
	checkout := fixture.CreateRepository(t, "a", "b", "c")
	fixture.RunShell(t, checkout, `mkdir notes; (cd notes; seq 4100 | xargs touch); cd .claude/worktrees
		for name in a b c; do write_large_file $name/node_modules/common x; write_large_file $name/node_modules/own $name; done
		`+script)
	repo := fixture.OpenRepository(t, checkout)
	target := repo.FindByName("b")[0]
	var sizes [][3]int64
	for _, scope := range []scan.Scope{{}, {Targets: []*scan.Worktree{target}, FindsDuplicates: true}} {
		snapshot, err := scan.Inspect(t.Context(), repo, scope, progress.Discard)
		fixture.RequireNoError(t, err)
		parts := scan.ListPartsToMeasure([]*scan.Snapshot{snapshot})
		if hasPartialPart := slices.ContainsFunc(parts, func(part *scan.Part) bool { return part.IsPartial }); hasPartialPart != (scope.Targets != nil) {
			t.Fatalf("hasPartialPart is %v for the targets %v", hasPartialPart, scope.Targets)
		}
		measured := measureParts(t, parts, usage.Sampled)
		part := &snapshot.Get(target).Artifacts[0].Part
		sizes = append(sizes, [3]int64{measured.GetExclusiveBytes(part), measured.GetDuplicateBytes(part), measured.GetOnDiskBytes(part)})
	}
	// XFS frees inodes in chunks, which the files of a partial part do not hold.
	const toleranceBytes = 8 << 10
	for i, name := range []string{"exclusive", "duplicate", "on-disk"} {
		if max(sizes[0][i]-sizes[1][i], sizes[1][i]-sizes[0][i]) > toleranceBytes {
			t.Errorf("%s bytes: got %d, expected %d", name, sizes[1][i], sizes[0][i])
		}
	}
	return sizes[1][0], sizes[1][1]
}

// largeFileBytes is the allocated size of a file from write_large_file with a seed of one letter.
const largeFileBytes = 52 << 10

func TestDuplicatesAreFoundInEarlierPartialSiblings(t *testing.T) {
	t.Parallel()
	_, duplicateBytes := assertPartialSiblingsChangeNoSize(t, `for name in b c; do write_large_file $name/node_modules/later y; done; sync -f .`)
	assertWithin(t, "duplicate bytes", duplicateBytes, largeFileBytes, 0.1)
}

func TestBlocksSharedWithinTargetAndWithPartialSiblingAreNotExclusive(t *testing.T) {
	fixture.RequirePrivateFilesystem(t)
	fixture.RequireReflinks(t)
	exclusiveBytes, _ := assertPartialSiblingsChangeNoSize(t,
		`for path in b/node_modules/common b/node_modules/twin; do cp --reflink=always c/node_modules/common $path; done; sync -f .`)
	assertWithin(t, "exclusive bytes", exclusiveBytes, largeFileBytes, 0.2)
}
