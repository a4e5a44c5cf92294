package sweep

// removableCases must be removed when idle, and restored unchanged.
var removableCases = []struct {
	name  string
	setup string
	// check runs in the restored worktree.
	check        string
	capabilities []string
}{
	{name: "a branch with no commits of its own"},
	{name: "a pushed branch", setup: `write_file a; commit_all; push_head`},
	{name: "a detached HEAD on a pushed commit", setup: `git switch -q --detach`},
	{name: "no remote, and nothing of its own", setup: `git remote remove origin`},
	{
		name: "ignored files and artifacts",
		setup: `install_dependencies; write_file apps/web/.next/page; write_file .env; chmod 600 .env; write_file notes/a/b
			mkdir notes/empty; ln -s ../.env notes/link; mkfifo notes/pipe`,
		check: `test -f node_modules/lodash/lib/index.js; test -f apps/web/.next/page`,
	},
	{
		name:         "unusual names",
		capabilities: []string{"linux"},
		setup:        `write_file "notes/$(printf 'a\nb\033[31m\377')"; write_file "notes/$(printf '%0200d' 1)/$(printf '%0200d' 2)"`,
	},
	{name: "a sparse checkout", setup: `git sparse-checkout set --cone apps/web`, check: `test "$(git sparse-checkout list)" = apps/web`},
	{name: "a sparse index", setup: `git sparse-checkout set --cone --sparse-index apps/web`, check: `test ! -e apps/api`},
	{name: "a split index of version 4", setup: `git update-index --index-version 4 --split-index`},
	{name: "core.splitIndex", setup: `git config core.splitIndex true; git update-index --split-index`},
	{
		name: "CRLF conversion",
		setup: `write_file .gitattributes '*.md text eol=crlf'; commit_all; push_head; rm README.md; git checkout -q README.md
			grep -q "$(printf '\r')" README.md`,
	},
	{
		name:         "LFS files that the repository holds",
		capabilities: []string{"git-lfs"},
		setup:        `git lfs install --local --skip-repo; git lfs track '*.bin'; chmod 644 .gitattributes; write_large_file a.bin a; commit_all; push_head`,
	},
	{name: "a stash made there", setup: `write_file README.md idea; git stash -q`, check: `test "$(git show stash:README.md)" = idea`},
	{name: "a finished rebase", setup: createConflictScript + `git rebase side || git rebase --skip; git rev-parse HEAD >"$(print_admin_dir)/MERGE_RR"`},
	{
		name:  "an uninitialised submodule",
		setup: `mkdir lib; git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),lib"; git commit -qm lib; push_head`,
	},
	{name: "read-only directories", setup: `install_dependencies; write_file notes/a/b; chmod -R a-w node_modules notes`},
	{
		name:  "Claude Code's stale lock",
		setup: `git worktree lock --reason "claude session w (pid $$ start 1)" .`,
		check: `test ! -e "$(print_admin_dir)/locked"`,
	},
	{name: "a lock whose pid was reused", capabilities: []string{"linux"}, setup: `git worktree lock --reason "claude agent w (pid $PPID start 1)" .`},
	{
		name:  "an artifact symlink",
		setup: `run_in_main install_dependencies; ln -s ../../../node_modules node_modules`,
		check: `test -L node_modules; test -s node_modules/lodash/lib/index.js`,
	},
	{
		name:  "other tools' markers",
		setup: `write_file "$(print_admin_dir)/CLAUDE_BASE" x; write_file "$(print_admin_dir)/tool/state" y`,
		check: `test "$(cat "$(print_admin_dir)/tool/state")" = y`,
	},
	{name: "a clean clone in an artifact", setup: `git clone -q ../../../../origin.git node_modules/lib`},
	{
		name:  "what a clone in an artifact ignores",
		setup: `git clone -q ../../../../origin.git node_modules/lib; write_file node_modules/lib/.env`,
		check: `test -f node_modules/lib/.env`,
	},
	{
		name:  "a shallow clone of a tag in an artifact",
		setup: `git push -q origin HEAD:refs/tags/v1; git clone -q --depth 1 -b v1 "file://$PWD/../../../../origin.git" node_modules/lib`,
	},
	{
		name:  "SwiftPM's mirror and checkout",
		setup: `git clone -q --mirror ../../../../origin.git node_modules/cache; git clone -q --shared node_modules/cache node_modules/lib`,
	},
	{
		name:  "a symlink checked out as a file",
		setup: `ln -s README.md link; commit_all; push_head; git config core.symlinks false; rm link; git checkout -q link`,
	},
	{name: "hard links among ignored files", setup: `write_file .env; ln .env copy.log`, check: `test .env -ef copy.log`},
	{
		name: "a secret that its artifact's own rules ignore",
		setup: `write_file Anchor.toml; write_file Cargo.toml; write_file .gitignore; commit_all; push_head
			write_file target/.gitignore '*'; write_file target/deploy/a-keypair.json`,
	},
	{name: "a stray .git in an artifact", setup: `install_dependencies; write_file node_modules/lodash/.git; mkdir node_modules/left-pad/.git`},
	{name: "a secret in an artifact", setup: `write_file Cargo.toml; commit_all; push_head; write_file target/deploy/shop-keypair.json key`},
	{name: "a squash merge", setup: `write_file a; commit_all; write_file b; commit_all; squash_merge`},
	{
		name:  "a squash merge that main has built on",
		setup: `write_file a; commit_all; squash_merge; run_in_main write_file a later; run_in_main commit_all; run_in_main push_head`,
	},
	{
		name: "a squash merge after main changed the same file",
		setup: `echo eleven >>README.md; commit_all; run_in_main sh -c '{ echo zero; cat README.md; } >new; mv new README.md'
			run_in_main commit_all; run_in_main push_head; squash_merge`,
	},
	{
		name: "a squash of a branch that merged main",
		setup: `write_file a; commit_all; run_in_main write_file m; run_in_main commit_all; run_in_main push_head
			git merge -q --no-edit main; write_file b; commit_all; squash_merge`,
	},
	{
		name: "a rebase merge",
		setup: `write_file a; commit_all; write_file b; commit_all; run_in_main write_file m; run_in_main commit_all m
			run_in_main git cherry-pick main..worktree-w; run_in_main push_head`,
	},
	{
		name:  "an amended-away commit",
		setup: `write_file a secret; commit_all; write_file a public; git commit -qa --amend -m public; push_head`,
		check: `test "$(git show 'HEAD@{1}:a')" = secret`,
	},
	{
		name:  "a commit that only ORIG_HEAD names",
		setup: `write_file a lost; commit_all; git reset -q --hard HEAD~; git reflog expire --expire=all --all; git switch -q --detach`,
		check: `git show ORIG_HEAD:a`,
	},
}
