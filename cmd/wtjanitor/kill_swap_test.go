package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/view"

	"github.com/google/go-cmp/cmp"
)

func TestRandomKillDuringCloneSwapLeavesTreesIntact(t *testing.T) {
	t.Parallel()
	const fileCount = 600
	mainPath := fixture.CreateRepository(t, "w")
	if disk.ProbeSharing(mainPath+"/README.md") != disk.SharingClone {
		t.Skip("requires a filesystem that shares by clone and swap; see scripts/simulate-macos")
	}
	modulesPath := fixture.GetWorktreePath(mainPath, "w") + "/node_modules"
	fixture.RunShell(t, mainPath, fmt.Sprintf(`for dir in . .claude/worktrees/w; do (cd $dir; install_dependencies
		for i in $(seq %d); do printf "%%5000s" $i >node_modules/lodash/$i; done); done`, fileCount))
	// The main checkout is in use, so only the files of the worktree are replaced.
	fixture.StartBackground(t, mainPath, `wait_for_test_end`)
	before := fixture.DropMtimes(fixture.SnapshotTree(t, modulesPath, nil))
	createdBefore := time.Now().UnixNano()
	countSwappedFiles := func() (swappedCount int) {
		for i := 1; i <= fileCount; i++ {
			info, err := disk.Lstat(fmt.Sprint(modulesPath, "/lodash/", i))
			fixture.RequireNoError(t, err)
			if info.Ctime > createdBefore {
				swappedCount++
			}
		}
		return swappedCount
	}

	random := rand.New(rand.NewPCG(2, 2))
	interruptedCount := 0
	for swappedCount := 0; swappedCount < fileCount; {
		command := exec.Command("wtjanitor", "dedupe", "--yes")
		command.Dir = mainPath
		fixture.RequireNoError(t, command.Start())
		exited := make(chan error, 1)
		go func() { exited <- command.Wait() }()
		killThreshold := swappedCount + 1 + random.IntN(fileCount/10)
		for len(exited) == 0 && countSwappedFiles() < killThreshold {
			time.Sleep(100 * time.Microsecond)
		}
		_ = command.Process.Kill() // it may have ended by itself
		exitErr := <-exited
		previousCount := swappedCount
		swappedCount = countSwappedFiles()
		if swappedCount == previousCount {
			t.Fatalf("dedupe made no progress after %d files: %v", swappedCount, exitErr)
		}
		if swappedCount < fileCount {
			interruptedCount++
		}
		if diff := cmp.Diff(before, fixture.DropMtimes(fixture.SnapshotTree(t, modulesPath, nil))); diff != "" {
			t.Fatalf("after a kill with %d files swapped:\n%s", swappedCount, diff)
		}
	}
	t.Logf("%d kills interrupted the swap", interruptedCount)
	runJSON[view.Outcome](t, mainPath, "sweep", "--yes")
	if remaining := fixture.RunShell(t, mainPath, listLeftoversScript+`; git status --porcelain`); remaining != "" {
		t.Errorf("leftover files: %s", remaining)
	}
}
