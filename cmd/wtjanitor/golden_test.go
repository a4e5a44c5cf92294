package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"wtjanitor/internal/cli"
	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
)

var shouldUpdateGolden = flag.Bool("update", false, "rewrite the files in testdata/golden")

// goldenSetupScript creates a repository with a stale, a modified and a recently used worktree.
const goldenSetupScript = `create_test_repository old-spike draft fix-login; cd shop
	(cd .claude/worktrees/old-spike; yes KEY=value | head -n 50000 >.env)
	(cd .claude/worktrees/draft; write_file feature.js; commit_all; write_file README.md; write_file plan.md)
	(cd .claude/worktrees/fix-login; install_dependencies)`

// goldenScenarios holds the steps for each command. They run in the main checkout, and those that
// start with "wtjanitor" are recorded. No step may depend on reflink support; the txtar scripts cover that.
var goldenScenarios = map[string][]string{
	"report":     {"wtjanitor report --sort name", "wtjanitor report missing"},
	"list":       {"wtjanitor list"},
	"ui":         {"wtjanitor ui"},
	"shell-init": {"wtjanitor shell-init bash", "wtjanitor shell-init tcsh"},
	"doctor":     {"git config wtjanitor.recommended true", "wtjanitor doctor | sed -e /version/d -e /reflinks/d -e '/fix: wtjanitor dedupe/d'"},
	"explain":    {"wtjanitor explain old-spike", "wtjanitor explain draft", "wtjanitor explain fix-login", "wtjanitor explain missing"},
	"sweep":      {"wtjanitor sweep", "wtjanitor sweep --strip-after 1d --yes", "wtjanitor sweep --yes --quiet"},
	"remove":     {"wtjanitor remove draft --yes", "wtjanitor remove fix-login --dry-run", "wtjanitor remove old-spike --yes"},
	"strip":      {"wtjanitor strip fix-login --dry-run", "wtjanitor strip fix-login --yes", "wtjanitor strip fix-login --yes"},
	"restore": {
		"wtjanitor restore",
		"command wtjanitor remove old-spike --yes",
		"wtjanitor restore",
		"wtjanitor restore old-spike",
		"echo edit >>.claude/worktrees/fix-login/node_modules/lodash/lib/index.js; command wtjanitor remove fix-login --yes",
		"wtjanitor restore fix-login",
		"cd .claude/worktrees/fix-login; install_dependencies",
		"wtjanitor restore fix-login --edits --yes",
		"command wtjanitor restore --forget --older-than 0 --yes; command wtjanitor remove old-spike --yes",
		"wtjanitor restore --forget old-spike --yes",
	},
	"dedupe": {
		"install_dependencies",
		"wtjanitor dedupe --mode symlink --dry-run",
		"wtjanitor dedupe --mode hardlink --yes",
		"wtjanitor dedupe --mode hardlink --yes --accept-isolation-risk",
	},
	"unshare": {
		"wtjanitor unshare fix-login",
		"install_dependencies; command wtjanitor dedupe --mode hardlink --yes --accept-isolation-risk",
		"wtjanitor unshare fix-login --yes",
	},
	"new": {"wtjanitor new add-search", "wtjanitor new add-search", "wtjanitor new web-only --sparse apps/web --no-deps"},
	"seed": {
		"write_file .env; write_file .worktreeinclude .env",
		"wtjanitor seed draft --mode hardlink --accept-isolation-risk",
		"wtjanitor seed draft",
	},
	"sparse": {
		"wtjanitor sparse set -w old-spike apps/web --yes",
		"wtjanitor sparse add -w old-spike packages/ui --yes",
		"wtjanitor sparse remove -w old-spike apps/web --dry-run",
		"wtjanitor sparse list",
		"wtjanitor sparse sync --dry-run",
		"wtjanitor sparse disable -w old-spike --yes",
		"cd .claude/worktrees/draft; write_file apps/web/page.js; commit_all",
		"wtjanitor sparse suggest -w draft",
	},
	"pack": {
		"cd .claude/worktrees/fix-login; seq 100000 >node_modules/lodash/large.js",
		"wtjanitor pack fix-login --dry-run",
		"wtjanitor pack fix-login --yes",
		"wtjanitor pack fix-login --yes",
		"wtjanitor pack absent --yes",
	},
	"unpack": {
		"wtjanitor unpack fix-login",
		"cd .claude/worktrees/fix-login; seq 100000 >node_modules/lodash/large.js; wtjanitor pack . --yes; echo >>package-lock.json",
		"wtjanitor unpack fix-login",
		"cd .claude/worktrees/fix-login; wtjanitor pack . --yes; install_dependencies",
		"wtjanitor unpack fix-login",
	},
	"schedule": {
		"wtjanitor schedule status",
		"wtjanitor schedule install --with cron -- --merged-after 1d",
		"wtjanitor schedule run ~/.config/wtjanitor/schedule.json",
		"wtjanitor schedule status",
		"wtjanitor schedule remove",
	},
}

