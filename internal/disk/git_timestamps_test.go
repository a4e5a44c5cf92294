package disk_test

import (
	"errors"
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
)

func TestComparisonIgnoresOnlyTimestampsThatGitReadsUpdate(t *testing.T) {
	t.Parallel()
	const setup = `for dir in git other; do
			for name in sharedindex.1 index objects/ab/cd objects/pack/p.pack objects/info/alternates refs/heads/main; do
				write_file $dir/$name
			done
		done
		write_file git/HEAD`
	for script, isChangeExpected := range map[string]bool{
		`touch -t 203001010000 git/sharedindex.1 git/objects/ab/cd git/objects/pack/p.pack`: false,

		`echo more >>git/sharedindex.1`:                     true,
		`chmod 700 git/objects/ab/cd`:                       true,
		`cp -p git/sharedindex.1 a; mv a git/sharedindex.1`: true,
		`touch -t 203001010000 git/index`:                   true,
		`touch -t 203001010000 git/objects/info/alternates`: true,
		`touch -t 203001010000 other/sharedindex.1`:         true,
		`touch -t 203001010000 other/objects/ab/cd`:         true,
	} {
		dir := fixture.CreateTempDir(t)
		fixture.RunShell(t, dir, setup)
		before, err := disk.WalkTree(t.Context(), dir)
		fixture.RequireNoError(t, err)
		fixture.RunShell(t, dir, script)
		err = disk.Comparison{}.VerifyUnchanged(t.Context(), before, dir)
		if errors.Is(err, disk.ErrChanged) != isChangeExpected {
			t.Errorf("after %s: error = %v, expected a change: %t", script, err, isChangeExpected)
		}
	}
}
