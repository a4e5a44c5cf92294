package dedupe

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan/usage"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// testFileBytes exceeds both the largest inline file and the ranges that the partial hash reads.
const testFileBytes = 70001

// recordingSharer is a shareFunc that compares real files and records which would share
// blocks, so that the matcher runs on a filesystem without reflinks.
type recordingSharer struct {
	// errorsByName are returned for the destinations with those base names.
	errorsByName map[string]error

	mutex sync.Mutex
	// blocksByPath maps each shared file to the path of the file whose blocks it would use.
	blocksByPath     map[string]string
	requestCount     int
	maxFilesPerCall  int
	hasSplitRequests bool
}

func (s *recordingSharer) getBlocks(path string) string {
	if blocks, isShared := s.blocksByPath[path]; isShared {
		return blocks
	}
	return path
}

func (s *recordingSharer) shareRequests(requests []*shareRequest) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sources := map[*openFile]bool{}
	for i, request := range requests {
		if sources[request.source] && requests[i-1].source != request.source {
			s.hasSplitRequests = true
		}
		sources[request.source] = true
		request.err = s.errorsByName[request.destination.Name()]
		if request.err == nil {
			request.err = disk.Compare(request.source.handle, request.destination.handle, request.source.Size)
		}
		if request.err == nil {
			s.blocksByPath[request.destination.Path()] = s.getBlocks(request.source.Path())
		}
	}
	s.requestCount += len(requests)
	s.maxFilesPerCall = max(s.maxFilesPerCall, len(sources)+len(requests))
}

// runMatcher shares the files of sameSizeGroups through a new recordingSharer.
func runMatcher(ctx context.Context, sameSizeGroups [][]usage.Inode, maxOpenFiles int, errorsByName map[string]error) (*recordingSharer, Result) {
	sharer := &recordingSharer{errorsByName: errorsByName, blocksByPath: map[string]string{}}
	m := newMatcher(sharer.shareRequests, newRecorder(progress.Discard))
	m.maxOpenFiles = maxOpenFiles
	m.shareIdentical(ctx, sameSizeGroups)
	return sharer, m.recorder.getResult()
}

// writeTrees writes contents, whose paths have the form TREE/NAME, below root.
// It walks each TREE as a separate worktree, and groups the files by size.
func writeTrees(t fixture.T, root string, contents map[string][]byte) [][]usage.Inode {
	t.Helper()
	treeDirs := map[string]bool{}
	for relativePath, content := range contents {
		path := filepath.Join(root, relativePath)
		fixture.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		fixture.RequireNoError(t, os.WriteFile(path, content, 0o644))
		treeDirs[filepath.Dir(path)] = true
	}
	var inodes []usage.Inode
	for _, dir := range slices.Sorted(maps.Keys(treeDirs)) {
		tree, err := disk.WalkTree(context.Background(), dir)
		fixture.RequireNoError(t, err)
		for file := range tree.AllFiles() {
			inodes = append(inodes, usage.Inode{File: file})
		}
	}
	return groupBy(inodes, func(inode usage.Inode) int64 { return inode.Size })
}

// newContent returns fillByte repeated. Variants other than zero differ at an offset that the partial hash does not read.
func newContent(fillByte, variant byte, size int) []byte {
	content := bytes.Repeat([]byte{fillByte}, size)
	content[size/4] += variant
	return content
}

func TestMatcherSharesExactlyTheIdenticalFiles(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		contents := map[string][]byte{}
		for fileIndex := range 8 {
			size := testFileBytes + rapid.IntRange(0, 1).Draw(rt, "extraBytes")
			for treeIndex := range 5 {
				fillByte := rapid.ByteRange('a', 'b').Draw(rt, "fillByte")
				variant := rapid.ByteRange(0, 2).Draw(rt, "variant")
				contents[fmt.Sprintf("tree%d/file%d", treeIndex, fileIndex)] = newContent(fillByte, variant, size)
			}
		}
		root := t.TempDir()
		maxOpenFiles := rapid.SampledFrom([]int{2, 3, 7, maxBatchFiles}).Draw(rt, "maxOpenFiles")
		sharer, result := runMatcher(t.Context(), writeTrees(rt, root, contents), maxOpenFiles, nil)
		if len(result.Skipped) > 0 || sharer.hasSplitRequests || sharer.maxFilesPerCall > maxOpenFiles {
			rt.Fatalf("skipped %v; hasSplitRequests %v; %d files in one call", result.Skipped, sharer.hasSplitRequests, sharer.maxFilesPerCall)
		}
		for path, content := range contents {
			for otherPath, otherContent := range contents {
				isShared := sharer.getBlocks(filepath.Join(root, path)) == sharer.getBlocks(filepath.Join(root, otherPath))
				if isIdentical := bytes.Equal(content, otherContent); isShared != isIdentical {
					rt.Fatalf("%s and %s: isShared is %v, isIdentical is %v", path, otherPath, isShared, isIdentical)
				}
			}
		}
	})
}