// goldenMasks replaces, in order, whatever depends on the machine, the filesystem or the clock.
var goldenMasks = []struct{ pattern, replacement string }{
	{pattern: `PATH=.*`, replacement: "PATH=<path>"},
	{pattern: `/\S*/bin/wtjanitor`, replacement: "<binary>"},
	{pattern: `\b\d{8}-[a-z2-7]{8}\b`, replacement: "<id>"},
	{pattern: `\b[0-9a-f]{7,64}\b`, replacement: "<commit>"},
	{pattern: `\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?`, replacement: "<date>"},
	{pattern: `\b\d+m\b`, replacement: "<minutes>"},
	{pattern: `(~|about )?-?\d+(\.\d+)? ([KMGT]i)?B\b`, replacement: "<size>"},
	{pattern: `\S+, <size> free of`, replacement: "<filesystem>, <size> free of"},
	// These lines depend on reflink support, or on the machine's processes.
	{pattern: `Without reflinks, the plain copies took <size>\.\n`, replacement: ""},
	{pattern: `(?m)^ +<size> +wtjanitor dedupe.*\n.*\n`, replacement: ""},
	{pattern: ` and shares identical files`, replacement: ""},
	{pattern: `\[stderr\]\nwarning: no cron daemon is running.*\n`, replacement: ""},
	// Parallel tests write to the same filesystem, so free space can move in either direction.
	{pattern: `(Freed|Used|Free space fell by) <size> \(predicted (a gain of )?<size>\)`, replacement: "<free space change>"},
	{pattern: ` Other programs' writes to the filesystem count too\.`, replacement: ""},
	{pattern: `[█▓░]+`, replacement: ""},
	{pattern: `(?m)^ +`, replacement: "  "},
	{pattern: `  +`, replacement: "  "},
	{pattern: `(?m) +$`, replacement: ""},
}

func normalizeTranscript(transcript, home string) string {
	transcript = strings.ReplaceAll(transcript, home, "~")
	for _, mask := range goldenMasks {
		transcript = regexp.MustCompile(mask.pattern).ReplaceAllLiteralString(transcript, mask.replacement)
	}
	return transcript
}

// recordTranscript runs steps in a new home directory, and returns their normalized output.
func recordTranscript(t *testing.T, steps []string) string {
	t.Helper()
	home := fixture.CreateTempDir(t)
	variables, err := fixture.CreateEnvironment(home)
	fixture.RequireNoError(t, err)
	mainPath := filepath.Join(home, "shop")
	fixture.RunShell(t, home, goldenSetupScript)
	fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(mainPath, "old-spike"), 40*24*time.Hour))
	for _, name := range []string{"draft", "fix-login"} {
		fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(mainPath, name), 3*24*time.Hour))
	}

	var transcript strings.Builder
	for _, step := range steps {
		var stdout, stderr strings.Builder
		command := fixture.NewShellCommand(mainPath, step)
		// At this width no line wraps, so line breaks do not depend on the length of a path or size.
		command.Env = slices.Concat(os.Environ(), variables, []string{"COLUMNS=1000"})
		command.Stdout = &stdout
		command.Stderr = &stderr
		err := command.Run()
		isRecorded := strings.HasPrefix(step, "wtjanitor ")
		if command.ProcessState == nil || err != nil && !isRecorded {
			t.Fatalf("%s: %v\n%s", step, err, &stderr)
		}
		if !isRecorded {
			continue
		}
		fmt.Fprintf(&transcript, "$ %s\n%s", step, &stdout)
		if stderr.Len() > 0 {
			fmt.Fprintf(&transcript, "[stderr]\n%s", &stderr)
		}
		fmt.Fprintf(&transcript, "[exit code %d]\n", command.ProcessState.ExitCode())
	}
	return normalizeTranscript(transcript.String(), home)
}

func TestGoldenText(t *testing.T) {
	t.Parallel()
	for _, command := range cli.NewCommandTree().Commands() {
		t.Run(command.Name(), func(t *testing.T) {
			t.Parallel()
			steps := goldenScenarios[command.Name()]
			if len(steps) == 0 {
				t.Fatalf("goldenScenarios has no steps for command %q", command.Name())
			}
			actual := recordTranscript(t, steps)
			goldenPath := filepath.Join("testdata/golden", command.Name()+".txt")
			if *shouldUpdateGolden {
				fixture.RequireNoError(t, os.WriteFile(goldenPath, []byte(actual), 0o666))
			}
			expected, err := os.ReadFile(goldenPath)
			fixture.RequireNoError(t, err)
			if diff := cmp.Diff(strings.Split(string(expected), "\n"), strings.Split(actual, "\n")); diff != "" {
				t.Errorf("output differs from %s, which -update rewrites (-expected +actual):\n%s", goldenPath, diff)
			}
		})
	}
}
