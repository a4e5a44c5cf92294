package main

import (
	"strconv"
	"testing"

	"wtjanitor/internal/fixture"
)

// newSetupScript gives the main checkout dependencies, an included file and a hook that counts its runs.
const newSetupScript = `install_dependencies; write_file .worktreeinclude .env; write_file .env
	write_file .git/hooks/post-checkout 'echo run >>hook.log'; chmod +x .git/hooks/post-checkout
	verify_worktree() (
		cd "$1"; test -z "$(git status --porcelain)"; test -f .env; test -f README.md; test "$(cat hook.log)" = run
		test -f node_modules/lodash/lib/index.js; test "$(git branch --show-current)" = "worktree-${1##*/}"
	)
`

func TestKilledNewIsCompletedByTheRetry(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"intent", "registered", "prepared", "moved", "linked", "deleted"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			fixture.RunShell(t, fixture.CreateRepository(t), newSetupScript+`
				if KILL_AFTER=`+step+` wtjanitor new w; then exit 1; fi
				verify_worktree "$(wtjanitor new w)"
				test "$(ls -A .claude/worktrees)" = w; test "$(ls .git/worktrees)" = w; test ! -e .git/wtjanitor/pending`)
		})
	}
}

func TestParallelNewHooksSucceedWhileTheRepositoryIsLocked(t *testing.T) {
	t.Parallel()
	const hookCount = 20
	mainPath := fixture.CreateRepository(t)
	fixture.AcquireLock(t, fixture.OpenRepository(t, mainPath))
	// A sparse worktree and a missing ignore rule make each run edit files that all worktrees share.
	fixture.RunShell(t, mainPath, newSetupScript+`
		sed /worktrees/d .gitignore >new; mv new .gitignore
		write_file .claude/settings.json '{"worktree": {"sparsePaths": ["apps/web"]}}'
		names=$(seq -f w%g `+strconv.Itoa(hookCount)+`)
		for name in $names; do
			echo "{\"cwd\": \"$PWD\", \"name\": \"$name\"}" | wtjanitor new --hook >"../$name.path" 2>"../$name.log" &
		done
		wait
		if grep wtjanitor: ../*.log; then exit 1; fi
		for name in $names; do verify_worktree "$(cat "../$name.path")"; done
		test "$(grep -c worktrees .git/info/exclude)" = 1`)
}
