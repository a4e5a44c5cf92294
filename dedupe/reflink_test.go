package dedupe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"
)

func measureExactly(t *testing.T, parts scan.Parts) *usage.Usage {
	t.Helper()
	measured, err := usage.Measure(t.Context(), parts, usage.Exact, progress.Discard)
	fixture.RequireNoError(t, err)
	return measured
}

func TestPlanIsEmptyWithoutReflinks(t *testing.T) {
	t.Parallel()
	if fixture.HasReflinks() {
		t.Skip("requires a filesystem without reflinks")
	}
	repoDir, _ := createInstalledRepository(t)
	plan := buildPlan(t, repoDir, Reflink)
	if plan.HasWork() || plan.PredictedBytes != 0 || len(plan.Volumes) != 1 || plan.Volumes[0].Sharing.SupportsReflinks() {
		t.Errorf("plan: %+v", plan)
	}
}

func TestReflinksCoverOtherPathsRepositoriesAndWorktreesInUse(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	fixture.RequireCapabilities(t, "linux")
	firstRepoDir := fixture.CreateRepository(t, "w")
	secondRepoDir := fixture.CreateRepository(t)
	fixture.RunShell(t, firstRepoDir, `write_large_file tracked same; commit_all; cd .claude/worktrees/w
		write_large_file draft same; write_large_file different SAME; for i in $(seq 600); do sed -n p draft >copy$i; done`)
	fixture.RunShell(t, secondRepoDir, `write_large_file notes/elsewhere same`)
	fixture.StartBackground(t, fixture.GetWorktreePath(firstRepoDir, "w"), `exec 7>>draft; wait_for_test_end`)
	inspectRepositories := func() []*scan.Snapshot {
		return []*scan.Snapshot{fixture.InspectRepository(t, firstRepoDir), fixture.InspectRepository(t, secondRepoDir)}
	}
	snapshots := inspectRepositories()
	plan, err := NewPlan(t.Context(), snapshots, Options{Mode: Reflink}, progress.Discard)
	fixture.RequireNoError(t, err)
	parts := scan.ListAllParts(snapshots)
	bytesBefore := measureExactly(t, parts).GetOnDiskBytes(parts...)
	var sumOverParts int64
	for _, part := range parts {
		sumOverParts += plan.GetPredictedBytesInPart(part)
	}
	if poolBytes := plan.GetPredictedBytesInPool(parts[0].Volume.PoolID); poolBytes != plan.PredictedBytes || sumOverParts != plan.PredictedBytes {
		t.Errorf("predicted %d bytes in total, %d in the pool and %d in the parts", plan.PredictedBytes, poolBytes, sumOverParts)
	}

	mustApplyPlan(t, plan)
	parts = scan.ListAllParts(inspectRepositories())
	after := measureExactly(t, parts)
	freedBytes := bytesBefore - after.GetOnDiskBytes(parts...)
	if duplicateBytes := after.GetDuplicateBytes(parts...); duplicateBytes != 0 || freedBytes != plan.PredictedBytes || freedBytes < 602*64000 {
		t.Errorf("predicted %d bytes, freed %d, still duplicated %d", plan.PredictedBytes, freedBytes, duplicateBytes)
	}
}

func TestLargeSparseFilesAndRunningExecutablesAreShared(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	fixture.RequireCapabilities(t, "linux")
	repoDir, worktreeDir := createInstalledRepository(t)
	fixture.RunShell(t, worktreeDir, repeatInMain(`cd node_modules; write_large_file large start; truncate -s 1100M large
		sed -n p lodash/lib/index.js >>large; cp --reflink=never /bin/sh sh`))
	fixture.StartBackground(t, worktreeDir, `exec node_modules/sh -c 'echo ready; read -r _'`)
	mustApplyPlan(t, buildPlan(t, repoDir, Reflink))
	if second := buildPlan(t, repoDir, Reflink); second.PredictedBytes != 0 {
		t.Errorf("%d bytes are still duplicated", second.PredictedBytes)
	}
	fixture.RunShell(t, worktreeDir, `tail -n 1 node_modules/large | grep lodash; test "$(du -k node_modules/large | cut -f 1)" -lt 1000`)
}

