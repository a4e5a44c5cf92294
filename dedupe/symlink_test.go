package dedupe

import (
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"
)

func TestSymlinkStoresCaches(t *testing.T) {
	t.Parallel()
	repoDir, worktreeDir := createInstalledRepository(t)
	fixture.RunShell(t, worktreeDir, `write_file node_modules/.cache/notes; write_file node_modules/lodash/.tmp/draft`)
	plan := buildPlan(t, repoDir, Symlink)
	if fileCount := plan.Links[0].StoredFileCount; fileCount != 2 {
		t.Errorf("planned to store %d files, expected 2", fileCount)
	}
	mustApplyPlan(t, plan)
	records, _ := record.List(repoDir + "/.git")
	if len(records) != 1 || len(records[0].Artifacts) != 1 || records[0].Artifacts[0].FileCount != 2 {
		t.Errorf("records: %+v, expected one artifact of 2 files", records)
	}
}
