package cli

import (
	"errors"
	"fmt"
	"testing"

	"wtjanitor/internal/disk"
)

func TestExitCodeDependsOnTypeAlone(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		err      error
		expected exitCode
	}{
		{err: fmt.Errorf("open: %w", disk.ErrLocked), expected: exitLocked},
		{err: errors.New(disk.ErrLocked.Error()), expected: exitFailure},
		{err: errors.Join(newUsageError("invalid flag")), expected: exitUsage},
		{err: errInterrupted, expected: exitInterrupted},
		{err: errors.New(errInterrupted.Error()), expected: exitFailure},
		{err: exitPartial, expected: exitPartial},
	} {
		if actual := getExitCode(test.err); actual != test.expected {
			t.Errorf("getExitCode(%#v) = %d, expected %d", test.err, actual, test.expected)
		}
	}
}
