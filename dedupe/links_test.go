package dedupe

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
)

const listHardlinksScript = `find node_modules target -type f -links +1 2>/dev/null | sort | tr '\n' ' '`

func TestHardlinksOmitFilesThatAreRewrittenInPlace(t *testing.T) {
	t.Parallel()
	const leftPadFiles = "node_modules/left-pad/lib/index.js node_modules/left-pad/package.json"
	const allFiles = leftPadFiles + " node_modules/lodash/lib/index.js node_modules/lodash/package.json"
	for name, test := range map[string]struct{ setup, expected string }{
		"dot entries, caches and empty files": {
			setup: repeatInMain(`write_large_file node_modules/.prisma/client.js a
				write_large_file node_modules/lodash/.cache/x a; : >node_modules/lodash/stamp`),
			expected: allFiles,
		},
		"build output":          {setup: repeatInMain(`write_file Cargo.toml; write_large_file target/debug/app a`), expected: allFiles},
		"different content":     {setup: `write_file node_modules/lodash/package.json '{"name": "LODASH"}'`, expected: leftPadFiles},
		"different permissions": {setup: `chmod +x node_modules/lodash/lib/index.js`, expected: leftPadFiles},
		"patched in any worktree": {
			setup:    `run_in_main add_worktrees other; write_file ../other/patches/lodash+4.17.21.patch`,
			expected: leftPadFiles,
		},
		"edited manually": {setup: repeatInMain(`touch -t 202001010000 node_modules/lodash/package.json`), expected: leftPadFiles},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoDir, worktreeDir := createInstalledRepository(t)
			fixture.RunShell(t, worktreeDir, test.setup)
			mustApplyPlan(t, buildPlan(t, repoDir, Hardlink))
			if actual := fixture.RunShell(t, worktreeDir, listHardlinksScript); actual != test.expected {
				t.Errorf("hard links are %q, expected %q", actual, test.expected)
			}
		})
	}
}

func TestHardlinksCompareEveryChunkOfALargePackage(t *testing.T) {
	t.Parallel()
	const fileCount = 2*maxPrefetchedPairs + 1
	const countLinksScript = `find node_modules/lodash -name 'part-*' -links +1 | grep -c . || true`
	writeParts := fmt.Sprintf(`for i in $(seq %d); do echo same >node_modules/lodash/part-$i; done`, fileCount)
	for selector, expectedCount := range map[string]int{"head -n 1": 0, "tail -n 1": 0, "sed d": fileCount} {
		t.Run(selector, func(t *testing.T) {
			t.Parallel()
			repoDir, worktreeDir := createInstalledRepository(t)
			fixture.RunShell(t, worktreeDir, repeatInMain(writeParts))
			// The files are compared in the order of their inode numbers.
			fixture.RunShell(t, worktreeDir, `ls -i node_modules/lodash/part-* | sort -n | `+selector+` | while read -r _ path; do echo diff >"$path"; done`)
			mustApplyPlan(t, buildPlan(t, repoDir, Hardlink))
			if actual := fixture.RunShell(t, worktreeDir, countLinksScript); actual != strconv.Itoa(expectedCount) {
				t.Errorf("%s files are hard links, expected %d", actual, expectedCount)
			}
		})
	}
}

func TestSymlinkRefusalsHaveTypedReasons(t *testing.T) {
	t.Parallel()
	const uninstall = `rm -r node_modules; `
	for name, test := range map[string]struct {
		setup        string
		kind         RefusalKind
		relativePath string
	}{
		"workspace link":     {setup: repeatInMain(`ln -s ../packages/ui node_modules/ui`), kind: WorkspaceLinks},
		"Next.js":            {setup: repeatInMain(`write_file node_modules/next/package.json`), kind: RejectedByNextJS},
		"different content":  {setup: `echo debug >>node_modules/lodash/lib/index.js`, kind: ContentDiffers, relativePath: "lodash/lib/index.js"},
		"extra file":         {setup: `write_file node_modules/lodash/extra`, kind: ContentDiffers, relativePath: "lodash/extra"},
		"different lockfile": {setup: `echo >>package-lock.json`, kind: LockfileDiffers},
		"build output":       {setup: uninstall + repeatInMain(`write_file .next/page`), kind: BuildOutput},
		"venv":               {setup: uninstall + repeatInMain(`write_file .venv/pyvenv.cfg; write_file .venv/.gitignore '*'`), kind: PathBound},
		"no source tree":     {setup: `run_in_main rm -r node_modules`, kind: NoSourceArtifact},
		"Composer": {
			setup: uninstall + repeatInMain(`write_file composer.json; write_file vendor/autoload.php; write_file vendor/.gitignore '*'`),
			kind:  ResolvesRealPath,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoDir, worktreeDir := createInstalledRepository(t)
			fixture.RunShell(t, worktreeDir, test.setup)
			plan := buildPlan(t, repoDir, Symlink)
			if plan.HasWork() || !hasOnlyRefusal(plan, RefusalError{Kind: test.kind, RelativePath: test.relativePath}) {
				t.Errorf("refusals: %+v", plan.Refusals)
			}
		})
	}
}

