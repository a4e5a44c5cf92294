package main

import (
	"testing"

	"wtjanitor/internal/fixture"
)

func TestGenericOutputIsCopiedOnlyIfIncluded(t *testing.T) {
	t.Parallel()
	fixture.RunShell(t, fixture.CreateRepository(t), `printf 'dist/\ncoverage/\n' >>.git/info/exclude; echo dist/ >.worktreeinclude
		write_file dist/assets/app.js; write_file coverage/lcov.info
		wtjanitor new task; cd .claude/worktrees/task; test -f dist/assets/app.js; test ! -e coverage`)
}
