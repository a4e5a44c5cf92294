package main

const (
	// ownIgnoreRules is a conditional include, with which no two worktrees share an answer from git.
	ownIgnoreRules = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=includeIf.onbranch:none.path GIT_CONFIG_VALUE_0=none"
)

// newTuningTools returns a wtjanitor command, and the same command with assignments that turn a mechanism off.
func newTuningTools(arguments, assignments string) []tool {
	tuned := newWtjanitorTool(arguments)
	untuned := tuned.withName("wtjanitor, without it")
	untuned.script = "export " + assignments + "; " + tuned.script
	return []tool{tuned, untuned}
}

// tuningJobs show what each hand-tuned mechanism gains. A mechanism that gains nothing is to be deleted.
var tuningJobs = []job{
	{
		name:  "tuning-gc-percent",
		tools: newTuningTools("report --exact", "GOGC=100"),
	},
	{
		name:  "tuning-ignore-cache",
		tools: newTuningTools("report", ownIgnoreRules),
	},
	{
		name:             "tuning-index-writer",
		isDestructive:    true,
		requiresReflinks: true,
		verifyScript:     "git -C " + freshWorktree + " diff --quiet HEAD",
		tools: []tool{
			newWtjanitorTool("new fresh").withUndo(removeFresh),
			// Without the writer, git would hash every cloned file again to build the index.
			{
				name:          "git building its index alone",
				undoScript:    removeFresh,
				prepareScript: "wtjanitor new fresh; rm .git/worktrees/fresh/index",
				script:        "git -C " + freshWorktree + " reset --quiet --refresh",
			},
		},
	},
}