func TestSymlinksAreLimitedToSymlinkDirectories(t *testing.T) {
	t.Parallel()
	repoDir, worktreeDir := createInstalledRepository(t)
	fixture.RunShell(t, worktreeDir, repeatInMain(`cp -R node_modules apps/web/`))
	fixture.RunShell(t, repoDir, `write_file .claude/settings.json '{"worktree": {"symlinkDirectories": ["apps/web/node_modules/"]}}'`)
	mustApplyPlan(t, buildPlan(t, repoDir, Symlink))
	if output := fixture.RunShell(t, worktreeDir, `find . -type l; git status --porcelain`); output != "./apps/web/node_modules" {
		t.Errorf("symlinks and status: %q", output)
	}
}

func TestNestedTreeIsRefusedWithItsEnclosingTree(t *testing.T) {
	t.Parallel()
	repoDir, worktreeDir := createInstalledRepository(t)
	fixture.RunShell(t, worktreeDir, repeatInMain(`cp -R node_modules apps/web/; ln -s ../packages/ui node_modules/ui`))
	if plan := buildPlan(t, repoDir, Symlink); plan.HasWork() || len(plan.Refusals) != 2 {
		t.Errorf("refusals: %+v", plan.Refusals)
	}
}

func TestApplyWithoutLockChangesNothing(t *testing.T) {
	t.Parallel()
	for _, mode := range []Mode{Reflink, Hardlink, Symlink} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			if mode == Reflink {
				fixture.RequireReflinks(t)
			}
			repoDir, _ := createInstalledRepository(t)
			plan := buildPlan(t, repoDir, mode)
			result := plan.Apply(t.Context(), repolock.NewSet(), progress.Discard)
			if result.FileCount != 0 || len(result.Skipped) != 1 || !errors.Is(result.Skipped[0].Cause, removal.ErrNotLocked) {
				t.Errorf("result: %+v", result)
			}
			if mustApplyPlan(t, plan) == 0 {
				t.Error("the same plan changed no file with the lock held")
			}
		})
	}
}

func TestUnshareCopiesManualLinksAndOmitsStoreLinks(t *testing.T) {
	t.Parallel()
	repoDir := fixture.CreateRepository(t, "linked", "pnpm")
	fixture.RunShell(t, repoDir, `install_dependencies; ln -s ../packages/ui node_modules/ui; ln -s "$PWD/node_modules" .claude/worktrees/linked/
		cd .claude/worktrees/pnpm; write_large_file ../../../../store/a a; mkdir -p node_modules/.pnpm; ln ../../../../store/a node_modules/.pnpm/a`)
	mustApplyPlan(t, buildUnsharePlan(t, repoDir))
	linkedDir := fixture.GetWorktreePath(repoDir, "linked")
	if actual := fixture.RunShell(t, linkedDir, `test ! -L node_modules; cd node_modules/ui; pwd -P`); actual != linkedDir+"/packages/ui" {
		t.Errorf("the workspace package resolves to %s", actual)
	}
	if actual := fixture.RunShell(t, fixture.GetWorktreePath(repoDir, "pnpm"), listHardlinksScript); actual != "node_modules/.pnpm/a" {
		t.Errorf("remaining hard links: %q", actual)
	}
}

func TestUnshareRefusesTreesThatAreNotRelocatable(t *testing.T) {
	t.Parallel()
	repoDir := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, repoDir, `write_file target/debug/app; write_file node_modules/.pnpm/a
		ln -s "$PWD/target" "$PWD/node_modules" .claude/worktrees/w/; write_file .claude/worktrees/w/Cargo.toml`)
	if plan := buildUnsharePlan(t, repoDir); plan.HasWork() || len(plan.Refusals) != 2 {
		t.Errorf("refusals: %+v", plan.Refusals)
	}
}

func TestEditRemainsDetectableInPrivateCopy(t *testing.T) {
	t.Parallel()
	repoDir := fixture.CreateRepository(t, "w")
	worktreeDir := fixture.GetWorktreePath(repoDir, "w")
	fixture.RunShell(t, repoDir, `install_dependencies; find node_modules -exec touch -t 202601010000 {} +
		ln -s ../../../node_modules .claude/worktrees/w/; echo edit >>.`+lodashIndexPath)
	fixture.RequireNoError(t, fixture.ShiftMtimes(worktreeDir, 3650*24*time.Hour))
	before := fixture.InspectRepository(t, repoDir).Worktrees[1]
	mustApplyPlan(t, buildUnsharePlan(t, repoDir))
	after := fixture.InspectRepository(t, repoDir).Worktrees[1]
	edits := after.Artifacts[0].ListEdits()
	if len(edits) != 1 || edits[0].Path() != worktreeDir+lodashIndexPath || after.LastActive.After(before.LastActive) {
		t.Errorf("edits: %v; LastActive changed from %v to %v", edits, before.LastActive, after.LastActive)
	}
}
