package main

const (
	isFleet = "test -d .claude/worktrees/npm-orphan"
	// Copying the corpus rewrites each .git file, which would count as activity.
	setUpFleet = `for w in .claude/worktrees/*; do touch -r "$w/.gitmodules" "$w/.git"; done; rm -rf .git/worktrees/npm-orphan`
	// startBusyProcess runs a process in one worktree until the script ends.
	startBusyProcess = `(cd .claude/worktrees/npm-busy; exec sleep 600) >/dev/null 2>&1 & trap "kill $!" EXIT; `
	// verifyFleetWork fails if a change, an untracked file, a commit or the busy worktree's install is gone.
	verifyFleetWork = `cd .claude/worktrees
		test -f npm-stray/plan.md; test -f yarn-stray/plan.md; test -f pnpm-stray/plan.md
		git -C npm-lockfile status --porcelain | grep -q package-lock.json
		git -C yarn-unpushed cat-file -e HEAD:work.md; git -C cargo-unpushed cat-file -e HEAD:work.md
		test -f npm-orphan/npm/package.json; test -f npm-busy/npm/node_modules/.package-lock.json
		cd ../..; wtjanitor restore --check`
	idleNodeWorktrees = ".claude/worktrees/npm-[!b]* .claude/worktrees/yarn-*"
)

func newFleetSweepTool(extraArguments string) tool {
	return tool{
		name:         "wtjanitor",
		script:       startBusyProcess + "wtjanitor sweep --recommended --yes --json " + extraArguments,
		verifyScript: verifyFleetWork,
		storesCopy:   true,
	}
}

// fleetJobs compare the bytes that the recommended sweep frees with those of scripts that lose files.
var fleetJobs = []job{
	{
		name:               "fleet",
		preconditionScript: isFleet,
		setupScript:        setUpFleet,
		isDestructive:      true,
		tolerance:          0.05,
		tools: []tool{
			newFleetSweepTool(""),
			{name: "find script", runsOnce: true, script: "find .claude/worktrees -name node_modules -prune -exec rm -rf {} +"},
			{name: "rm of idle worktrees", runsOnce: true, script: "rm -rf " + idleNodeWorktrees + " .claude/worktrees/pnpm-* .claude/worktrees/cargo-*"},
		},
	},
	{
		name:               "fleet-npm-yarn",
		preconditionScript: isFleet,
		setupScript:        setUpFleet,
		isDestructive:      true,
		tolerance:          0.05,
		tools: []tool{
			// Deduplication would add gains from the checkouts that stay.
			newFleetSweepTool("--dedupe=false --exclude pnpm-merged --exclude pnpm-stray --exclude cargo-merged --exclude cargo-unpushed"),
			{name: "rm of idle worktrees", runsOnce: true, script: "rm -rf " + idleNodeWorktrees},
		},
	},
}
