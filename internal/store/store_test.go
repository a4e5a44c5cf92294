package store_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"

	"github.com/google/go-cmp/cmp"
)

func openTestStore(t *testing.T) *store.Store {
	t.Helper()
	opened := store.Open(filepath.Join(fixture.CreateTempDir(t), "store"))
	t.Cleanup(opened.Close)
	return opened
}

func generateRandomBytes(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	fixture.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	fixture.RequireNoError(t, os.WriteFile(path, content, 0o666))
}

// createPackages writes fileCount incompressible files, whose content depends only on seed.
func createPackages(t *testing.T, seed byte, fileCount, fileSize int) string {
	t.Helper()
	root := fixture.CreateTempDir(t)
	content := generateRandomBytes(seed, fileCount*fileSize)
	for index := range fileCount {
		writeFile(t, fmt.Sprintf("%s/package%03d/file%04d.js", root, index/10, index), content[index*fileSize:][:fileSize])
	}
	return root
}

func walkSource(t *testing.T, root string) store.Source {
	t.Helper()
	tree, err := disk.WalkTree(t.Context(), root)
	fixture.RequireNoError(t, err)
	return store.Source{Root: tree}
}

func commitSource(t *testing.T, s *store.Store, source store.Source) (id store.ID, addedBytes int64) {
	t.Helper()
	writer, err := s.NewWriter()
	fixture.RequireNoError(t, err)
	defer writer.Abort()
	summary, err := writer.WriteTree(t.Context(), source, progress.Discard)
	fixture.RequireNoError(t, err)
	addedBytes, err = writer.Commit()
	fixture.RequireNoError(t, err)
	return summary.ID, addedBytes
}

func commitDirectory(t *testing.T, s *store.Store, root string) (id store.ID, addedBytes int64) {
	t.Helper()
	return commitSource(t, s, walkSource(t, root))
}

func extractTree(t *testing.T, s *store.Store, id store.ID) (destination string, err error) {
	t.Helper()
	destination = filepath.Join(fixture.CreateTempDir(t), "tree")
	tree, err := s.ReadTree(id)
	if err != nil {
		return destination, err
	}
	return destination, s.Extract(t.Context(), tree, destination, store.ExtractOptions{}, progress.Discard)
}

func assertExtractsTo(t *testing.T, s *store.Store, id store.ID, expectedRoot string) (destination string) {
	t.Helper()
	destination, err := extractTree(t, s, id)
	fixture.RequireNoError(t, err)
	if diff := cmp.Diff(fixture.SnapshotTree(t, expectedRoot, nil), fixture.SnapshotTree(t, destination, nil)); diff != "" {
		t.Fatalf("the extracted tree differs (-expected +actual):\n%s", diff)
	}
	return destination
}

func TestRoundTripPreservesContentAndMetadata(t *testing.T) {
	t.Parallel()
	root := createPackages(t, 1, 30, 1000)
	writeFile(t, root+"/large.bin", generateRandomBytes(2, 9<<20))
	writeFile(t, root+"/quote'\"\nnewline", []byte("text"))
	fixture.RunShell(t, root, `: >empty; mkdir -p empty-directory read-only; echo text >read-only/file; chmod 400 read-only/file; chmod 500 read-only
		ln -s ../outside symlink; ln large.bin package001/hard-link; mkfifo fifo; echo text >executable; chmod 755 executable; chmod 750 .
		dd if=/dev/zero of=sparse bs=1 count=0 seek=20000000 2>/dev/null; echo middle | dd of=sparse bs=1 seek=9000000 conv=notrunc 2>/dev/null`)
	handle, err := disk.Open(root + "/executable")
	fixture.RequireNoError(t, err)
	defer handle.Close()
	hasAttributes := handle.SetAttribute("user.note", "value") == nil

	s := openTestStore(t)
	id, _ := commitDirectory(t, s, root)
	destination := assertExtractsTo(t, s, id, root)

	first, _ := disk.Lstat(destination + "/large.bin")
	second, _ := disk.Lstat(destination + "/package001/hard-link")
	if first.Ino != second.Ino {
		t.Error("the hard link became a separate file")
	}
	if sparse, _ := disk.Lstat(destination + "/sparse"); sparse.GetAllocatedBytes() > 1<<20 {
		t.Errorf("the sparse file takes %d bytes, expected its holes to be kept", sparse.GetAllocatedBytes())
	}
	extracted, err := disk.Open(destination + "/executable")
	fixture.RequireNoError(t, err)
	defer extracted.Close()
	if attributes, _ := extracted.ReadAttributes(); hasAttributes && attributes["user.note"] != "value" {
		t.Errorf("attributes are %v, expected user.note", attributes)
	}
}

func TestSecondIdenticalTreeCostsUnderOneThousandth(t *testing.T) {
	t.Parallel()
	const fileCount, fileSize = 1000, 10_000
	s := openTestStore(t)
	commitDirectory(t, s, createPackages(t, 1, fileCount, fileSize))
	second := createPackages(t, 1, fileCount, fileSize)
	id, addedBytes := commitDirectory(t, s, second)
	if addedBytes > fileCount*fileSize/1000 {
		t.Errorf("the second tree added %d bytes", addedBytes)
	}
	assertExtractsTo(t, s, id, second)
}

func TestInsertionIntoLargeFileStoresOnlyNearbyChunks(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	root := fixture.CreateTempDir(t)
	content := generateRandomBytes(1, 12<<20)
	writeFile(t, root+"/binary", content)
	commitDirectory(t, s, root)
	writeFile(t, root+"/binary", append([]byte("inserted"), content...))
	if _, addedBytes := commitDirectory(t, s, root); addedBytes > 2*store.MaxChunkSize {
		t.Errorf("an insertion of 8 bytes added %d bytes", addedBytes)
	}
}

