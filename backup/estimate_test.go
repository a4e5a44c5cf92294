package backup

import (
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

func TestLimitCountsWhatFilesAddToTheStore(t *testing.T) {
	const (
		limitBytes    = 64 << 10
		includeScript = `head -c 1000000 /dev/urandom >data; main=$(run_in_main pwd); cp data "$main"; echo data >"$main/.worktreeinclude"`
	)
	for name, test := range map[string]struct {
		script       string
		exceedsLimit bool
	}{
		"incompressible":       {script: `head -c 1000000 /dev/urandom >data`, exceedsLimit: true},
		"compressible":         {script: `head -c 1000000 /dev/zero >data`},
		"artifact":             {script: `mkdir dist; head -c 1000000 /dev/urandom >dist/data`},
		"metadata":             {script: `mkdir notes; cd notes; seq 10000 | xargs touch`, exceedsLimit: true},
		"included copy":        {script: includeScript},
		"edited included copy": {script: includeScript + `; printf edited | dd of=data bs=1 seek=5000 conv=notrunc 2>&1; touch -t 202001010000 data`, exceedsLimit: true},
		"copy without a rule":  {script: includeScript + `; echo other >"$main/.worktreeinclude"`, exceedsLimit: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plan := newTestPlan(t, createWorktree(t, test.script), Options{IsWholeWorktree: true})
			limitedBytes, err := plan.MeasureLimitedBytes(t.Context(), limitBytes)
			fixture.RequireNoError(t, err)
			assertEqual(t, "exceeds the limit", test.exceedsLimit, limitedBytes > limitBytes)
		})
	}
}

func TestEstimateMatchesStoreGrowth(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, mainPath+"/.claude/worktrees", `mkdir a/node_modules; head -c 3000000 /dev/urandom >a/node_modules/shared
		cp -R a/node_modules b; for name in a b; do head -c 2000000 /dev/urandom >$name/node_modules/own; done`)
	var plans []*Plan
	for _, name := range []string{"a", "b"} {
		plans = append(plans, newTestPlan(t, fixture.GetWorktreePath(mainPath, name), Options{}))
	}
	estimates, err := EstimateStoredBytes(t.Context(), plans, store.Thorough)
	fixture.RequireNoError(t, err)
	blobs := record.OpenStore(mainPath + "/.git")
	for i, plan := range plans {
		previousBytes := blobs.GetAllocatedBytes()
		fixture.RequireNoError(t, discardArtifacts(t, plan, nil).Err)
		actualBytes := blobs.GetAllocatedBytes() - previousBytes
		if estimatedBytes := estimates[i].TotalBytes; estimatedBytes < actualBytes*95/100 || estimatedBytes > actualBytes*105/100 {
			t.Errorf("plan %d: estimated %d bytes, stored %d", i, estimatedBytes, actualBytes)
		}
	}
}

func TestGainIsSplitAcrossFilesystems(t *testing.T) {
	t.Parallel()
	plan := newTestPlan(t, createWorktree(t, "true"), Options{})
	volume := plan.Worktree.Rest.Volume
	estimate := Estimate{TotalBytes: 30}
	assertEqual(t, "one filesystem", Gain{WorktreeBytes: 70}, estimate.GetNetGain(plan, 100, volume))
	assertEqual(t, "two filesystems", Gain{WorktreeBytes: 100, StoreBytes: -30}, estimate.GetNetGain(plan, 100, &scan.Volume{PoolID: volume.PoolID + 1}))
}

func TestRepeatedPnpmInstallSharesItsEstimatedManifests(t *testing.T) {
	t.Parallel()
	sampler := storeSampler{pnpmSignatures: map[treeSignature]bool{}}
	estimateEntryBytes := func(fileSize int64) int64 {
		files := fileSet{}
		for range minRepeatedFileCount {
			files[disk.File{Entry: &disk.Entry{Size: fileSize}}] = true
		}
		return sampler.estimatePnpmEntryBytes(ArtifactPlan{Artifact: &scan.Artifact{}, pnpmFiles: files}) / minRepeatedFileCount
	}
	assertEqual(t, "first install", maxEntryBytes, estimateEntryBytes(1))
	assertEqual(t, "equal install", repeatedEntryBytes, estimateEntryBytes(1))
	assertEqual(t, "different install", maxEntryBytes, estimateEntryBytes(2))
}
