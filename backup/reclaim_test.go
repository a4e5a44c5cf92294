package backup

import (
	"errors"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
)

// These tests exhaust the filesystem's free space, so none is parallel.

const (
	// installScript writes 8 MiB of incompressible packages.
	installScript = `install_dependencies
		for i in $(seq 16); do write_file node_modules/p$i/package.json; head -c 524288 /dev/urandom >node_modules/p$i/data; done
	`
	// duplicateScript gives the main checkout unshared copies. The marker and one package then differ.
	duplicateScript = `tar cf - node_modules | run_in_main tar xf -
		echo ' ' >>node_modules/.package-lock.json; echo edit >>node_modules/p1/data`
)

// fillFilesystem returns the state of the worktree.
func fillFilesystem(t *testing.T, worktreePath string) map[string]fixture.FileState {
	t.Helper()
	fixture.RunShell(t, fixture.CreateTempDir(t), `i=0; for round in 1 2; do
			for bytes in 256M 16M 1M 64K 4K; do while fallocate -l $bytes $((i += 1)) 2>/dev/null; do :; done; done
			while printf '%2000s' >$((i += 1)); do :; done 2>/dev/null; sync -f .
		done`)
	return fixture.SnapshotTree(t, worktreePath, fixture.MatchNames())
}

func requireFillableFilesystem(t *testing.T) {
	t.Helper()
	fixture.RequirePrivateFilesystem(t)
	fixture.RequireCapabilities(t, "permissions", "fallocate")
}

func TestFullDiskUsesKnownOutput(t *testing.T) {
	requireFillableFilesystem(t)
	worktreePath := createWorktree(t, installScript+`touch Cargo.toml; mkdir -p target/debug/deps
		for i in 1 2 3 4 5 6; do head -c 5000000 /dev/urandom >target/debug/deps/$i.o; done`)
	expected := fixture.SnapshotTree(t, worktreePath+"/node_modules", fixture.MatchNames())
	plan := newTestPlan(t, worktreePath, Options{})
	t.Run("discard", func(t *testing.T) {
		fillFilesystem(t, worktreePath)
		fixture.RequireNoError(t, discardArtifacts(t, plan, nil).Err)
	})
	_, extracted := extractArtifacts(t, plan)
	assertEqual(t, "stored tree", expected, fixture.SnapshotTree(t, extracted+"/node_modules", fixture.MatchNames()))
}

func TestFullDiskStoresFromAnotherCheckout(t *testing.T) {
	requireFillableFilesystem(t)
	// The compressible package leaves space for the filesystem's metadata.
	worktreePath := createWorktree(t, installScript+`seq 4000000 >node_modules/lodash/data; `+duplicateScript)
	expected := fixture.SnapshotTree(t, worktreePath+"/node_modules", fixture.MatchNames())
	plan := newTestPlan(t, worktreePath, Options{Mode: StoreAll})
	t.Run("discard", func(t *testing.T) {
		fillFilesystem(t, worktreePath)
		fixture.RequireNoError(t, discardArtifacts(t, plan, nil).Err)
	})
	_, extracted := extractArtifacts(t, plan)
	assertEqual(t, "stored tree", expected, fixture.SnapshotTree(t, extracted+"/node_modules", fixture.MatchNames()))
}

func TestFullDiskRollsBackAfterFailure(t *testing.T) {
	requireFillableFilesystem(t)
	worktreePath := createWorktree(t, installScript+`seq 4000000 >node_modules/lodash/data; `+duplicateScript)
	plan := newTestPlan(t, worktreePath, Options{})
	// Writing a file again can take a few more blocks than deleting it freed.
	spareDir := fixture.CreateTempDir(t)
	fixture.RunShell(t, spareDir, `fallocate -l 256K spare`)
	expected := fillFilesystem(t, worktreePath)
	fixture.RunShell(t, spareDir, `rm spare`)
	errInUse := errors.New("in use")
	result := discardArtifacts(t, plan, func(quarantinedPaths []string) error {
		if quarantinedPaths == nil {
			return nil
		}
		// This is what a kill would leave.
		for _, name := range []string{".package-lock.json", "lodash/package.json", "lodash/data"} {
			if disk.Exists(quarantinedPaths[0] + "/" + name) {
				t.Errorf("%s exists in the partial tree", name)
			}
		}
		return errInUse
	})
	if _, isPartial := errors.AsType[*PartialDeletionError](result.Err); isPartial || !errors.Is(result.Err, errInUse) {
		t.Errorf("error is %v, expected only %v", result.Err, errInUse)
	}
	assertEqual(t, "worktree", expected, fixture.SnapshotTree(t, worktreePath, fixture.MatchNames()))
}

func TestFullDiskChangesNothingWithoutReproducibleFiles(t *testing.T) {
	requireFillableFilesystem(t)
	worktreePath := createWorktree(t, installScript+`write_large_file .next/cache/webpack/0.pack small`)
	plan := newTestPlan(t, worktreePath, Options{})
	expected := fillFilesystem(t, worktreePath)
	result := discardArtifacts(t, plan, nil)
	if refusal, ok := errors.AsType[*OutOfSpaceError](result.Err); !ok || !refusal.CanDiscardArtifacts {
		t.Errorf("error is %v, expected an OutOfSpaceError that allows DiscardArtifacts", result.Err)
	}
	assertEqual(t, "worktree", expected, fixture.SnapshotTree(t, worktreePath, fixture.MatchNames()))
	fixture.RequireNoError(t, discardArtifacts(t, newTestPlan(t, worktreePath, Options{Mode: DiscardArtifacts}), nil).Err)
	assertEqual(t, "node_modules exists", false, disk.Exists(worktreePath+"/node_modules"))
}
