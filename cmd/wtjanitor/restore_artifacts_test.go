package main

import (
	"testing"

	"wtjanitor/internal/fixture"
)

// artifactPrelude runs in the main checkout, with the worktree at $w.
const artifactPrelude = `w=.claude/worktrees/w; echo dist/ >>.git/info/exclude
	run() { wtjanitor --yes "$@" >../output; }
	install() (cd $w; install_dependencies)
	build() { write_large_file $w/dist/index.js "$1"; }
	declare_dependencies() (cd $w; write_file package.json '{"dependencies": {"lodash": "1", "left-pad": "1"}}'; commit_all; push_head)
	count_records() { ls .git/wtjanitor/records | wc -l | tr -d ' '; }
`

func TestStoredFilesAreRestoredOrRetained(t *testing.T) {
	t.Parallel()
	cases := []struct{ name, script, expected string }{
		{name: "stray file after a strip", expected: "mine\nstray\n0", script: `
			install; write_file $w/node_modules/lodash/mine.js mine; run strip w
			write_file $w/node_modules/.DS_Store stray; run remove w; run restore w
			cat $w/node_modules/lodash/mine.js $w/node_modules/.DS_Store; run sweep --expire-after 0d; count_records`},
		{name: "rebuild after a pack", expected: "mine\n1\n2", script: `
			build v1; write_file $w/dist/notes.txt mine; run pack w; build v2; run remove w; run restore w
			cat $w/dist/notes.txt; grep -c 'without 1 stored file.*dist/index.js' ../output
			run sweep --expire-after 0d; count_records`},
		{name: "install after a strip", expected: "1\n2\n0", script: `
			install; write_file $w/node_modules/lodash/mine.js; run strip w; install; run remove w; run restore w
			grep -c 'without 1 stored file.*lodash/mine.js' ../output; run sweep --expire-after 0d; count_records
			run remove w; run sweep --expire-after 0d; count_records`},
		{name: "additions without artifacts", expected: "mine\nv2", script: `
			build v1; write_file $w/dist/notes.txt mine; run strip w; write_file $w/dist/new.js v2; run remove w
			run restore --no-artifacts w; run sweep --expire-after 0d; run unpack w; cat $w/dist/notes.txt $w/dist/new.js`},
		{name: "unpushed HEAD", expected: "1", script: `
			(cd $w; write_file unpushed; commit_all); rm -rf $w
			run remove w; run sweep --expire-after 0d; count_records`},
		{name: "moved after a strip", expected: "mine", script: `
			build v1; write_file $w/dist/notes.txt mine; run strip w; git worktree move $w ${w}2
			git worktree add -q -b second $w; run remove w; run restore w; test ! -e $w/dist
			run sweep --expire-after 0d; run remove w2; run restore w2; cat ${w}2/dist/notes.txt`},
		{name: "second strip", expected: "mine\n1", script: `
			install; write_file $w/node_modules/lodash/mine.js mine; run strip w
			write_large_file $w/node_modules/.cache/entry cache; run strip w; run unpack w
			cat $w/node_modules/lodash/mine.js; test -s $w/node_modules/.cache/entry
			run unpack w; grep -c 'Nothing is packed' ../output`},
		{name: "edited stub", expected: `{"name": "lodash"}` + "\nnewer\n2", script: `
			declare_dependencies; install; write_file $w/node_modules/lodash/fix.js older; run pack w
			echo >>$w/node_modules/lodash/package.json; write_file $w/node_modules/lodash/fix.js newer
			run remove w; run restore w; cat $w/node_modules/lodash/package.json $w/node_modules/lodash/fix.js
			grep -c -e displaced/lodash/package.json -e 'without.*lodash/fix.js' ../output`},
		{name: "package in a stub", expected: "package.json\nindex.js\n.git", script: `
			declare_dependencies; install; run pack w; rm -r $w/node_modules/lodash
			write_file $w/node_modules/lodash/package.json '{"version": "2"}'
			git clone -q ../origin.git $w/node_modules/clone; git -C $w/node_modules/clone gc -q
			run remove w; run restore w; ls $w/node_modules/lodash; ls $w/node_modules/left-pad/lib
			git -C $w/node_modules/clone rev-parse --git-dir`},
		{name: "file in a stub without artifacts", expected: "mine\nindex.js", script: `
			install; run pack w; write_file $w/node_modules/mine.txt mine; run remove w
			run restore --no-artifacts w; run unpack w; cat $w/node_modules/mine.txt; ls $w/node_modules/lodash/lib`},
	}
	for _, testCase := range cases {
		t.Run(testCase.name, func(t *testing.T) {
			t.Parallel()
			assertShellOutput(t, fixture.CreateRepository(t, "w"), artifactPrelude+testCase.script, testCase.expected)
		})
	}
}
