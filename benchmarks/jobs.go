package main

import "slices"

const (
	forEachWorktree = "for w in .claude/worktrees/*; do "
	task1           = ".claude/worktrees/task-1"
	freshWorktree   = ".claude/worktrees/fresh"
	removeFresh     = "git worktree remove --force " + freshWorktree + "; git branch -D $(git branch --list '*fresh')"
	cleanFresh      = "git -C " + freshWorktree + " clean -fdXq"
	disableSparse   = "git -C " + task1 + " sparse-checkout disable; " + removeWorktreeConfig
	hasNpmTree      = "test -f node_modules/.package-lock.json"
	hardlink        = "dedupe --mode hardlink --accept-isolation-risk --yes"
	firstDirectory  = `"$(git ls-tree -d --name-only HEAD | head -n 1)"`
	// removeWorktreeConfig undoes what enabling a sparse checkout leaves in the config.
	removeWorktreeConfig = "git config --unset extensions.worktreeConfig; rm -f .git/worktrees/*/config.worktree"
	// hasNoWorkspaceLinks fails for a tree that a symlink cannot replace.
	hasNoWorkspaceLinks = `test -z "$(find node_modules -maxdepth 2 -type l ! -path '*/.bin/*')"`
)

var (
	report     = newWtjanitorTool("report").withParser(newTotalParser("allocated_bytes"))
	du         = newPeerTool("du", "-sk .").withParser(parseDuOutput)
	jdupesFind = newPeerTool("jdupes", "-rmq .").withParser(sumJdupesDuplicates)
	jdupesLink = newPeerTool("jdupes", "-rBq . >/dev/null")
	gitClean   = tool{name: "git clean", script: forEachWorktree + `git -C "$w" clean -fdXq; done`}
	gitLoop    = tool{
		name:           "git loop",
		script:         forEachWorktree + `git -C "$w" status --porcelain; git -C "$w" rev-list --count HEAD --not --remotes; done`,
		expectedOutput: "0",
	}
)

var jobs = slices.Concat(basicJobs, storeJobs, fleetJobs, tuningJobs)

