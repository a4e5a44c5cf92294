package record_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
)

// publishRemoval records the directory at path, with its .env as a file and its deps as an artifact.
func publishRemoval(t *testing.T, gitDir, id, path string, writer *store.Writer) {
	t.Helper()
	tree, err := disk.WalkTree(t.Context(), path)
	fixture.RequireNoError(t, err)
	contents := &record.Contents{
		Path:  textfile.RawString(path),
		Head:  strings.Repeat("a", 40),
		Root:  tree,
		Files: slices.Collect(tree.Files()),
		ArtifactSources: []record.ArtifactSource{
			{Path: "deps", Source: store.Source{Root: tree.Child("deps")}},
		},
	}
	saved, err := contents.WriteTrees(t.Context(), writer, nil, &record.Packs{}, progress.Discard)
	fixture.RequireNoError(t, err)
	draft := record.Draft{Git: git.Client{GitDir: gitDir}, OperationDir: filepath.Join(record.GetPendingDir(gitDir), id)}
	fixture.RequireNoError(t, errors.Join(os.MkdirAll(draft.OperationDir, 0o700), draft.Create(record.Remove)))
	_, writeErr := draft.Write(t.Context(), saved, contents)
	_, publishErr := draft.Publish()
	fixture.RequireNoError(t, errors.Join(writeErr, publishErr, os.Remove(draft.OperationDir)))
}

// commitToStore runs write with a new writer, and then compacts the store, as a batch does.
func commitToStore(t *testing.T, gitDir string, write func(*store.Writer)) {
	t.Helper()
	blobs := record.OpenStore(gitDir)
	defer blobs.Close()
	writer, err := blobs.NewWriter()
	fixture.RequireNoError(t, err)
	write(writer)
	_, err = writer.Commit()
	fixture.RequireNoError(t, errors.Join(err, blobs.Compact(t.Context())))
}

func TestStoreGrowsWithDistinctContentOnly(t *testing.T) {
	t.Parallel()
	const (
		weekCount          = 50
		removalsPerWeek    = 60
		packageCount       = 4
		packageBytes       = 16 << 10
		maxBytesPerRemoval = 200
	)
	root := fixture.CreateTempDir(t)
	gitDir := root + "/git"
	fixture.RunShell(t, root, `mkdir git; write_file w/.env; mkdir w/deps`)
	random := rand.NewChaCha8([32]byte{})
	distinctBytes := int64(0)
	updatePackage := func(index int) {
		content := make([]byte, packageBytes)
		_, _ = random.Read(content)
		fixture.RequireNoError(t, os.WriteFile(fmt.Sprintf("%s/w/deps/%d", root, index%packageCount), content, 0o666))
		distinctBytes += packageBytes
	}
	for index := 1; index < packageCount; index++ {
		updatePackage(index)
	}
	for week := range weekCount {
		updatePackage(week)
		commitToStore(t, gitDir, func(writer *store.Writer) {
			for index := range removalsPerWeek {
				// Every install has mtimes of its own.
				fixture.RequireNoError(t, disk.SetMtime(root+"/w/deps/0", int64(random.Uint64()>>4)))
				publishRemoval(t, gitDir, fmt.Sprintf("%d-%d", week, index), root+"/w", writer)
			}
		})
	}
	records, errs := record.List(gitDir)
	storeBytes := record.OpenStore(gitDir).GetAllocatedBytes()
	t.Logf("%d records: %d bytes stored for %d distinct bytes", len(records), storeBytes, distinctBytes)
	if len(records) != weekCount*removalsPerWeek || len(errs) > 0 || storeBytes > distinctBytes+maxBytesPerRemoval*int64(len(records)) {
		t.Fatalf("%d records take %d bytes for %d distinct bytes; errors: %v", len(records), storeBytes, distinctBytes, errs)
	}
	if packFiles, _ := filepath.Glob(gitDir + "/wtjanitor/store/*"); len(packFiles) > 32 {
		t.Errorf("the store has %d files, expected at most 32", len(packFiles))
	}
	garbageBytes, err := record.EstimateGarbageBytes(t.Context(), gitDir, records[1:])
	if err != nil || garbageBytes < storeBytes*3/4 {
		t.Errorf("forgetting all but one record would free %d of %d bytes; error: %v", garbageBytes, storeBytes, err)
	}
}

func TestExportAndVerifyCoverEveryTree(t *testing.T) {
	t.Parallel()
	root := fixture.CreateTempDir(t)
	gitDir := root + "/git"
	fixture.RunShell(t, root, `mkdir git; write_file w/.env secret; write_file w/deps/a module`)
	commitToStore(t, gitDir, func(writer *store.Writer) { publishRemoval(t, gitDir, "r1", root+"/w", writer) })
	records, _ := record.List(gitDir)
	archive, err := os.Create(root + "/export.tar")
	fixture.RequireNoError(t, err)
	fixture.RequireNoError(t, errors.Join(records[0].Export(t.Context(), archive), archive.Close()))
	fixture.RunShell(t, root, `tar -xf export.tar; diff -r w worktree; cmp record.json git/wtjanitor/records/r1/record.json`)
	verifyRecord := func() error {
		blobs := record.OpenStore(gitDir)
		defer blobs.Close()
		verification, err := blobs.Verify(t.Context(), progress.Discard)
		fixture.RequireNoError(t, err)
		return records[0].Verify(verification)
	}
	fixture.RequireNoError(t, verifyRecord())
	fixture.RunShell(t, root, `rm git/wtjanitor/store/*`)
	if damage, isDamaged := errors.AsType[*store.DamageError](verifyRecord()); !isDamaged || strings.Join(damage.Paths, " ") != "./ deps/" {
		t.Errorf("damage = %v, expected the root and deps/", damage)
	}
}