func TestConcurrentWritesAreNotLost(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	fixture.RequireCapabilities(t, "linux")
	repoDir, worktreeDir := createInstalledRepository(t)
	original := bytes.Repeat([]byte("same"), 5<<20) // more than chunkBytes
	for _, checkout := range []string{repoDir, worktreeDir} {
		fixture.RequireNoError(t, os.WriteFile(checkout+lodashIndexPath, original, 0o644))
	}
	plan := buildPlan(t, repoDir, Reflink)
	file, err := os.OpenFile(worktreeDir+lodashIndexPath, os.O_WRONLY, 0)
	fixture.RequireNoError(t, err)
	defer file.Close()
	var shouldStop atomic.Bool
	var writer conc.WaitGroup
	expected := bytes.Clone(original)
	writer.Go(func() {
		// Only the second chunk is written, so the first is shared concurrently.
		for i := 0; !shouldStop.Load(); i++ {
			offset := chunkBytes + i*4096%(len(original)-chunkBytes)
			binary.BigEndian.PutUint32(expected[offset:], uint32(i))
			if _, err := file.WriteAt(expected[offset:offset+4], int64(offset)); err != nil {
				t.Error(err)
			}
		}
	})
	mustApplyPlan(t, plan)
	shouldStop.Store(true)
	writer.Wait()
	worktreeContent, _ := os.ReadFile(worktreeDir + lodashIndexPath)
	mainContent, _ := os.ReadFile(repoDir + lodashIndexPath)
	if !bytes.Equal(worktreeContent, expected) || !bytes.Equal(mainContent, original) {
		t.Error("a write was lost, or changed the other copy")
	}
}

func TestSharedFileKeepsItsAttributes(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	for _, mode := range []Mode{Reflink, cloneOnly} {
		repoDir, worktreeDir := createInstalledRepository(t)
		path := worktreeDir + lodashIndexPath
		fixture.RequireNoError(t, unix.Setxattr(repoDir+lodashIndexPath, "user.source", []byte("s"), 0))
		fixture.RequireNoError(t, unix.Setxattr(path, "user.own", []byte("o"), 0))
		fixture.RequireNoError(t, os.Chmod(path, 0o400))
		if fileCount := mustApplyPlan(t, buildPlan(t, repoDir, mode)); fileCount < 2 {
			t.Fatalf("%s shared %d files, expected at least 2", mode, fileCount)
		}
		buffer := make([]byte, 1024)
		length, err := unix.Listxattr(path, buffer)
		fixture.RequireNoError(t, err)
		info, err := os.Stat(path)
		fixture.RequireNoError(t, err)
		if names := string(buffer[:length]); !strings.Contains(names, "user.own") || strings.Contains(names, "user.source") || info.Mode() != 0o400 {
			t.Errorf("%s left attributes %q and mode %v", mode, names, info.Mode())
		}
	}
}

func TestUnreadableFileDoesNotStopOtherFiles(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	fixture.RequireCapabilities(t, "permissions")
	repoDir, worktreeDir := createInstalledRepository(t)
	fixture.RequireNoError(t, os.Chmod(worktreeDir+lodashIndexPath, 0))
	result := applyPlan(t, buildPlan(t, repoDir, Reflink))
	expected := Skip{Cause: syscall.EACCES, Count: 1, ExamplePath: worktreeDir + lodashIndexPath}
	if result.FileCount == 0 || len(result.Skipped) != 1 || result.Skipped[0] != expected {
		t.Errorf("result: %+v", result)
	}
}

