package pack_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

// installScript installs a tree that is worth packing, with lodash as a direct dependency.
const installScript = `install_dependencies; seq 100000 >node_modules/lodash/large.js
	write_file package.json '{"dependencies": {"lodash": "1"}}'
`

func createWorktree(t *testing.T, script string) string {
	t.Helper()
	path := fixture.GetWorktreePath(fixture.CreateRepository(t, "w"), "w")
	fixture.RunShell(t, path, installScript+script)
	return path
}

func inspectWorktree(t *testing.T, path string) *scan.WorktreeSnapshot {
	t.Helper()
	snapshot := fixture.InspectRepository(t, path)
	return snapshot.Get(snapshot.Repo.FindWorktreeContaining(path))
}

// planPack plans to pack the worktrees at paths, which belong to one repository.
func planPack(t *testing.T, paths ...string) *pack.Plan {
	t.Helper()
	snapshot := fixture.InspectRepository(t, paths[0])
	options := pack.Options{Caller: inuse.Explicit}
	for _, path := range paths {
		options.Worktrees = append(options.Worktrees, snapshot.Get(snapshot.Repo.FindWorktreeContaining(path)))
	}
	plan, err := pack.NewPlan(t.Context(), []*scan.Snapshot{snapshot}, options, progress.Discard)
	fixture.RequireNoError(t, err)
	return plan
}

func applyPlan(t *testing.T, plan *pack.Plan) pack.Result {
	t.Helper()
	if !plan.HasWork() {
		t.Fatalf("the plan has no step; its refusals are %v", plan.Refusals)
	}
	locks := fixture.AcquireLocks(t, plan.Steps[0].Worktree.Repo)
	defer locks.Release()
	return plan.Apply(t.Context(), locks, progress.Discard)
}

func packWorktree(t *testing.T, path string) {
	t.Helper()
	fixture.RequireNoError(t, applyPlan(t, planPack(t, path)).Outcomes[0].Err)
	if disk.Exists(path + "/node_modules/lodash/large.js") {
		t.Fatal("node_modules is not packed")
	}
}

func unpackWorktree(t *testing.T, path string) *pack.UnpackResult {
	t.Helper()
	result, err := pack.Unpack(t.Context(), fixture.OpenRepository(t, path).FindWorktreeContaining(path), pack.UnpackOptions{}, progress.Discard)
	fixture.RequireNoError(t, err)
	return result
}

func assertEqual[T any](t *testing.T, description string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", description, diff)
	}
}

func assertRefusal[E error](t *testing.T, plan *pack.Plan) E {
	t.Helper()
	if plan.HasWork() || len(plan.Refusals) == 0 {
		t.Fatalf("got %d steps and the refusals %v, expected only refusals", len(plan.Steps), plan.Refusals)
	}
	reason, isMatch := errors.AsType[E](plan.Refusals[0].Reason)
	if !isMatch {
		t.Fatalf("the reason is %v, expected a %T", plan.Refusals[0].Reason, reason)
	}
	return reason
}

func TestRoundTripIsExact(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, `write_file Cargo.toml; write_file plan.md; cd node_modules
		mkdir empty; : >zero; mkfifo fifo; ln -s ../packages/ui ui; ln -s absent dangling
		write_file "it's \"quoted\"
name"; write_file lodash/private; chmod 400 lodash/private; chmod 751 lodash/large.js; chmod 555 left-pad/lib
		cd ..; write_large_file target/debug/deps/app-1 app; ln target/debug/deps/app-1 target/debug/app
		echo data | dd of=target/sparse bs=1048576 seek=32 2>/dev/null; chmod 555 target`)
	const attributeName = "user.origin"
	attributePaths := []string{path + "/node_modules/lodash", path + "/node_modules/lodash/large.js"}
	for _, attributePath := range attributePaths {
		fixture.RequireNoError(t, unix.Setxattr(attributePath, attributeName, []byte("a\x00b"), 0))
	}
	// The last activity is then inside an artifact.
	fixture.RequireNoError(t, fixture.ShiftMtimes(path, 40*24*time.Hour))
	fixture.RequireNoError(t, disk.SetMtime(path+"/node_modules/zero", time.Now().Add(-time.Hour).UnixNano()))
	expectedTree := fixture.SnapshotTree(t, path, nil)
	expectedStatus := fixture.RunShell(t, path, "git status --porcelain")
	before := inspectWorktree(t, path)

	packWorktree(t, path)
	packed := inspectWorktree(t, path)
	assertEqual(t, "last activity after pack", before.LastActive, packed.LastActive)
	assertEqual(t, "git status after pack", expectedStatus, fixture.RunShell(t, path, "git status --porcelain"))
	assertEqual(t, "target exists after pack", false, disk.Exists(path+"/target"))
	assertEqual(t, "a second pack has work", false, planPack(t, path).HasWork())

	fixture.RequireNoError(t, unpackWorktree(t, path).Err())
	unpacked := inspectWorktree(t, path)
	assertEqual(t, "last activity after unpack", before.LastActive, unpacked.LastActive)
	assertEqual(t, "tree", expectedTree, fixture.SnapshotTree(t, path, nil))
	first, _ := unpacked.Tree.FileAtPath("target/debug/app")
	second, _ := unpacked.Tree.FileAtPath("target/debug/deps/app-1")
	assertEqual(t, "inode of the hard link", first.Ino, second.Ino)
	sparse, _ := unpacked.Tree.FileAtPath("target/sparse")
	assertEqual(t, "the hole is unallocated", true, sparse.GetAllocatedBytes() < 1<<20)
	for _, attributePath := range attributePaths {
		value := make([]byte, 3)
		_, err := unix.Getxattr(attributePath, attributeName, value)
		fixture.RequireNoError(t, err)
		assertEqual(t, "attribute of "+attributePath, "a\x00b", string(value))
	}
	assertEqual(t, "artifacts of a second unpack", 0, len(unpackWorktree(t, path).Artifacts))
}

