package seed

import (
	"errors"
	"os"
	"reflect"
	"testing"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/scan"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunTests(m)) }

func buildPlan(t *testing.T, worktreePath string) *Plan {
	t.Helper()
	worktree := fixture.OpenRepository(t, worktreePath).FindWorktreeContaining(worktreePath)
	plan, err := NewPlan(t.Context(), worktree, Options{Mode: dedupe.Reflink}, progress.Discard)
	fixture.RequireNoError(t, err)
	return plan
}

func applyPlan(t *testing.T, plan *Plan) Result {
	t.Helper()
	result, err := plan.Apply(t.Context(), fixture.AcquireLock(t, plan.Worktree.Repo), progress.Discard)
	fixture.RequireNoError(t, err)
	return result
}

// getRootCause returns the reason inside a SourceError, without the Destination pointer.
func getRootCause(err error) error {
	if refusal, ok := errors.AsType[*RefusalError](err); ok {
		return &RefusalError{Reason: refusal.Reason, Path: refusal.Path}
	}
	if sourceErr, ok := errors.AsType[*SourceError](err); ok {
		return sourceErr.Err
	}
	return err
}

// Fragments of the scripts that prepare a source.
const (
	editLodash   = `touch -t 202001010000 node_modules/lodash/package.json; `
	addPatch     = `write_file patches/lodash+1.0.0.patch '+++ b/node_modules/lodash/lib/index.js'; `
	commitToBoth = `commit_all; git -C .claude/worktrees/w merge -q main; `
	switchToYarn = `git mv package-lock.json yarn.lock; ` + commitToBoth + `mv node_modules/.package-lock.json node_modules/.yarn-integrity; `
	setResolved  = `set_resolved() { sed "s/version/resolved\": \"$1\", \"version/" package-lock.json >new; mv new package-lock.json; }; set_resolved `
)

func TestSourceSelection(t *testing.T) {
	t.Parallel()
	newRefusal := func(reason Reason, path string) error { return &RefusalError{Reason: reason, Path: path} }
	editedError := newRefusal(ReasonEdited, "node_modules/lodash/lib/index.js")
	for name, testCase := range map[string]struct {
		setup    string
		expected error
	}{
		"finished install":                     {},
		"lockfile checked out again":           {setup: `touch -t 203001010000 package-lock.json`},
		"fallback to a linked worktree":        {setup: `add_worktrees other; (cd .claude/worktrees/other; install_dependencies); echo >>package-lock.json`},
		"patch-package patch":                  {setup: editLodash + addPatch + commitToBoth},
		"Yarn install":                         {setup: switchToYarn},
		"changed scripts":                      {setup: `echo '{"name": "api", "scripts": {"test": "true"}}' >apps/api/package.json`},
		"stray lockfile in a workspace member": {setup: switchToYarn + `write_file apps/web/package-lock.json {}; ` + commitToBoth},
		"stray lockfile of another manager":    {setup: `write_file pnpm-lock.yaml; ` + commitToBoth},
		"cache in a package":                   {setup: `sleep 0.02; write_file node_modules/lodash/.cache/a`},
		"slow install script":                  {setup: editLodash + `write_file node_modules/lodash/binding.gyp; touch node_modules/.package-lock.json`},
		"slow parallel extraction": {setup: `touch -t 202001010000.00 node_modules/lodash/package.json
			touch -t 202001010000.08 node_modules/left-pad/package.json node_modules/left-pad/lib/index.js
			touch -t 202001010000.16 node_modules/lodash/lib/index.js`},
		"edit just after the install": {setup: `sleep 0.02; echo >>node_modules/lodash/lib/index.js`, expected: editedError},
		"deleted file": {
			setup:    `sleep 0.02; rm node_modules/lodash/lib/index.js`,
			expected: newRefusal(ReasonDirectoryModified, "node_modules/lodash/lib"),
		},
		"caches in a workspace member of the destination": {
			setup:    `write_file .claude/worktrees/w/apps/web/node_modules/.vite/a`,
			expected: newRefusal(ReasonOccupiedByCaches, "apps/web/node_modules"),
		},
		"local archive": {setup: setResolved + `file:lib.tgz; ` + commitToBoth},
		"stale Yarn install": {
			setup:    switchToYarn + `touch -t 202001010000 node_modules/.yarn-integrity`,
			expected: &pkgmgr.StaleInstallError{LockfileName: "yarn.lock"},
		},
		"copied local directory": {
			setup:    setResolved + `file:lib; ` + commitToBoth,
			expected: newRefusal(ReasonLocalDirectoryPackage, "package-lock.json"),
		},
		"copied local directory in Yarn": {
			setup:    switchToYarn + `write_file yarn.lock '"lib@file:lib":'; ` + commitToBoth,
			expected: newRefusal(ReasonLocalDirectoryPackage, "yarn.lock"),
		},
		"nothing installed":  {setup: `rm -r node_modules`, expected: newRefusal(ReasonNoSource, "node_modules")},
		"different lockfile": {setup: `echo >>package-lock.json`, expected: newRefusal(ReasonInputDiffers, "package-lock.json")},
		"different workspace manifest": {
			setup:    `echo '{"dependencies": {"a": "1"}}' >apps/web/package.json`,
			expected: newRefusal(ReasonInputDiffers, "apps/web/package.json"),
		},
		"patch only in the source": {
			setup:    `write_file patches/lodash+1.0.0.patch`,
			expected: newRefusal(ReasonInputDiffers, "patches/lodash+1.0.0.patch"),
		},
		"unfinished install": {
			setup: `rm node_modules/.package-lock.json`,
			expected: &pkgmgr.MissingMarkerError{
				DirName:       "node_modules",
				ExpectedNames: []string{".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml"},
			},
		},
		"different installed version": {
			setup:    `sed 's/"1"/"2"/' package-lock.json >node_modules/.package-lock.json`,
			expected: &pkgmgr.PackageMismatchError{Path: "node_modules/left-pad"},
		},
		"deleted package":          {setup: `rm -r node_modules/lodash`, expected: &pkgmgr.PackageMismatchError{Path: "node_modules/lodash"}},
		"emptied package":          {setup: `rm -r node_modules/lodash/*`, expected: &pkgmgr.PackageMismatchError{Path: "node_modules/lodash"}},
		"extraneous package":       {setup: `write_file node_modules/extra/package.json`, expected: &pkgmgr.PackageMismatchError{Path: "node_modules/extra"}},
		"manual edit":              {setup: editLodash, expected: editedError},
		"edit through a hard link": {setup: editLodash + `ln node_modules/lodash/lib/index.js ../link`, expected: editedError},
		"edit after a patch":       {setup: addPatch + `touch -t 203001010000 node_modules/lodash/lib/index.js`, expected: editedError},
		"caches in the destination": {
			setup:    `write_file .claude/worktrees/w/node_modules/.vite/a`,
			expected: newRefusal(ReasonOccupiedByCaches, "node_modules"),
		},
		"no lockfile in the destination": {setup: `rm .claude/worktrees/w/package-lock.json`, expected: newRefusal(ReasonNoLockfile, "node_modules")},
		"pnpm tree":                      {setup: `mkdir node_modules/.pnpm`, expected: newRefusal(ReasonPathBound, "node_modules")},
		"absolute symlink into the source": {
			setup:    `ln -s "$PWD/packages/ui" node_modules/ui`,
			expected: newRefusal(ReasonPathBoundSymlink, "node_modules/ui"),
		},
		"relative symlink out of the source": {
			setup:    `ln -s ../../lib node_modules/lib`,
			expected: newRefusal(ReasonPathBoundSymlink, "node_modules/lib"),
		},
		"not ignored in the destination": {
			setup:    `write_file .claude/worktrees/w/.gitignore`,
			expected: newRefusal(ReasonNotIgnored, "apps/web/node_modules/"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoPath := fixture.CreateRepository(t, "w")
			fixture.RunShell(t, repoPath, `install_dependencies; cp -R node_modules apps/web/
				rm -r apps/web/node_modules/*/package.json apps/web/node_modules/.p*; touch node_modules/.package-lock.json
				`+testCase.setup)
			worktreePath := fixture.GetWorktreePath(repoPath, "w")
			install := applyPlan(t, buildPlan(t, worktreePath)).Installs[0]
			if actual := getRootCause(install.Refusal); !reflect.DeepEqual(actual, testCase.expected) {
				t.Errorf("refusal is %v, expected %v", actual, testCase.expected)
			}
			if isSeeded := disk.Exists(worktreePath + "/node_modules/lodash/lib/index.js"); isSeeded != (testCase.expected == nil) {
				t.Errorf("isSeeded is %v with refusal %v", isSeeded, install.Refusal)
			}
			isFromMain := len(install.Trees) > 0 && install.Trees[0].Worktree.IsMain
			if hasNestedTree := disk.Exists(worktreePath + "/apps/web/node_modules/lodash"); hasNestedTree != isFromMain {
				t.Errorf("hasNestedTree is %v, expected %v", hasNestedTree, isFromMain)
			}
		})
	}
}

func TestVenvIsReportedAndNotCopied(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t)
	fixture.RunShell(t, repoPath, `git rm -q package-lock.json; write_file uv.lock; write_file fixtures/package-lock.json; commit_all
		add_worktrees w; write_file .venv/pyvenv.cfg; write_file .venv/.gitignore '*'`)
	installs := buildPlan(t, fixture.GetWorktreePath(repoPath, "w")).Installs
	if len(installs) != 1 || installs[0].Lockfile.Manager.InstallCommand != "uv sync" || installs[0].Trees != nil {
		t.Errorf("installs are %+v, expected one for uv sync without trees", installs)
	}
}