func TestFileChangedSinceWalkIsRejected(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"appended": "echo more >>$file", "truncated": ": >$file", "deleted": "rm $file"} {
		t.Run(name, func(t *testing.T) {
			root := createPackages(t, 1, 3, 100)
			source := walkSource(t, root)
			fixture.RunShell(t, root, "file=package000/file0001.js; "+script)
			s := openTestStore(t)
			writer, err := s.NewWriter()
			fixture.RequireNoError(t, err)
			defer writer.Abort()
			if _, err := writer.WriteTree(t.Context(), source, progress.Discard); !errors.Is(err, disk.ErrChanged) {
				t.Fatalf("error is %v, expected disk.ErrChanged", err)
			}
			// The blobs that the failed tree claimed must still reach the disk for the next one.
			summary, err := writer.WriteTree(t.Context(), walkSource(t, root), progress.Discard)
			fixture.RequireNoError(t, err)
			_, err = writer.Commit()
			fixture.RequireNoError(t, err)
			assertExtractsTo(t, s, summary.ID, root)
		})
	}
}

func TestSourceFiltersAndSubstitutes(t *testing.T) {
	t.Parallel()
	root := fixture.CreateTempDir(t)
	fixture.RunShell(t, root, "mkdir tree tree/cache; echo a >tree/kept; echo b >tree/excluded; echo c >tree/cache/file; echo a >copy")
	walked := walkSource(t, root).Root
	kept, _ := walked.FileAtPath("tree/kept")
	substitute, _ := walked.File("copy")
	fixture.RunShell(t, root, "rm tree/kept; mv tree moved")
	s := openTestStore(t)
	id, _ := commitSource(t, s, store.Source{
		Root:        walked.Child("tree"),
		Path:        root + "/moved",
		IncludeDir:  func(dir *disk.Dir) bool { return dir.Name != "cache" },
		IncludeFile: func(file disk.File) bool { return file.Name() != "excluded" },
		Substitutes: map[disk.File]disk.File{kept: substitute},
	})
	destination, err := extractTree(t, s, id)
	fixture.RequireNoError(t, err)
	if actual := fixture.RunShell(t, destination, "ls; cat kept"); actual != "kept\na" {
		t.Errorf("listing and content are %q", actual)
	}
}

func TestExtractNeverOverwritesOrFollowsSymlinks(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	id, _ := commitDirectory(t, s, createPackages(t, 1, 1, 100))
	tree, err := s.ReadTree(id)
	fixture.RequireNoError(t, err)
	for _, script := range []string{
		"ln -s ../outside destination/package000",
		"mkdir destination/package000; ln -s ../../outside/file destination/package000/file0000.js",
		"mkdir destination/package000; ln outside/file destination/package000/file0000.js",
	} {
		root := fixture.CreateTempDir(t)
		fixture.RunShell(t, root, "mkdir outside destination; echo original >outside/file; "+script)
		if err := s.Extract(t.Context(), tree, root+"/destination", store.ExtractOptions{}, progress.Discard); !errors.Is(err, os.ErrExist) {
			t.Errorf("%s: error is %v, expected os.ErrExist", script, err)
		}
		if actual := fixture.RunShell(t, root, "ls outside; cat outside/file"); actual != "file\noriginal" {
			t.Errorf("%s: the outside directory is now %q", script, actual)
		}
	}
}

func TestTarHoldsTheSameTree(t *testing.T) {
	t.Parallel()
	root := createPackages(t, 1, 20, 3000)
	fixture.RunShell(t, root, "ln -s package000 symlink; ln package000/file0000.js hard-link")
	s := openTestStore(t)
	id, _ := commitDirectory(t, s, root)
	tree, err := s.ReadTree(id)
	fixture.RequireNoError(t, err)
	var encoded bytes.Buffer
	archive := tar.NewWriter(&encoded)
	fixture.RequireNoError(t, errors.Join(s.WriteTar(t.Context(), archive, tree, "prefix"), archive.Close()))
	destination := fixture.CreateTempDir(t)
	writeFile(t, destination+"/tree.tar", encoded.Bytes())
	fixture.RunShell(t, destination, "tar -xpf tree.tar")
	expected := fixture.DropMtimes(fixture.SnapshotTree(t, root, nil))
	if diff := cmp.Diff(expected, fixture.DropMtimes(fixture.SnapshotTree(t, destination+"/prefix", nil))); diff != "" {
		t.Error(diff)
	}
}

func TestEstimateIsCloseToTheAddedBytes(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	stored := createPackages(t, 1, 200, 20_000)
	writeFile(t, stored+"/large.bin", generateRandomBytes(3, 6<<20))
	commitDirectory(t, s, stored)
	compressible := createPackages(t, 2, 200, 20_001)
	writeFile(t, compressible+"/text", []byte(strings.Repeat("a line of text\n", 400_000)))
	sources := []store.Source{walkSource(t, stored), walkSource(t, compressible), walkSource(t, compressible)}
	estimates, err := s.EstimateAddedBytes(t.Context(), sources, store.Thorough)
	fixture.RequireNoError(t, err)
	for position, source := range sources {
		const toleranceBytes = 500_000 // 5% of each tree
		if _, actual := commitSource(t, s, source); max(actual-estimates[position], estimates[position]-actual) > toleranceBytes {
			t.Errorf("source %d: estimated %d bytes, added %d", position, estimates[position], actual)
		}
	}
}