func TestStubKeepsSelfIgnoringDirectoryIgnored(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, `: >.gitignore; write_file node_modules/.gitignore '*'`)
	expectedStatus := fixture.RunShell(t, path, "git status --porcelain")
	packWorktree(t, path)
	assertEqual(t, "git status", expectedStatus, fixture.RunShell(t, path, "git status --porcelain"))
}

func TestChangeDuringPackKeepsTree(t *testing.T) {
	changes := map[string]string{
		"same size and mtime": `cp -p node_modules/lodash/large.js ../reference
			printf X | dd of=node_modules/lodash/large.js conv=notrunc 2>/dev/null; touch -r ../reference node_modules/lodash/large.js`,
		"new file":     `write_file node_modules/lodash/patch.js`,
		"tracked file": `git add -f node_modules/lodash/package.json`,
		"git lock":     `git worktree lock .`,
	}
	for name, script := range changes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := createWorktree(t, "")
			plan := planPack(t, path)
			fixture.RunShell(t, path, script)
			expected := fixture.SnapshotTree(t, path+"/node_modules", nil)
			outcome := applyPlan(t, plan).Outcomes[0]
			if outcome.IsPacked || !errors.Is(outcome.Err, disk.ErrChanged) {
				t.Errorf("IsPacked is %v and Err is %v, expected disk.ErrChanged", outcome.IsPacked, outcome.Err)
			}
			assertEqual(t, "tree", expected, fixture.SnapshotTree(t, path+"/node_modules", nil))
			assertEqual(t, "packed artifacts", 0, len(unpackWorktree(t, path).Artifacts))
		})
	}
}

func TestPlanRefusesWorktreeInUse(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, "")
	pid := fixture.StartBackground(t, path, "wait_for_test_end")
	assertEqual(t, "pid", pid, assertRefusal[*inuse.ProcessError](t, planPack(t, path)).Use.PID)
}

func TestPlanRefusesLinkTargetAndPinnedWorktree(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, `touch .worktree-keep`)
	assertEqual(t, "keep file", path+"/.worktree-keep", assertRefusal[*pack.KeepFileError](t, planPack(t, path)).Path)
	fixture.RunShell(t, path, `rm .worktree-keep; git worktree lock --reason mine .`)
	assertEqual(t, "lock reason", "mine", assertRefusal[*pack.GitLockError](t, planPack(t, path)).Reason)
	fixture.RunShell(t, path, `git worktree unlock .; run_in_main ln -s "$PWD/node_modules" node_modules`)
	assertEqual(t, "link target", path+"/node_modules", assertRefusal[*pack.ReferencedError](t, planPack(t, path)).References[0].TargetPath)
}

func TestPlanRefusesSocket(t *testing.T) {
	t.Parallel()
	path := createWorktree(t, "")
	// A socket's address is limited to about 100 bytes, so it is created at a shorter path.
	address := filepath.Join(fixture.CreateTempDir(t), "s")
	listener, err := net.Listen("unix", address)
	fixture.RequireNoError(t, err)
	defer listener.Close()
	fixture.RequireNoError(t, os.Rename(address, path+"/node_modules/daemon.sock"))
	assertEqual(t, "path", path+"/node_modules/daemon.sock", assertRefusal[*pack.SpecialFileError](t, planPack(t, path)).Path)
}

func TestPlanSkipsTreeWithoutGain(t *testing.T) {
	t.Parallel()
	const linkScript = `mkdir ../../../../links; find node_modules -type f | while read -r file; do ln "$file" "../../../../links/$(echo "$file" | tr / _)"; done`
	scripts := map[pack.NoGainCause]string{
		pack.SharedBlocks:         linkScript,
		pack.LinkedToManagerStore: `write_file node_modules/.modules.yaml; ` + linkScript,
		// On btrfs these small files are inline, which is not sharing.
		pack.NoSmallerWhenPacked: `rm -r node_modules/*; write_file node_modules/lodash/package.json`,
	}
	for cause, script := range scripts {
		assertEqual(t, "cause", cause, assertRefusal[*pack.NoGainError](t, planPack(t, createWorktree(t, script))).Cause)
	}
}

func TestPlanPacksEqualIncompressibleTreesTogether(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, mainPath, `head -c 2000000 /dev/urandom >../random
		for name in a b; do mkdir .claude/worktrees/$name/node_modules; dd if=../random of=.claude/worktrees/$name/node_modules/data 2>/dev/null; done`)
	first := fixture.GetWorktreePath(mainPath, "a")
	assertEqual(t, "cause for one copy", pack.NoSmallerWhenPacked, assertRefusal[*pack.NoGainError](t, planPack(t, first)).Cause)
	plan := planPack(t, first, fixture.GetWorktreePath(mainPath, "b"))
	if len(plan.Steps) != 2 || plan.PredictedBytes < 1_900_000 || plan.PredictedBytes > 2_100_000 {
		t.Errorf("got %d steps that free %d bytes, expected 2 that free one copy", len(plan.Steps), plan.PredictedBytes)
	}
}

func countRecords(t *testing.T, path string) int {
	t.Helper()
	records, errs := record.List(fixture.OpenRepository(t, path).Git.GitDir)
	fixture.RequireNoError(t, errors.Join(errs...))
	return len(records)
}
