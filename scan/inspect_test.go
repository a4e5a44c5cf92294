package scan_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan"
)

func TestArtifactRequiresMoreThanMatchingName(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t)
	fixture.RunShell(t, mainPath, `printf '%s\n' .venv/ bin/ dist/ out/ __pycache__/ >>.gitignore
		git config wtjanitor.artifact dist
		install_dependencies
		for path in apps/web/.next/a apps/api/node_modules/a rust/Cargo.toml rust/target/a java/pom.xml java/target/a \
			archery/target/a py/.venv/pyvenv.cfg py/a.py py/__pycache__/a fake/.venv/a net/app.csproj net/bin/a tools/bin/a \
			php/composer.json php/vendor/a apps/web/dist/a out/a net/obj/a android/build.gradle android/build/signing.log; do
			write_file "$path"
		done
		git add -f apps/api/node_modules/a
		write_file net/.gitignore 'obj/*'`)
	var actual []string
	for _, a := range fixture.InspectRepository(t, mainPath).Worktrees[0].Artifacts {
		actual = append(actual, a.RelativePath)
	}
	expected := []string{
		"apps/web/.next", "apps/web/dist", "java/target", "net/bin", "net/obj",
		"node_modules", "out", "py/.venv", "py/__pycache__", "rust/target",
	}
	assertEqual(t, "artifacts", expected, actual)
}

func TestStatusAndGcDoNotCountAsActivity(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(mainPath, "w"), fixture.CommitAge))
	before := fixture.InspectRepository(t, mainPath).Worktrees[1].LastActive
	fixture.RunShell(t, mainPath, `git -C .claude/worktrees/w status; git -c gc.reflogExpire=never gc -q`)
	assertEqual(t, "LastActive", before, fixture.InspectRepository(t, mainPath).Worktrees[1].LastActive)
}

func TestInspectingSplitIndexOfCloneIsNotActivity(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, mainPath, `clone=.claude/worktrees/w/node_modules/lib
		git clone -q ../origin.git $clone; git -C $clone update-index --split-index`)
	fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(mainPath, "w"), fixture.CommitAge))
	before := fixture.InspectRepository(t, mainPath).Worktrees[1].LastActive
	assertEqual(t, "LastActive", before, fixture.InspectRepository(t, mainPath).Worktrees[1].LastActive)
}

func TestFilterOfDependencyIsNeverRun(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t)
	fixture.RunShell(t, mainPath, `git clone -q ../origin.git node_modules/lib
		cd node_modules/lib
		git config filter.own.smudge 'touch ../ran'
		write_file .git/info/attributes '* filter=own'
		write_file README.md`)
	w := fixture.InspectRepository(t, mainPath).Worktrees[0]
	assertEqual(t, "entries of node_modules", "lib", fixture.RunShell(t, mainPath, `ls node_modules`))
	assertEqual(t, "nested count", 1, len(w.Nested))
	blocker, isBlocked := errors.AsType[*scan.BlockerError](w.FindArtifactAt("node_modules").FindBlocker())
	if !isBlocked {
		t.Fatal("expected a BlockerError for node_modules")
	}
	assertEqual(t, "blocker kind", scan.BlockerNested, blocker.Kind)
	assertEqual(t, "nested kind", scan.NestedRepository, blocker.Nested.Kind)
	assertEqual(t, "nested path", "node_modules/lib", blocker.Nested.Path)
}

func TestOperationsAreTyped(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "w")
	fixture.RunShell(t, fixture.GetWorktreePath(mainPath, "w"), `git bisect start; git bisect bad; git update-ref refs/worktree/saved HEAD`)
	expected := []scan.Operation{{Kind: scan.OperationBisect}, {Kind: scan.OperationPrivateRef, Ref: "refs/worktree/saved"}}
	assertEqual(t, "operations", expected, fixture.InspectRepository(t, mainPath).Worktrees[1].Operations)
}

func TestCrossReferencesNameSourceAndTarget(t *testing.T) {
	t.Parallel()
	mainPath := fixture.CreateRepository(t, "a", "b")
	fixture.RunShell(t, mainPath, `cd .claude/worktrees
		(cd b; install_dependencies)
		ln -s ../b/node_modules a/node_modules
		write_file a/lib/site-packages/editable.pth "$PWD/b/apps"
		mkdir -p b/cache/objects
		write_file ../../.git/objects/info/alternates "$PWD/b/cache/objects"
		git config core.hooksPath "$PWD/b/hooks"`)
	snapshot := fixture.InspectRepository(t, mainPath)
	source := snapshot.Repo.Worktrees[1]
	target := snapshot.Repo.Worktrees[2]
	expected := []scan.CrossReference{
		{Source: source, Target: target, SourcePath: source.Path + "/node_modules", TargetPath: target.Path + "/node_modules", IsDependencyTree: true},
		{Source: source, Target: target, SourcePath: source.Path + "/lib/site-packages/editable.pth", TargetPath: target.Path + "/apps"},
		{Target: target, SourcePath: mainPath + "/.git/objects/info/alternates", TargetPath: target.Path + "/cache/objects"},
		{Target: target, ConfigKey: "core.hookspath", TargetPath: target.Path + "/hooks"},
	}
	byIdentity := cmp.Comparer(func(a, b *scan.Worktree) bool { return a == b })
	assertEqual(t, "references into b", expected, snapshot.ListReferencesInto(target), byIdentity)
	assertEqual(t, "references from a", expected[:2], snapshot.ListReferencesFrom(source), byIdentity)
	assertEqual(t, "references into a", nil, snapshot.ListReferencesInto(source), byIdentity)
}
