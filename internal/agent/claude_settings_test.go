package agent_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/textfile"
	"wtjanitor/internal/units"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	userSettingsPath    = ".claude/settings.json"
	projectSettingsPath = "repo/.claude/settings.json"
)

// createHome writes files, keyed by relative path, into an isolated home directory, and returns its path.
func createHome(t *testing.T, files map[string]string) string {
	t.Helper()
	home := fixture.IsolateHome(t)
	for relativePath, content := range files {
		path := filepath.Join(home, relativePath)
		fixture.RequireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		fixture.RequireNoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return home
}

// loadSettings writes files into an isolated home directory, and reads the settings of ~/repo.
func loadSettings(t *testing.T, files map[string]string) agent.ClaudeSettings {
	t.Helper()
	home := createHome(t, files)
	return agent.ReadClaudeSettings(home+"/managed", home+"/repo")
}

func formatCleanupSetting(days string) string { return `{"cleanupPeriodDays": ` + days + `}` }

func TestCleanupPeriodFollowsPrecedence(t *testing.T) {
	files := map[string]string{}
	for i, path := range []string{
		userSettingsPath, projectSettingsPath, "repo/.claude/settings.local.json",
		"managed/managed-settings.json", "managed/managed-settings.d/10.json", "managed/managed-settings.d/20.json",
	} {
		files[path] = formatCleanupSetting(strconv.Itoa(i + 1))
		cleanupPeriod, sourcePath, err := loadSettings(t, files).GetCleanupPeriod()
		if int(cleanupPeriod/units.Day) != i+1 || !strings.HasSuffix(sourcePath, path) || err != nil {
			t.Errorf("with %s: got %v from %s and error %v, expected %d days", path, cleanupPeriod, sourcePath, err, i+1)
		}
	}
	files[userSettingsPath] = "{invalid"
	cleanupPeriod, _, err := loadSettings(t, files).GetCleanupPeriod()
	if cleanupPeriod != 6*units.Day || err != nil {
		t.Errorf("with invalid user settings: got %v and error %v, expected the managed 6 days", cleanupPeriod, err)
	}
}

func TestSettingsAcceptEncodingsAndComments(t *testing.T) {
	const plain = "{\n\"name\": \"Zoë\",\n\"cleanupPeriodDays\": 90\n}\n"
	littleEndian, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	bigEndian, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, text := range []string{
		plain,
		"\ufeff" + plain,
		littleEndian,
		bigEndian,
		strings.ReplaceAll(plain, "\n", "\r\n"),
		strings.ReplaceAll(plain, "\n", "\r"),
		"\n\n" + plain,
		"// header\n" + plain + "/* block */ // line",
		strings.ReplaceAll("// header\n"+plain, "\n", "\r"),
		strings.Replace(plain, "90", "90,", 1),
		strings.Replace(plain, "ë", "\xeb", 1),
		"// Zo\xeb\n" + plain,
		formatCleanupSetting("90.0"),
	} {
		cleanupPeriod, _, err := loadSettings(t, map[string]string{userSettingsPath: text}).GetCleanupPeriod()
		if cleanupPeriod != 90*units.Day || err != nil {
			t.Errorf("%q: got %v and error %v, expected 90 days", text, cleanupPeriod, err)
		}
	}
	for _, text := range []string{"", " \r\n", "// only a comment", "{}"} {
		_, sourcePath, err := loadSettings(t, map[string]string{userSettingsPath: text}).GetCleanupPeriod()
		if sourcePath != "" || err != nil {
			t.Errorf("%q: got source %q and error %v, expected neither", text, sourcePath, err)
		}
	}
}

func TestInvalidCleanupPeriodErrorContainsPath(t *testing.T) {
	texts := []string{"{invalid", "[]", strings.Repeat(" ", textfile.MaxBytes+1)}
	for _, days := range []string{"0", "-3", "1.5", `"30"`, "null"} {
		texts = append(texts, formatCleanupSetting(days))
	}
	for _, text := range texts {
		settings := loadSettings(t, map[string]string{userSettingsPath: formatCleanupSetting("5"), projectSettingsPath: text})
		_, _, err := settings.GetCleanupPeriod()
		if err == nil || !strings.Contains(err.Error(), projectSettingsPath) {
			t.Errorf("%.40q: got error %v, expected one that contains %s", text, err, projectSettingsPath)
		}
	}
}

func TestWorktreeSettingsAreMerged(t *testing.T) {
	actual, err := loadSettings(t, map[string]string{
		userSettingsPath:    `{"worktree": {"baseRef": "fresh", "sparsePaths": ["a"]}}`,
		projectSettingsPath: `{"worktree": {"baseRef": "head", "sparsePaths": ["b"]}}`,
	}).GetWorktreeSettings()
	fixture.RequireNoError(t, err)
	expected := agent.WorktreeSettings{BaseRef: "head", SparsePaths: []string{"a", "b"}}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestManagedProfileAndRemoteSettingsTakePrecedence(t *testing.T) {
	files := map[string]string{}
	for i, file := range []struct{ path, content string }{
		{path: "Library/Application Support/ClaudeCode/managed-settings.json", content: formatCleanupSetting("1")},
		{
			path:    "Library/Managed Preferences/com.anthropic.claudecode.plist",
			content: `<plist version="1.0"><dict><key>cleanupPeriodDays</key><integer>2</integer></dict></plist>`,
		},
		{path: ".claude/remote-settings.json", content: formatCleanupSetting("3")},
	} {
		files[file.path] = file.content
		home := createHome(t, files)
		cleanupPeriod, _, err := agent.ReadClaudeSettings(home+"/Library/Application Support/ClaudeCode", home+"/repo").GetCleanupPeriod()
		if int(cleanupPeriod/units.Day) != i+1 || err != nil {
			t.Errorf("with %s: got %v and error %v, expected %d days", file.path, cleanupPeriod, err, i+1)
		}
	}
}

func TestProjectSettingsComeFromStartDirectory(t *testing.T) {
	home := createHome(t, map[string]string{
		projectSettingsPath:                `{"worktree": {"sparsePaths": ["root"]}}`,
		"repo/.claude/settings.local.json": `{"worktree": {"sparsePaths": ["local"]}}`,
		"repo/api/.claude/settings.json":   `{"worktree": {"sparsePaths": ["api"]}}`,
	})
	actual, err := agent.ReadClaudeSessionSettings(home+"/managed", home+"/repo", home+"/repo/api").GetWorktreeSettings()
	fixture.RequireNoError(t, err)
	if diff := cmp.Diff([]string{"api", "local"}, actual.SparsePaths); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestOriginIsDetectedInUserRoots(t *testing.T) {
	home := createHome(t, map[string]string{userSettingsPath: `{"worktree": {"location": "~/trees"}}`})
	for root, expected := range map[string]agent.Origin{
		"trees": agent.Claude, ".claude-worktrees": agent.Claude, ".t3/worktrees": "t3", ".superset/worktrees": "superset",
		".windsurf/worktrees": "windsurf", ".copilot/repos/copilot-worktrees": "copilot", "src": agent.Manual,
	} {
		if actual := agent.DetectOrigin(home+"/"+root+"/shop/fix", "fix", home+"/admin", agent.ListUserRoots()); actual != expected {
			t.Errorf("%s: got %q, expected %q", root, actual, expected)
		}
	}
}