func TestReplacementDetectsWritesAndWorktreesInUse(t *testing.T) {
	for mode, stepName := range map[Mode]string{cloneOnly: "staged", Hardlink: "staged", Symlink: "intent"} {
		t.Run(string(mode), func(t *testing.T) {
			if mode == cloneOnly {
				fixture.RequireReflinks(t)
			}
			repoDir, worktreeDir := createInstalledRepository(t)
			plan := buildPlan(t, repoDir, mode)
			fixture.InterceptStep(t, stepName, sync.OnceFunc(func() {
				fixture.RunShell(t, worktreeDir, `for f in node_modules/*/lib/index.js; do echo late >>"$f"; done`)
			}))
			result := applyPlan(t, plan)
			writeCount := fixture.RunShell(t, worktreeDir, `cat node_modules/*/lib/index.js | grep -c late || true`)
			isReported := len(result.Skipped) > 0 && (mode == cloneOnly || errors.Is(result.Skipped[0].Cause, disk.ErrChanged))
			if !isReported || writeCount != "2" {
				t.Errorf("%s of 2 late writes remain; result: %+v", writeCount, result)
			}

			repoDir, worktreeDir = createInstalledRepository(t)
			fixture.StartBackground(t, worktreeDir, `wait_for_test_end`)
			plan = buildPlan(t, repoDir, mode)
			const listInodesScript = `ls -iR node_modules`
			inodesBefore := fixture.RunShell(t, worktreeDir, listInodesScript)
			// Only a clone can take its data from a worktree in use.
			hasShared := mustApplyPlan(t, plan) > 0
			isUnchanged := fixture.RunShell(t, worktreeDir, listInodesScript) == inodesBefore
			if hasShared != (mode == cloneOnly) || !isUnchanged || !hasOnlyRefusal(plan, RefusalError{Kind: WorktreeInUse}) {
				t.Errorf("refusals for a worktree in use: %+v", plan.Refusals)
			}
		})
	}
}

func TestUnshareableFilesAreNotPredictedAgain(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	fixture.RequireCapabilities(t, "linux")
	repoDir, _ := createInstalledRepository(t)
	// The identical files exhaust the read budget, and the similar files differ at an offset that the partial hash does not read.
	fixture.RunShell(t, repoDir, `for dir in . .claude/worktrees/w; do
			yes | head -c 40000000 >$dir/node_modules/identical
			write_large_file $dir/node_modules/similar near
			fallocate -l 1M $dir/node_modules/preallocated
		done
		sed 600s/line/LINE/ node_modules/similar >../edited; cat ../edited >node_modules/similar`)
	mustApplyPlan(t, buildPlan(t, repoDir, Reflink))
	if second := buildPlan(t, repoDir, Reflink); second.PredictedBytes != 0 || second.HasWork() {
		t.Errorf("a second plan predicts %d bytes", second.PredictedBytes)
	}
}

func TestShareFilesWithEitherCapability(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	for _, isCloneOnly := range []bool{false, true} {
		repoDir := fixture.CreateRepository(t)
		fixture.RunShell(t, repoDir, `write_large_file same a; write_large_file edited b; commit_all; add_worktrees w; write_large_file edited B`)
		snapshot := fixture.InspectRepository(t, repoDir)
		sharing, err := ResolveSharing(snapshot.ListParts())
		fixture.RequireNoError(t, err)
		if isCloneOnly {
			sharing = disk.SharingClone
		}
		w := snapshot.Worktrees[1]
		var pairs []FilePair
		for file := range w.Tree.AllFiles() {
			if source, found := snapshot.Worktrees[0].Tree.FileAtPath(file.Rel(w.Tree)); found {
				pairs = append(pairs, FilePair{Source: source, Destination: file})
			}
		}
		fixture.RequireNoError(t, ShareFiles(t.Context(), fixture.AcquireLock(t, snapshot.Repo), w, sharing, pairs))

		snapshot = fixture.InspectRepository(t, repoDir)
		w = snapshot.Worktrees[1]
		duplicateBytes := measureExactly(t, snapshot.ListParts()).GetDuplicateBytes(w.ListParts()...)
		if duplicateBytes > 0 || len(w.ChangedPaths) > 0 {
			t.Errorf("%d bytes are still duplicated, and %v changed", duplicateBytes, w.ChangedPaths)
		}
	}
}

func TestCheckoutInUseIsCloneSource(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	repoDir, worktreeDir := createInstalledRepository(t)
	expectedBytes := buildPlan(t, repoDir, cloneOnly).PredictedBytes
	fixture.StartBackground(t, repoDir, `wait_for_test_end`)
	plan := buildPlan(t, repoDir, cloneOnly)
	if plan.PredictedBytes != expectedBytes || mustApplyPlan(t, plan) == 0 {
		t.Errorf("predicted %d bytes, expected that %d are shared with %s", plan.PredictedBytes, expectedBytes, worktreeDir)
	}
	if second := buildPlan(t, repoDir, cloneOnly); second.HasWork() {
		t.Errorf("a second plan predicts %d bytes", second.PredictedBytes)
	}
}
