package disk_test

import (
	"errors"
	"io/fs"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
)

func TestVerifyUnchanged(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name         string
		script       string
		expectedErr  error
		expectedPath string
	}{
		{name: "renamed only", script: `mv tree renamed`},
		{name: "modified file", script: `mv tree renamed; echo more >>renamed/a/file`, expectedErr: disk.ErrChanged, expectedPath: "/tree/a/file"},
		{name: "added file", script: `mv tree renamed; write_file renamed/new`, expectedErr: disk.ErrChanged, expectedPath: "/tree/new"},
		{name: "replaced root", script: `mkdir renamed; mv tree/a renamed`, expectedErr: disk.ErrChanged},
		{name: "missing root", script: `:`, expectedErr: fs.ErrNotExist},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			dir := fixture.CreateTempDir(t)
			fixture.RunShell(t, dir, `write_file tree/a/file`)
			before, err := disk.WalkTree(t.Context(), dir+"/tree")
			fixture.RequireNoError(t, err)
			fixture.RunShell(t, dir, test.script)

			err = disk.Comparison{}.VerifyUnchanged(t.Context(), before, dir+"/renamed")
			if !errors.Is(err, test.expectedErr) {
				t.Fatalf("VerifyUnchanged returned %v, expected %v", err, test.expectedErr)
			}
			changed, isChanged := errors.AsType[*disk.ChangedError](err)
			if test.expectedPath != "" && (!isChanged || changed.Path != dir+test.expectedPath) {
				t.Errorf("VerifyUnchanged returned %v, expected a ChangedError for %s", err, test.expectedPath)
			}
		})
	}
}

func TestWalkReportsEachEntry(t *testing.T) {
	t.Parallel()
	dir := fixture.CreateTempDir(t)
	fixture.RunShell(t, dir, `write_file tree/a/file; write_file tree/b`)
	var counter progress.Counter
	disk.Walker{Progress: &counter}.Walk(t.Context(), dir+"/tree")
	if fileCount := counter.GetStatus().FileCount; fileCount != 3 {
		t.Errorf("FileCount is %d, expected 3", fileCount)
	}
}
