package main

import "strings"

// job is one benchmark task and the tools that perform it. Its scripts run in the
// main checkout.
type job struct {
	name string
	// preconditionScript, if set, fails on a corpus to which the job does not apply.
	preconditionScript string
	// setupScript runs untimed on a fresh corpus.
	setupScript string
	// verifyScript fails unless the tool performed the task.
	verifyScript string
	// isDestructive gives each run a fresh corpus.
	isDestructive    bool
	requiresReflinks bool
	// tolerance is the allowed difference, as a fraction of the corpus size, between
	// wtjanitor's byte count and both the first peer's and its own prediction. Zero
	// disables the comparison.
	tolerance float64
	// recordBytesPerWorktree is the space that wtjanitor, unlike a peer, may retain for each worktree.
	recordBytesPerWorktree int64
	tools                  []tool
}

// tool is one way to perform a job: wtjanitor or a peer.
type tool struct {
	name   string
	script string
	// prepareScript, if set, runs untimed before each run of this tool.
	prepareScript string
	// undoScript, if set, reverts a destructive run, which is faster than a fresh corpus.
	undoScript string
	// verifyScript, if set, is checked after each run, besides the job's.
	verifyScript string
	// storesCopy marks a tool that keeps a compressed copy, and so frees less than a peer that deletes.
	storesCopy bool
	// requiredProgram, if set and not installed, marks the tool as missing.
	requiredProgram string
	// restriction, if set, names the only filesystem or corpus to run on.
	restriction string
	// parseBytes, if set, extracts the byte count that the tool reported.
	parseBytes outputParser
	// expectedOutput, if set, is a substring of stdout that shows the task was performed.
	expectedOutput string
	// runsOnce marks a peer that is much slower than the best, and so gets one warm run.
	runsOnce bool
}

// baselineProgram is a link to the binary that --baseline names.
const baselineProgram = "wtjanitor-baseline"

func isWtjanitor(toolName string) bool { return strings.HasPrefix(toolName, "wtjanitor") }

func newWtjanitorTool(arguments string) tool {
	return tool{name: "wtjanitor", script: "exec wtjanitor " + arguments + " --json"}
}

func newPeerTool(program, arguments string) tool {
	return tool{name: program, script: program + " " + arguments, requiredProgram: program}
}

func (t tool) withExpectedOutput(text string) tool {
	t.expectedOutput = text
	return t
}

func (t tool) withParser(parser outputParser) tool {
	t.parseBytes = parser
	return t
}

func (t tool) withName(name string) tool {
	t.name = name
	return t
}

func (t tool) withRestriction(filesystemOrCorpus string) tool {
	t.restriction = filesystemOrCorpus
	return t
}

func (t tool) withPreparation(script string) tool {
	t.prepareScript = script
	return t
}

func (t tool) withUndo(script string) tool {
	t.undoScript = script
	return t
}

func (t tool) withStoredCopy() tool {
	t.storesCopy = true
	return t
}

// toBaseline returns a wtjanitor tool as run by the binary that --baseline names.
func (t tool) toBaseline() tool {
	t.name = "baseline"
	t.script = strings.Replace(t.script, "wtjanitor ", baselineProgram+" ", 1)
	return t
}

func (t tool) withSingleRun() tool {
	t.runsOnce = true
	return t
}
