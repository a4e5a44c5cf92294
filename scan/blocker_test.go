package scan_test

import (
	"errors"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
)

func TestOnlyEmptyDirectoriesOfOtherUsersAreDeletable(t *testing.T) {
	t.Parallel()
	if fixture.HasCapability("permissions") {
		t.Skip("requires root, for chown")
	}
	_, w := inspectLinked(t, `mkdir node_modules; write_file apps/web/notes/data; chown 4242 node_modules apps/web/notes`)
	assertEqual(t, "artifacts", nil, listArtifactPaths(w))
	blocker, _ := errors.AsType[*scan.BlockerError](scan.FindDeletionBlocker(w.Tree))
	assertEqual(t, "blocker", &scan.BlockerError{Kind: scan.BlockerOtherOwner, Path: w.Path + "/apps/web/notes"}, blocker)
	fixture.RequireNoError(t, scan.FindDeletionBlocker(w.Tree.Child("node_modules")))
	fixture.RequireNoError(t, disk.RemoveTree(t.Context(), w.Path+"/node_modules"))
	assertEqual(t, "existence after RemoveTree", false, disk.Exists(w.Path+"/node_modules"))
}
