package schedule

import (
	"encoding/xml"
	"os"
	"os/exec"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
)

const pathWithMetacharacters = `/a b/50%\%\\'"$HOME;<&>#` + "`id`"

// unescapeCronCommand applies crontab(5): a bare % ends the command, and a backslash
// escapes a % or another backslash.
func unescapeCronCommand(command string) string {
	unescaped := ""
	for i := 0; i < len(command) && command[i] != '%'; i++ {
		if command[i] == '\\' && strings.ContainsAny(command[i+1:i+2], `%\`) {
			i++
		}
		unescaped += command[i : i+1]
	}
	return unescaped
}

func TestCronEntryEscapesPath(t *testing.T) {
	entry, err := cron{}.FormatEntry([]string{"printf", "[%s]", pathWithMetacharacters})
	fixture.RequireNoError(t, err)
	out, err := exec.Command("sh", "-c", unescapeCronCommand(strings.SplitN(entry, " ", 6)[5])).Output()
	if string(out) != "["+pathWithMetacharacters+"][--when-due]" || err != nil {
		t.Errorf("%s printed %s, %v", entry, out, err)
	}
	if _, err := (cron{}).FormatEntry([]string{strings.Repeat("x", 1000)}); err == nil {
		t.Error("a command past cron's limit was accepted")
	}
}

func TestPlistEscapesPath(t *testing.T) {
	entry, _ := launchd{}.FormatEntry([]string{pathWithMetacharacters})
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	fixture.RequireNoError(t, xml.Unmarshal([]byte(entry), &plist))
	if diff := cmp.Diff([]string{pathWithMetacharacters, "--when-due"}, plist.Arguments); diff != "" {
		t.Error(diff)
	}
}

func TestServiceUnitEscapesPath(t *testing.T) {
	entry, _ := systemd{}.FormatEntry([]string{`/a b/50%h$HOME\"`})
	if expected := `ExecStart=/usr/bin/nice -n 19 "/a b/50%%h$$HOME\\\""` + "\n"; !strings.HasSuffix(entry, expected) {
		t.Errorf("the service is:\n%s", entry)
	}
}

func TestJobRoundTripsAnyPath(t *testing.T) {
	fixture.IsolateHome(t)
	paths := []string{pathWithMetacharacters, "/line\nbreak/\xff" + strings.Repeat("x", 3000)}
	fixture.RequireNoError(t, NewJob(paths, []string{"--dedupe"}).Save())
	job, err := ReadJob(GetJobPath())
	if diff := cmp.Diff(append([]string{"sweep", "--yes", "--quiet", "--dedupe"}, paths...), job.GetArgs()); diff != "" || err != nil {
		t.Error(diff, err)
	}
	expected := os.Getenv("CODEX_HOME")
	t.Setenv("CODEX_HOME", "")
	fixture.RequireNoError(t, job.ApplyEnvironment())
	if os.Getenv("CODEX_HOME") != expected {
		t.Error("ApplyEnvironment did not set CODEX_HOME")
	}
}
