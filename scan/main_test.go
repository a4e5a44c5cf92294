package scan_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/fixture"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

func assertEqual[T any](t *testing.T, subject string, expected, actual T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, options...); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", subject, diff)
	}
}
