package pkgmgr_test

import (
	"crypto/sha512"
	"fmt"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/pkgmgr"
)

func TestPnpmCopyFinderNoticesChangesAfterCaching(t *testing.T) {
	t.Parallel()
	digest := fmt.Sprintf("%x", sha512.Sum512([]byte("aaaa")))
	storePath := "files/" + digest[:2] + "/" + digest[2:]
	for name, test := range map[string]struct{ importCommand, change string }{
		"hard link, edited":           {importCommand: "ln", change: "printf bbbb >file"},
		"hard link, store pruned":     {importCommand: "ln", change: "rm " + storePath},
		"hard link, store replaced":   {importCommand: "ln", change: "printf bbbb >other; mv other " + storePath},
		"private copy, edited":        {importCommand: "cp", change: "printf bbbb >file"},
		"private copy, store damaged": {importCommand: "cp", change: "printf bbbb >" + storePath},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := fixture.CreateTempDir(t)
			fixture.RunShell(t, dir, fmt.Sprintf("mkdir -p files/%s; printf aaaa >%s; touch -t 202001010000 %[2]s; %s %[2]s file",
				digest[:2], storePath, test.importCommand))
			var finder pkgmgr.PnpmCopyFinder
			findCopy := func() (string, bool) {
				root, err := disk.WalkTree(t.Context(), dir)
				fixture.RequireNoError(t, err)
				file, _ := root.File("file")
				return finder.Find(pkgmgr.PnpmStore(dir), file)
			}
			for range 2 {
				if path, found := findCopy(); !found || path != dir+"/"+storePath {
					t.Fatalf("Find returned %q and %t, expected %s", path, found, storePath)
				}
			}
			fixture.RunShell(t, dir, test.change)
			if path, found := findCopy(); found {
				t.Errorf("Find returned %s after the change", path)
			}
		})
	}
}
