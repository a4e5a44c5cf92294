package seed

import (
	"testing"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/sparse"
)

func TestCheckOutMatchesGit(t *testing.T) {
	t.Parallel()
	fixture.RequireReflinks(t)
	for name, testCase := range map[string]struct {
		setup         string
		expectsClones bool
	}{
		"attributes":  {setup: `true`, expectsClones: true},
		"split index": {setup: `git config core.splitIndex true; git config index.version 4`, expectsClones: true},
		"autocrlf":    {setup: `git config core.autocrlf true`, expectsClones: false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repoPath := fixture.CreateRepository(t)
			fixture.RunShell(t, repoPath, `printf '%s\n' '*.bat eol=crlf' 'stamped ident' 'conf filter=s' >.gitattributes
				git config filter.s.clean 'sed s/=..../=none/'
				for f in plain a.bat edited run.sh private 'deep/é f'; do write_large_file "$f" x; done
				write_file stamped '$Id$'; write_file conf key=1234; : >empty; ln -s plain link; chmod +x run.sh; commit_all
				chmod 600 private; write_large_file edited y; git update-index --assume-unchanged edited
				`+testCase.setup+`
				git worktree add -q --detach ../expected; git worktree add -q --detach --no-checkout ../actual; sleep 0.05`)
			path := disk.ResolvePath(repoPath + "/../actual")
			// A clone is backdated by one second, and a file that git writes is not.
			cloneMtimeLimit := time.Now().Add(-time.Second / 2).UnixNano()
			repo := fixture.OpenRepository(t, repoPath)
			err := checkOut(t.Context(), fixture.AcquireLock(t, repo), repo.FindWorktreeContaining(path), sparse.Cone{IsFull: true}, progress.Discard)
			fixture.RequireNoError(t, err)
			fixture.RunShell(t, path, `diff -r -x .git . ../expected; git diff-index --exit-code HEAD
				test "$(ls -l private | cut -c -10)" = "$(ls -l plain | cut -c -10)"`)
			for _, name := range []string{"plain", "run.sh", "deep/é f"} {
				info, err := disk.Lstat(path + "/" + name)
				fixture.RequireNoError(t, err)
				if isCloned := info.Mtime < cloneMtimeLimit; isCloned != testCase.expectsClones {
					t.Errorf("%s: isCloned is %v, expected %v", name, isCloned, testCase.expectsClones)
				}
			}
		})
	}
}