func TestSourceThatChangesAfterPlanningIsNotUsed(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, repoPath, `install_dependencies`)
	plan := buildPlan(t, fixture.GetWorktreePath(repoPath, "w"))
	fixture.RunShell(t, repoPath, `write_file node_modules/added/package.json`)
	install := applyPlan(t, plan).Installs[0]
	if refusal, ok := errors.AsType[*RefusalError](install.Refusal); !ok || refusal.Reason != ReasonSourceChanged {
		t.Errorf("refusal is %v, expected %q", install.Refusal, ReasonSourceChanged)
	}
	if remaining := fixture.RunShell(t, repoPath, `ls -d .git/wtjanitor .claude/worktrees/w/node_modules 2>/dev/null || true`); remaining != "" {
		t.Errorf("paths remain after the failed copy: %q", remaining)
	}
	if planned := plan.Installs[0]; len(planned.Trees) != 1 || planned.Refusal != nil {
		t.Errorf("Apply modified the plan: %+v", planned)
	}
}

func TestAnotherSourceReplacesOneThatDisappears(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "other", "w")
	fixture.RunShell(t, repoPath, `install_dependencies; cd .claude/worktrees/other; install_dependencies`)
	plan := buildPlan(t, fixture.GetWorktreePath(repoPath, "w"))
	fixture.RunShell(t, repoPath, `rm -r node_modules`)
	install := applyPlan(t, plan).Installs[0]
	if len(install.Trees) != 1 || install.Trees[0].Worktree.GetLabel() != "other" {
		t.Errorf("refusal is %v, expected a copy from the worktree other", install.Refusal)
	}
	fixture.RunShell(t, plan.Worktree.Path, `diff -r node_modules ../other/node_modules`)
}

