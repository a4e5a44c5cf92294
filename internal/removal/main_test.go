package removal_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"

	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

// groupedJobCount is enough jobs for a batch to share its syncs and its git call.
const groupedJobCount = 4

// testRepository has the worktrees w0, w1 and so on beside its main checkout. Each
// has the ignored files .env and deps/lib/index.js, which contain its name.
type testRepository struct {
	t    *testing.T
	root string
}

func createRepository(t *testing.T, worktreeCount int) testRepository {
	t.Helper()
	repo := testRepository{t: t, root: fixture.CreateTempDir(t)}
	repo.runShell(`git init -q main; cd main; printf '.env\ndeps\n' >.gitignore; git add .; git commit -qm first
		git rev-parse HEAD >../head; i=0
		while [ $i -lt ` + strconv.Itoa(worktreeCount) + ` ]; do
			git worktree add -q --detach ../w$i; mkdir -p ../w$i/deps/lib
			echo w$i >../w$i/.env; echo w$i >../w$i/deps/lib/index.js; i=$((i + 1))
		done`)
	return repo
}

func (r testRepository) runShell(script string) string {
	r.t.Helper()
	return fixture.RunShell(r.t, r.root, script)
}

func (r testRepository) getGitDir() string { return r.root + "/main/.git" }

func (r testRepository) getPath(name string) string { return filepath.Join(r.root, name) }

func (r testRepository) readHead() string {
	head, err := os.ReadFile(r.getPath("head"))
	fixture.RequireNoError(r.t, err)
	return string(head[:len(head)-1])
}

func (r testRepository) walkTree(path string) *disk.Dir {
	tree, err := disk.WalkTree(r.t.Context(), path)
	fixture.RequireNoError(r.t, err)
	return tree
}

// acquireLock fails the test unless every recovery succeeds.
func (r testRepository) acquireLock() *repolock.Lock {
	r.t.Helper()
	lock, err := repolock.Acquire(r.t.Context(), r.getGitDir(), 0)
	return r.requireRecovered(lock, err)
}

func (r testRepository) acquireWorktreeLock(name string) *repolock.Lock {
	r.t.Helper()
	lock, err := repolock.AcquireWorktree(r.t.Context(), r.getGitDir(), r.getPath(name), 0)
	return r.requireRecovered(lock, err)
}

func (r testRepository) requireRecovered(lock *repolock.Lock, err error) *repolock.Lock {
	r.t.Helper()
	fixture.RequireNoError(r.t, err)
	r.t.Cleanup(lock.Release)
	for _, recovery := range lock.Recoveries {
		fixture.RequireNoError(r.t, recovery.Err)
	}
	return lock
}

// newContents stores deps, unless it is a stub.
func (r testRepository) newContents(name string) *record.Contents {
	tree := r.walkTree(r.getPath(name))
	contents := &record.Contents{Path: textfile.RawString(tree.Path()), Root: tree}
	if deps := tree.Child("deps"); !deps.Contains("stub") {
		artifact := record.Artifact{Path: "deps", IsComplete: true}
		contents.ArtifactSources = []record.ArtifactSource{{Artifact: artifact, Source: store.Source{Root: deps}}}
	}
	return contents
}

func (r testRepository) newRemovalJob(name string) removal.Job {
	contents := r.newContents(name)
	contents.Head = r.readHead()
	contents.Pin = contents.Head
	environmentFile, _ := contents.Root.File(".env")
	contents.Files = []disk.File{environmentFile}
	adminDir, err := git.ReadGitFile(r.getPath(name) + "/.git")
	fixture.RequireNoError(r.t, err)
	return removal.Job{Items: []removal.Item{{Dir: contents.Root}}, Admin: r.walkTree(adminDir), Save: contents}
}

func (r testRepository) newPackJob(name string) removal.Job {
	contents := r.newContents(name)
	contents.Operation = record.Pack
	item := removal.Item{Dir: contents.Root.Child("deps"), BuildReplacement: func(path string) error {
		if err := os.Mkdir(path, 0o777); err != nil {
			return err
		}
		return os.WriteFile(path+"/stub", nil, 0o666)
	}}
	return removal.Job{Items: []removal.Item{item}, Save: contents}
}

func getWorktreeName(index int) string { return "w" + strconv.Itoa(index) }

func listJobs(count int, newJob func(name string) removal.Job) []removal.Job {
	jobs := make([]removal.Job, count)
	for index := range jobs {
		jobs[index] = newJob(getWorktreeName(index))
	}
	return jobs
}

// discardJob runs job under a lock of its own, and requires it to succeed.
func (r testRepository) discardJob(job removal.Job) {
	r.t.Helper()
	lock := r.acquireLock()
	defer lock.Release()
	_, err := lock.Discard(r.t.Context(), job)
	fixture.RequireNoError(r.t, err)
}

func (r testRepository) collectGarbage() {
	r.t.Helper()
	lock := r.acquireLock()
	defer lock.Release()
	fixture.RequireNoError(r.t, lock.CollectGarbage(r.t.Context()))
}

func (r testRepository) listRecords() []record.Record {
	records, errs := record.List(r.getGitDir())
	requireEqual(r.t, "record errors", 0, len(errs))
	return records
}

func (r testRepository) findPacks(name string) []record.Record {
	packs, errs := record.ListPacks(r.getGitDir())
	requireEqual(r.t, "pack errors", 0, len(errs))
	return packs.Find(r.getPath(name))
}

// readStoredFiles extracts saved, and returns the lines of its .env, if any, and deps/lib/index.js.
func (r testRepository) readStoredFiles(saved record.Record) string {
	r.t.Helper()
	dir := fixture.CreateTempDir(r.t)
	blobs := record.OpenStore(r.getGitDir())
	defer blobs.Close()
	fixture.RequireNoError(r.t, saved.ExtractFiles(dir, record.ExtractOptions{}))
	fixture.RequireNoError(r.t, saved.Artifacts[0].Extract(r.t.Context(), blobs, dir+"/deps", progress.Discard))
	return readFiles(dir)
}

// readFiles concatenates the ignored files of the worktree at dir that exist.
func readFiles(dir string) string {
	environment, _ := os.ReadFile(dir + "/.env")
	module, _ := os.ReadFile(dir + "/deps/lib/index.js")
	return string(environment) + string(module)
}

func (r testRepository) requireNoLeftovers() {
	r.t.Helper()
	requireEqual(r.t, "leftover files", "", r.runShell(
		`find . -name '.wtjanitor-2*' -o -name locked -o -name index.lock -o -name pending -o -name '*.partial'`))
}

func requireEqual[T any](t *testing.T, subject string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Fatalf("%s (-expected +actual):\n%s", subject, diff)
	}
}

// killScenario runs scenario in a new process, which gets SIGKILL after step.
func (r testRepository) killScenario(scenario, step string) {
	r.t.Helper()
	command := exec.CommandContext(context.Background(), os.Args[0], "-test.run=^TestKilledProcess$")
	command.Env = append(os.Environ(), "KILL_SCENARIO="+scenario, "KILL_AFTER="+step, "KILL_ROOT="+r.root, "TMPDIR="+r.t.TempDir())
	output, _ := command.CombinedOutput()
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		r.t.Fatalf("%s was not killed after %q: %s", scenario, step, output)
	}
}