var basicJobs = []job{
	{
		name:      "report",
		tolerance: 0.005,
		tools: []tool{
			report,
			du,
			newPeerTool("dua", "--format bytes .").withParser(parseLastLine),
			newPeerTool("dust", "-d 0 -P -b -c -o b .").withParser(parseLastLine),
			newPeerTool("gdu", "-nps --no-prefix .").withParser(parseLastLine),
			newPeerTool("btrfs", "filesystem du -s --raw .").withRestriction("btrfs").withParser(parseLastLine),
			{
				name:       "du + git status",
				script:     `du -sk .; git status --porcelain; ` + forEachWorktree + `git -C "$w" status --porcelain; done`,
				parseBytes: parseDuOutput,
			},
			{
				name:       "bare loop",
				script:     "benchmarks bare walk",
				parseBytes: parseLastLine,
			},
		},
	},
	{
		name:      "duplicates",
		tolerance: 0.03,
		tools: []tool{
			newWtjanitorTool("report --exact").withParser(newTotalParser("duplicate_bytes")).withName("wtjanitor --exact"),
			newWtjanitorTool("report").withParser(newTotalParser("duplicate_bytes")).withName("wtjanitor, sampled"),
			jdupesFind,
		},
	},
	{
		name:  "explain",
		tools: []tool{newWtjanitorTool("explain task-1").withExpectedOutput(`"answer": "pass"`)},
	},
	{
		name: "list",
		tools: []tool{
			newWtjanitorTool("list").withExpectedOutput("task-1"),
			{name: "git status loop", script: `git status --porcelain; ` + forEachWorktree + `git -C "$w" status --porcelain; done`},
		},
	},
	{
		name: "sweep-recent",
		tools: []tool{
			newWtjanitorTool("sweep --dry-run --older-than 9999d").withExpectedOutput(`"remove": []`),
			gitLoop,
		},
	},
	{
		name: "sweep-proved",
		tools: []tool{
			newWtjanitorTool("sweep --dry-run --older-than 0").withExpectedOutput(`"status": "planned"`),
			gitLoop,
		},
	},
	{
		name:             "dedupe",
		isDestructive:    true,
		requiresReflinks: true,
		tolerance:        0.03,
		tools: []tool{
			newWtjanitorTool("dedupe --yes"),
			jdupesLink,
			newPeerTool("fclones", "group --hidden --no-ignore . | fclones dedupe").withSingleRun(),
			// duperemove exits with status 22 when it finds no duplicates.
			newPeerTool("duperemove", "-rdq . >/dev/null || test $? = 22").withSingleRun(),
			{name: "bare loop", script: "benchmarks bare dedupe"},
		},
	},
	{
		name:             "dedupe-again",
		setupScript:      "wtjanitor dedupe --yes",
		requiresReflinks: true,
		tools: []tool{
			newWtjanitorTool("dedupe --yes").withExpectedOutput(`"files_changed": 0`),
			jdupesLink,
		},
	},
	{
		name:             "report-shared",
		setupScript:      "wtjanitor dedupe --yes",
		requiresReflinks: true,
		tolerance:        0.005,
		tools: []tool{
			report,
			du,
		},
	},
	{
		name:               "hardlink",
		preconditionScript: hasNpmTree,
		isDestructive:      true,
		tolerance:          0.03,
		verifyScript:       `test -n "$(find ` + task1 + ` -type f -links +1 | head -n 1)"`,
		tools: []tool{
			newWtjanitorTool(hardlink),
			newPeerTool("jdupes", "-rLq node_modules .claude/worktrees/*/node_modules >/dev/null"),
		},
	},
	{
		name:               "symlink",
		preconditionScript: hasNpmTree + "; " + hasNoWorkspaceLinks,
		isDestructive:      true,
		tolerance:          0.03,
		verifyScript:       "test -L " + task1 + "/node_modules",
		tools:              []tool{newWtjanitorTool("dedupe --mode symlink --accept-isolation-risk --yes")},
	},
	{
		name:               "unshare",
		preconditionScript: hasNpmTree,
		setupScript:        "wtjanitor " + hardlink,
		isDestructive:      true,
		tolerance:          0.03,
		verifyScript:       `test -z "$(find ` + task1 + `/node_modules -name package.json -links +1)"`,
		tools:              []tool{newWtjanitorTool("unshare task-1 --yes")},
	},
	{
		name:                   "remove",
		isDestructive:          true,
		tolerance:              0.03,
		recordBytesPerWorktree: 40 << 10,
		verifyScript:           `test -z "$(ls .claude/worktrees)"`,
		tools: []tool{
			newWtjanitorTool("sweep --older-than 0 --yes").withStoredCopy(),
			newWtjanitorTool("sweep --older-than 0 --discard-artifacts --yes").withName("wtjanitor --discard-artifacts"),
			{name: "git worktree remove", script: forEachWorktree + `git worktree remove "$w"; done`},
		},
	},
	{
		name:             "remove-shared",
		setupScript:      "wtjanitor dedupe --yes",
		requiresReflinks: true,
		isDestructive:    true,
		tolerance:        0.03,
		verifyScript:     "test ! -e " + task1,
		tools: []tool{
			newWtjanitorTool("remove task-1 --yes").withStoredCopy(),
			{name: "git worktree remove", script: "git worktree remove " + task1},
		},
	},
	{
		name:               "strip",
		preconditionScript: "test -d node_modules || test -d target",
		isDestructive:      true,
		tolerance:          0.03,
		verifyScript:       "test ! -e " + task1 + "/node_modules; test ! -e " + task1 + "/target",
		tools: []tool{
			newWtjanitorTool("strip .claude/worktrees/* --yes").withStoredCopy(),
			gitClean,
		},
	},
	{
		name:          "restore",
		setupScript:   "wtjanitor remove task-1 --yes",
		isDestructive: true,
		verifyScript:  "git -C " + task1 + " diff --quiet HEAD",
		tools: []tool{
			newWtjanitorTool("restore task-1").withUndo("wtjanitor remove task-1 --yes"),
			{name: "git worktree add", script: "git worktree add -q " + task1 + " worktree-task-1", undoScript: "git worktree remove " + task1},
		},
	},
	{
		name:          "sparse",
		isDestructive: true,
		tolerance:     0.03,
		verifyScript:  "git -C " + task1 + " sparse-checkout list",
		tools: []tool{
			newWtjanitorTool("sparse set -w task-1 " + firstDirectory + " --yes").withUndo(disableSparse),
			{name: "git sparse-checkout", script: "git -C " + task1 + " sparse-checkout set --cone " + firstDirectory, undoScript: disableSparse},
		},
	},
	{
		name:          "new",
		isDestructive: true,
		verifyScript:  "git -C " + freshWorktree + " diff --quiet HEAD",
		tools: []tool{
			newWtjanitorTool("new fresh").withUndo(removeFresh),
			{
				name:        "git worktree add + npm ci",
				restriction: "npm",
				undoScript:  removeFresh,
				script:      "git worktree add -q " + freshWorktree + "; cd " + freshWorktree + "; npm ci --no-audit --no-fund --prefer-offline",
			},
			{
				name:       "git worktree add",
				undoScript: removeFresh,
				script:     "git worktree add -q " + freshWorktree,
			},
		},
	},
	{
		name:               "seed",
		preconditionScript: hasNpmTree,
		setupScript:        "git worktree add -q " + freshWorktree,
		isDestructive:      true,
		verifyScript:       "test -f " + freshWorktree + "/node_modules/.package-lock.json",
		tools: []tool{
			newWtjanitorTool("seed fresh").withUndo(cleanFresh),
			newPeerTool("cp", "-a --reflink=auto node_modules "+freshWorktree+"/").withUndo(cleanFresh),
			{name: "bare loop", script: "benchmarks bare clone node_modules " + freshWorktree + "/node_modules", undoScript: cleanFresh},
		},
	},
}
