package auditlog_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/fixture"
)

func TestAppendRotatesLog(t *testing.T) {
	const maxLogBytes = 1 << 20
	fixture.IsolateHome(t)
	largeEntry := auditlog.Entry{Action: "remove", Path: "a\nb", Detail: strings.Repeat("x", maxLogBytes/10)}
	for range 50 {
		fixture.RequireNoError(t, auditlog.Append(largeEntry))
	}
	fixture.RequireNoError(t, auditlog.Append(auditlog.Entry{Action: "last"}))
	files, _ := os.ReadDir(filepath.Dir(auditlog.GetLogPath()))
	log, _ := os.ReadFile(auditlog.GetLogPath())
	if len(files) != 2 || len(log) > maxLogBytes || !strings.HasSuffix(string(log), `"action":"last"}`+"\n") {
		t.Errorf("%d files, and %d bytes in the newest", len(files), len(log))
	}
}
