package sparse

import (
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
)

func TestRemovedArtifactsAreStored(t *testing.T) {
	t.Parallel()
	plan, w := planRemoval(t, `cd apps/api; write_file node_modules/NOTES; write_file .next/server/page.js`)
	if storedBytes := plan.Changes[0].Stored.TotalBytes; storedBytes <= 0 {
		t.Errorf("stored bytes: %d, expected a positive estimate", storedBytes)
	}
	fixture.RequireNoError(t, plan.Apply(t.Context(), fixture.AcquireLocks(t, w.Repo), progress.Discard).Attempts[0].Err)
	records, _ := record.List(w.Repo.Git.GitDir)
	if len(records) != 1 || len(records[0].Artifacts) != 1 || records[0].Artifacts[0].Path != "apps/api/node_modules" {
		t.Errorf("records: %+v, expected one with only apps/api/node_modules", records)
	}
}