func TestUnusableSiblingsAreNotWalked(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "unfinished", "manifest", "w")
	fixture.RunShell(t, repoPath, `cd .claude/worktrees/unfinished; install_dependencies; rm node_modules/.package-lock.json
		cd ../manifest; install_dependencies; echo '{"name": "other"}' >package.json`)
	destination := buildPlan(t, fixture.GetWorktreePath(repoPath, "w")).Worktree
	p := &planner{snapshot: &scan.Snapshot{Repo: destination.Repo}, destination: destination, reporter: progress.Discard}
	if installs := p.planInstalls(t.Context()); installs[0].Refusal == nil || len(p.snapshot.Worktrees) > 0 {
		t.Errorf("refusal is %v after walking %d worktrees, expected one without any walk", installs[0].Refusal, len(p.snapshot.Worktrees))
	}
}

func TestIncludedFileNeverReplacesTrackedPath(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, repoPath, `write_file .env secret; write_file a.log; write_file .worktreeinclude '*'
		cd .claude/worktrees/w; write_file .env template; git add -f .env; commit_all; rm .env`)
	files := buildPlan(t, fixture.GetWorktreePath(repoPath, "w")).Included.Files
	if len(files) != 1 || files[0].Name() != "a.log" {
		t.Errorf("the plan copies %d files, expected only a.log", len(files))
	}
}

func TestApplyRequiresTheRepositoryLock(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, repoPath, `install_dependencies`)
	otherLock := fixture.AcquireLock(t, fixture.OpenRepository(t, fixture.CreateRepository(t)))

	plan := buildPlan(t, fixture.GetWorktreePath(repoPath, "w"))
	_, err := plan.Apply(t.Context(), otherLock, progress.Discard)
	if !errors.Is(err, removal.ErrNotLocked) || disk.Exists(plan.Worktree.Path+"/node_modules") {
		t.Errorf("Plan.Apply returned %v, expected ErrNotLocked and no change", err)
	}

	createPlan, err := NewCreatePlan(t.Context(), plan.Worktree.Repo, Request{Name: "new", WorkingDir: repoPath}, plan.Options)
	fixture.RequireNoError(t, err)
	_, err = createPlan.Apply(t.Context(), otherLock, progress.Discard)
	if !errors.Is(err, removal.ErrNotLocked) || disk.Exists(createPlan.Path) {
		t.Errorf("CreatePlan.Apply returned %v, expected ErrNotLocked and no change", err)
	}
}
