package term

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wtjanitor/internal/progress"
)

func TestShowProgress(t *testing.T) {
	for name, test := range map[string]struct {
		status       progress.Status
		duration     time.Duration
		isRedirected bool
		expectedLine string
	}{
		"short operation": {duration: progressDelay / 2},
		"redirected":      {duration: time.Minute, isRedirected: true},
		"file count":      {status: progress.Status{FileCount: 1234}, expectedLine: "Working… 1,234 files"},
		"known total": {
			status:       progress.Status{FileCount: 1, DoneBytes: 1 << 20, TotalBytes: 4 << 20},
			expectedLine: "Working… █████░░░░░░░░░░░░░░░ 1.00 MiB of 4.00 MiB",
		},
		"total exceeded": {
			status:       progress.Status{DoneBytes: 9 << 20, TotalBytes: 4 << 20},
			expectedLine: "Working… ████████████████████ 4.00 MiB of 4.00 MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				expected := ""
				if test.expectedLine != "" {
					expected = eraseLine + test.expectedLine + eraseLine
					test.duration = progressDelay + progressInterval/2
				}
				var output strings.Builder
				stream := &Stream{Writer: &output, IsTerminal: !test.isRedirected, Width: 80}
				err := stream.ShowProgress("Working", func(counter *progress.Counter) error {
					counter.AddFiles(test.status.FileCount)
					counter.AddBytes(test.status.DoneBytes)
					counter.AddTotalBytes(test.status.TotalBytes)
					time.Sleep(test.duration)
					return nil
				})
				if err != nil || output.String() != expected {
					t.Errorf("printed %q, expected %q; error: %v", &output, expected, err)
				}
			})
		})
	}
}
