package sweep

// keptCase is a worktree that a sweep must keep.
type keptCase struct {
	name string
	// setup runs in the worktree before its mtimes are shifted, and afterAging runs afterwards.
	setup      string
	afterAging string
	// background is the script of a process that runs during the sweep.
	background   string
	capabilities []string
	expected     []Code
}

const addSubmoduleScript = `git init -q ../../../../lib; (cd ../../../../lib; write_file a; commit_all)
git submodule -q add "$PWD/../../../../lib" lib; commit_all; push_head`

const createConflictScript = `git branch side; write_file README.md ours; commit_all; push_head
git switch -q side; write_file README.md theirs; commit_all; push_head; git switch -q worktree-w
`

var keptCases = []keptCase{
	{name: "a new worktree of an old commit", afterAging: `touch "$(print_admin_dir)/HEAD"`, expected: []Code{CodeRecent}},
	{
		name:       "one edit deep in an ignored directory",
		setup:      `install_dependencies`,
		afterAging: `echo x >>node_modules/lodash/lib/index.js`,
		expected:   []Code{CodeRecent},
	},
	{name: "a deleted ignored file", setup: `write_file notes/a; write_file notes/b`, afterAging: `rm notes/a`, expected: []Code{CodeRecent}},
	{name: "a fresh reflog entry", afterAging: `unset GIT_COMMITTER_DATE; git commit -q --allow-empty -m x; push_head`, expected: []Code{CodeRecent}},
	{name: "a time in the future", afterAging: `touch -t 203701010000 README.md`, expected: []Code{CodeRecent}},

	{name: "a git lock", setup: `git worktree lock --reason "on a stick" .`, expected: []Code{CodeLocked}},
	{name: "a lock with no reason", setup: `git worktree lock .`, expected: []Code{CodeLocked}},
	{name: "a keep file", setup: `write_file .worktree-keep; commit_all; push_head`, expected: []Code{CodeLocked}},
	{name: "Claude Code's live lock", setup: `git worktree lock --reason "claude agent w (pid $PPID)" .`, expected: []Code{CodeLocked}},
	{name: "another tool's lock with a dead pid", setup: `git worktree lock --reason "mytool (pid $$)" .`, expected: []Code{CodeLocked}},

	{name: "a working directory", background: `cd apps/web; wait_for_test_end`, expected: []Code{CodeInUse}},
	{name: "only an open file", background: `exec 7<README.md; cd /; wait_for_test_end`, expected: []Code{CodeInUse}},
	{
		name:       "only a path in the arguments",
		background: `p=$PWD; cd /; exec sh -c 'echo ready; read -r _' sh "--project=$p/tsconfig.json"`,
		expected:   []Code{CodeInUse},
	},

	{name: "an edit", setup: `echo more >>README.md`, expected: []Code{CodeChanges}},
	{name: "a deleted file", setup: `rm -r apps/api`, expected: []Code{CodeChanges}},
	{name: "staged only", setup: `write_file README.md staged; git add README.md; git show HEAD:README.md >README.md`, expected: []Code{CodeChanges}},
	{name: "intent to add", setup: `write_file new; git add -N new`, expected: []Code{CodeChanges}},
	{name: "assume-unchanged", setup: `git update-index --assume-unchanged README.md; echo more >>README.md`, expected: []Code{CodeChanges}},
	{name: "skip-worktree", setup: `git update-index --skip-worktree README.md; echo more >>README.md`, expected: []Code{CodeChanges}},
	{
		name:     "the same size and mtime",
		expected: []Code{CodeChanges},
		afterAging: `git config core.trustctime false; git status -s; cp -p README.md ../was; tr o 0 <../was >README.md
			touch -r ../was README.md; rm ../was`,
	},
	{
		name:     "a lossy clean filter",
		expected: []Code{CodeChanges},
		setup: `git config filter.lossy.clean 'grep -v secret'; write_file .gitattributes 'README.md filter=lossy'; commit_all; push_head
			echo secret >>README.md; git add -u`,
	},
	{name: "a mode change that git is told to ignore", setup: `git config core.fileMode false; chmod +x README.md`, expected: []Code{CodeChanges}},
	{name: "a deletion under skip-worktree", setup: `git update-index --skip-worktree README.md; rm README.md`, expected: []Code{CodeChanges}},
	{name: "a file turned into a symlink", setup: `rm README.md; ln -s package.json README.md`, expected: []Code{CodeChanges}},
	{
		name:     "an edit outside the sparse cone",
		setup:    `git sparse-checkout set --cone apps/web; write_file apps/api/index.js mine`,
		expected: []Code{CodeChanges},
	},
	{
		name:         "an LFS file whose object is corrupt",
		capabilities: []string{"git-lfs"},
		expected:     []Code{CodeChanges},
		setup: `git lfs install --local --skip-repo; git lfs track '*.bin'; write_large_file a.bin a; commit_all; push_head
			for f in ../../../.git/lfs/objects/*/*/*; do rm -f $f; write_large_file $f z; done`,
	},
	{
		name:         "an LFS file whose object is missing",
		capabilities: []string{"git-lfs"},
		expected:     []Code{CodeChanges},
		setup: `git lfs install --local --skip-repo; git lfs track '*.bin'; write_large_file a.bin a; commit_all; push_head
			run_in_main rm -r .git/lfs/objects`,
	},

	{name: "an untracked file", setup: `write_file notes.md`, expected: []Code{CodeUntracked}},
	{
		name:     "untracked files hidden from status",
		setup:    `git config status.showUntrackedFiles no; write_file deep/er/notes.md`,
		expected: []Code{CodeUntracked},
	},
	{
		name:     "a file outside the sparse cone",
		setup:    `git sparse-checkout set --cone apps/web; write_file apps/api/notes.md`,
		expected: []Code{CodeUntracked},
	},
	{
		name:     "a node_modules that is not ignored",
		setup:    `write_file .gitignore; commit_all; push_head; install_dependencies`,
		expected: []Code{CodeUntracked},
	},
	{name: "a name that reads as pathspec magic", setup: `write_file './:(top).env'`, expected: []Code{CodeUntracked}},

	{name: "a commit with no upstream", setup: `write_file a; commit_all`, expected: []Code{CodeUnpushed}},
	{name: "a detached commit", setup: `git switch -q --detach; write_file a; commit_all`, expected: []Code{CodeUnpushed}},
	{name: "an unborn branch", setup: `git switch -q --orphan fresh`, expected: []Code{CodeUnpushed}},
	{name: "a commit only on another local branch", setup: `write_file a; commit_all; git branch copy; git tag v1`, expected: []Code{CodeUnpushed}},
	{
		name:     "a push hidden by a narrow refspec",
		setup:    `git remote set-branches origin main; write_file a; commit_all; push_head`,
		expected: []Code{CodeUnpushed},
	},
	{name: "no remote, and a commit of its own", setup: `git remote remove origin; write_file a; commit_all`, expected: []Code{CodeUnpushed}},
	{
		name:     "a remote that is the repository itself",
		setup:    `write_file a; commit_all; git remote add my/self "$PWD/../../.."; git fetch -q my/self`,
		expected: []Code{CodeUnpushed},
	},
	{
		name:     "a replace ref that fakes a push",
		setup:    `write_file a; commit_all; git replace --graft origin/main HEAD 2>/dev/null || true`,
		expected: []Code{CodeUnpushed},
	},
	{name: "work after a squash", setup: `write_file a; commit_all; squash_merge; write_file b; commit_all`, expected: []Code{CodeUnpushed}},
	{
		name:     "an empty commit in a squash",
		setup:    `write_file a; commit_all; git commit -q --allow-empty -m thought; squash_merge`,
		expected: []Code{CodeUnpushed},
	},
	{
		name:     "a change and its revert",
		setup:    `write_file a; commit_all; git rm -q a; commit_all; run_in_main write_file b; run_in_main commit_all; run_in_main push_head`,
		expected: []Code{CodeUnpushed},
	},
	{
		name:     "a squash that differs in whitespace",
		setup:    `write_file a 'x  y'; commit_all; run_in_main write_file a 'x y'; run_in_main commit_all; run_in_main push_head`,
		expected: []Code{CodeUnpushed},
	},
	{
		name:     "a squash that differs in mode",
		setup:    `write_file a; chmod +x a; commit_all; run_in_main write_file a; run_in_main commit_all; run_in_main push_head`,
		expected: []Code{CodeUnpushed},
	},
	{
		name:     "a match that is older than the tip",
		expected: []Code{CodeUnpushed},
		setup: `run_in_main write_file a; run_in_main commit_all; run_in_main push_head; write_file a
			GIT_COMMITTER_DATE="@$(($(date +%s) - 5000000)) +0000" commit_all again`,
	},
	{
		name:     "the same change to another block",
		expected: []Code{CodeUnpushed},
		setup: `blocks() { printf '%s\na\nb\nc\n%s\nd\ne\nf\n' staging $1 production $2 >cfg; }
			run_in_main blocks off off; run_in_main commit_all; git merge -q main; blocks off on; commit_all; run_in_main blocks on off
			run_in_main commit_all; run_in_main push_head`,
	},
	{
		name:     "a squash, with that rule turned off",
		setup:    `git config wtjanitor.squashMerges false; write_file a; commit_all; squash_merge`,
		expected: []Code{CodeUnpushed},
	},

	{name: "a paused rebase with a clean tree", setup: `GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i HEAD`, expected: []Code{CodeOperation}},
	{name: "a merge", setup: createConflictScript + `git merge -q -s ours --no-commit side`, expected: []Code{CodeOperation}},
	{name: "a cherry-pick", setup: createConflictScript + `git cherry-pick side || git checkout HEAD -- .`, expected: []Code{CodeOperation}},
	{name: "a revert", setup: `write_file a; commit_all; push_head; git revert -n HEAD; git checkout HEAD -- .`, expected: []Code{CodeOperation}},
	{name: "an am", setup: createConflictScript + `git format-patch -1 --stdout side | git am -q || true`, expected: []Code{CodeOperation}},
	{name: "a bisect", setup: `git bisect start`, expected: []Code{CodeOperation}},
	{name: "an index.lock", setup: `write_file "$(print_admin_dir)/index.lock"`, expected: []Code{CodeOperation}},
	{name: "a ref of its own", setup: `git update-ref refs/worktree/idea HEAD`, expected: []Code{CodeOperation}},

	{name: "a repository in an ignored directory", setup: `git init -q notes/lib`, expected: []Code{CodeNested}},
	{name: "a bare repository in an ignored directory", setup: `git init -q --bare notes/lib.git`, expected: []Code{CodeNested}},
	{name: "a nested worktree", setup: `add_worktrees inner; write_file .claude/worktrees/inner/draft`, expected: []Code{CodeNested}},
	{name: "a draft in a submodule", setup: addSubmoduleScript + `; write_file lib/draft`, expected: []Code{CodeNested}},
	{
		name:     "a dirty clone in an artifact",
		setup:    `git clone -q ../../../../origin.git node_modules/lib; write_file node_modules/lib/README.md`,
		expected: []Code{CodeNested},
	},
	{
		name:     "a stash in a clone in an artifact",
		setup:    `git clone -q ../../../../origin.git node_modules/lib; cd node_modules/lib; write_file README.md; git stash -q`,
		expected: []Code{CodeNested},
	},
	{
		name:     "an unpushed branch in a clone in an artifact",
		expected: []Code{CodeNested},
		setup: `git clone -q ../../../../origin.git node_modules/lib; cd node_modules/lib; git switch -qc fix; write_file a; commit_all
			git switch -q main`,
	},

	{
		name:     "a dropped commit in a clone in an artifact",
		expected: []Code{CodeNested},
		setup:    `git clone -q ../../../../origin.git node_modules/lib; cd node_modules/lib; write_file a; commit_all; git reset -q --hard origin/main`,
	},
	{
		name:     "a push to a mirror in the same artifact",
		expected: []Code{CodeNested},
		setup: `git clone -q --mirror ../../../../origin.git node_modules/cache; git clone -q node_modules/cache node_modules/lib
			cd node_modules/lib; write_file a; commit_all; push_head`,
	},
	{name: "a bare repository in an artifact", setup: `git clone -q --bare ../../../../origin.git node_modules/lib.git`, expected: []Code{CodeNested}},

	{
		name:     "an editable Python install",
		setup:    `run_in_main write_file notes/site-packages/__editable___a_finder.py "MAPPING = {'a': '$PWD/apps'}"`,
		expected: []Code{CodeReferenced},
	},
	{
		name:     "a sibling's own config",
		expected: []Code{CodeReferenced},
		setup:    `run_in_main add_worktrees other; git config extensions.worktreeConfig true; git -C ../other config --worktree core.hooksPath "$PWD/apps"`,
	},
	{
		name:     "a sibling's node_modules symlink",
		setup:    `install_dependencies; run_in_main ln -s "$PWD/node_modules" node_modules`,
		expected: []Code{CodeReferenced},
	},
	{name: "a relative symlink", setup: `write_file .env; run_in_main ln -s .claude/worktrees/w/.env .env`, expected: []Code{CodeReferenced}},
	{name: "the shared config", setup: `git config core.hooksPath "$PWD/apps"`, expected: []Code{CodeReferenced}},

	{name: "a dataset", setup: `git config wtjanitor.saveLimit 10KiB; mkdir notes; head -c 50000 /dev/urandom >notes/data`, expected: []Code{CodeTooMuchToSave}},
	{
		name:     "a target with no Cargo.toml",
		setup:    `git config wtjanitor.saveLimit 10KiB; mkdir target; head -c 50000 /dev/urandom >target/results`,
		expected: []Code{CodeTooMuchToSave},
	},

	{name: "a deleted .git file", afterAging: `rm .git`, expected: []Code{CodeMissing}},
	{
		name:       "a .git file that leads elsewhere",
		afterAging: `run_in_main add_worktrees other; git -C ../other worktree lock .; cp ../other/.git .git`,
		expected:   []Code{CodeMissing},
	},

	{
		name:         "an unreadable directory",
		setup:        `write_file notes/a`,
		afterAging:   `chmod 0 notes`,
		capabilities: []string{"permissions"},
		expected:     []Code{CodeUnknown},
	},
	{name: "an unreadable ignored file", setup: `write_file .env; chmod 0 .env`, capabilities: []string{"permissions"}, expected: []Code{CodeUnknown}},
	{
		name:         "another user's directory",
		setup:        `write_file notes/a; chown -R 1234 notes`,
		capabilities: []string{"mounts"},
		expected:     []Code{CodeUnknown},
	},
	{name: "a corrupt index", afterAging: `echo junk >"$(print_admin_dir)/index"`, expected: []Code{CodeUnknown}},
	{name: "a mirror, whose fetch would prune the pin", setup: `git config --add remote.origin.fetch '+refs/*:refs/*'`, expected: []Code{CodeUnknown}},
	{name: "a setting that cannot be read", setup: `git config wtjanitor.saveLimit 1,5GB`, expected: []Code{CodeUnknown}},
}