func TestLargeGroupIsSharedInRoundsFromOneSource(t *testing.T) {
	t.Parallel()
	const fileCount = 10
	const maxOpenFiles = 4
	contents := map[string][]byte{}
	for i := range fileCount {
		contents[fmt.Sprintf("tree%d/file", i)] = newContent('a', 0, testFileBytes)
	}
	sharer, result := runMatcher(t.Context(), writeTrees(t, t.TempDir(), contents), maxOpenFiles, nil)
	sources := slices.Compact(slices.Sorted(maps.Values(sharer.blocksByPath)))
	if result.FileCount != fileCount-1 || sharer.requestCount != fileCount-1 || sharer.maxFilesPerCall != maxOpenFiles || len(sources) != 1 {
		t.Errorf("shared %d files from %v in %d requests, %d files per call", result.FileCount, sources, sharer.requestCount, sharer.maxFilesPerCall)
	}
}

func TestMatcherReportsOnlyRealFailures(t *testing.T) {
	t.Parallel()
	contents := map[string][]byte{}
	for i, name := range []string{"shared", "ineligible", "failing", "deleted"} {
		for _, tree := range []string{"a", "b", "c"} {
			contents[tree+"/"+name] = newContent('a', 0, testFileBytes+i)
		}
	}
	root := t.TempDir()
	groups := writeTrees(t, root, contents)
	fixture.RequireNoError(t, os.Remove(root+"/a/deleted"))
	errorsByName := map[string]error{"ineligible": errIneligible, "failing": fmt.Errorf("dedupe: %w", syscall.EIO)}
	_, result := runMatcher(t.Context(), groups, maxBatchFiles, errorsByName)
	expected := Result{FileCount: 3, Skipped: []Skip{{Cause: syscall.EIO, Count: 2, ExamplePath: root + "/b/failing"}}}
	if diff := cmp.Diff(expected, result); diff != "" {
		t.Error(diff)
	}
}

func TestCanceledMatcherSendsNoRequest(t *testing.T) {
	t.Parallel()
	content := newContent('a', 0, testFileBytes)
	groups := writeTrees(t, t.TempDir(), map[string][]byte{"a/file": content, "b/file": content})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if sharer, result := runMatcher(ctx, groups, maxBatchFiles, nil); sharer.requestCount != 0 || len(result.Skipped) != 0 {
		t.Errorf("sent %d requests; result: %+v", sharer.requestCount, result)
	}
}

func TestBatchesAreOrderedByInodeAndBounded(t *testing.T) {
	t.Parallel()
	newGroup := func(inodeNumber uint64, fileCount int, size int64) *candidateGroup {
		inode := usage.Inode{Entry: &disk.Entry{Ino: inodeNumber, Size: size}}
		return &candidateGroup{inodes: slices.Repeat([]usage.Inode{inode}, fileCount)}
	}
	const maxFiles = 5
	groups := []*candidateGroup{
		newGroup(7, 2, 1),
		newGroup(6, 2, maxBatchBytes/2),
		newGroup(5, 2, 1),
		newGroup(4, maxFiles+1, 1),
		newGroup(3, 1, 1),
		newGroup(2, 3, 1),
		newGroup(1, 2, 1),
	}
	var actual [][]uint64
	for _, batch := range splitIntoBatches(groups, maxFiles) {
		var inodeNumbers []uint64
		for _, group := range batch.groups {
			inodeNumbers = append(inodeNumbers, group.inodes[0].Ino)
		}
		actual = append(actual, inodeNumbers)
	}
	if diff := cmp.Diff([][]uint64{{1, 2}, {4}, {5}, {6}, {7}}, actual); diff != "" {
		t.Error(diff)
	}
}
