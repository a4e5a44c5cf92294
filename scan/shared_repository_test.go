package scan_test

import (
	"os"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/scan"
)

func TestOtherUsersStateDirectoriesAreNotEntered(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("chown needs root")
	}
	mainPath := fixture.CreateRepository(t)
	fixture.RunShell(t, mainPath, `cd .git; mkdir wtjanitor wtjanitor-61002 wtjanitor-0
		chown 61001 wtjanitor; chown 61002 wtjanitor-61002`)
	snapshot, err := scan.Inspect(t.Context(), fixture.OpenRepository(t, mainPath), scan.Scope{}, progress.Discard)
	fixture.RequireNoError(t, err)
	for name, expected := range map[string]bool{"wtjanitor": false, "wtjanitor-61002": false, "wtjanitor-0": true} {
		if actual := snapshot.GitPart.Root.Child(name).WasEntered(); actual != expected {
			t.Errorf("%s was entered: %v, expected %v", name, actual, expected)
		}
	}
}
