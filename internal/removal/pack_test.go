package removal_test

import (
	"errors"
	"os"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"
)

func TestPackFollowsItsWorktree(t *testing.T) {
	t.Parallel()
	const orphan = `rm -r main/.git/worktrees/w0`
	for name, test := range map[string]struct{ before, packedName, after, expectedName string }{
		"moved worktree":        {packedName: "w0", after: `git -C main worktree move ../w0 ../moved`, expectedName: "moved"},
		"pruned after the pack": {packedName: "w0", after: orphan, expectedName: "w0"},
		"orphan":                {before: orphan, packedName: "w0", expectedName: "w0"},
		"orphan without .git":   {before: orphan + ` w0/.git`, packedName: "w0", expectedName: "w0"},
		"main checkout":         {before: `cp -R w0/deps main/`, packedName: "main", expectedName: "main"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := createRepository(t, 2)
			repo.runShell(test.before)
			repo.discardJob(repo.newPackJob(test.packedName))
			repo.runShell(test.after)
			requireEqual(t, "HasPackCleanup", false, record.HasPackCleanup(repo.getGitDir()))
			repo.collectGarbage()
			packs := repo.findPacks(test.expectedName)
			requireEqual(t, "pack count", 1, len(packs))
			requireEqual(t, "stored files", "w0\n", repo.readStoredFiles(packs[0]))
			requireEqual(t, "other records", 0, len(repo.findPacks("w1"))+len(repo.listRecords()))
		})
	}
}

func TestPackFollowsMovedRepository(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 1)
	repo.discardJob(repo.newPackJob("w0"))
	repo.runShell(`mkdir copy; cp -R main w0 copy/; rm -rf main w0; git -C copy/main worktree repair ../w0 2>/dev/null`)
	moved := testRepository{t: t, root: repo.getPath("copy")}
	requireEqual(t, "stored files", "w0\n", moved.readStoredFiles(moved.findPacks("w0")[0]))
}

func TestPackOfDeletedWorktreeBecomesOrdinaryRecord(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 1)
	repo.discardJob(repo.newPackJob("w0"))
	repo.runShell(`cd main; git worktree remove ../w0; git worktree add -q --detach ../w0`)
	requireEqual(t, "packs of the new worktree", 0, len(repo.findPacks("w0")))
	repo.collectGarbage()
	requireEqual(t, "stored files", "w0\n", repo.readStoredFiles(repo.listRecords()[0]))
	requireEqual(t, "pack directories", "", repo.runShell(`ls main/.git/wtjanitor/packed`))
}

func TestSecondPackSupersedesTheFirst(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 1)
	repo.discardJob(repo.newPackJob("w0"))
	repo.runShell(`cd w0/deps; rm stub; mkdir lib; echo fresh >lib/index.js`)
	repo.discardJob(repo.newPackJob("w0"))
	repo.collectGarbage()
	packs := repo.findPacks("w0")
	requireEqual(t, "pack count", 1, len(packs))
	requireEqual(t, "packed files", "fresh\n", repo.readStoredFiles(packs[0]))
	requireEqual(t, "superseded files", "w0\n", repo.readStoredFiles(repo.listRecords()[0]))
}

func TestUnpackedContentIsCollectedUnlessRecordIsUnreadable(t *testing.T) {
	t.Parallel()
	repo := createRepository(t, 1)
	repo.discardJob(repo.newPackJob("w0"))
	pack := repo.findPacks("w0")[0]
	fixture.RequireNoError(t, pack.MarkUnpacked(pack.Artifacts[0]))
	requireEqual(t, "pack count", 0, len(repo.findPacks("w0")))
	requireEqual(t, "HasPackCleanup", true, record.HasPackCleanup(repo.getGitDir()))
	repo.runShell(`write_file main/.git/wtjanitor/records/damaged/record.json '{'`)
	lock := repo.acquireLock()
	_, isReadError := errors.AsType[*record.ReadError](lock.CleanUpPacks(t.Context()))
	requireEqual(t, "ReadError", true, isReadError)
	requireEqual(t, "stored files", "w0\n", repo.readStoredFiles(pack))
	fixture.RequireNoError(t, os.Remove(repo.getGitDir()+"/wtjanitor/records/damaged/record.json"))
	fixture.RequireNoError(t, lock.CollectGarbage(t.Context()))
	requireEqual(t, "store files", "", repo.runShell(`ls main/.git/wtjanitor/store`))
}
