package view

import (
	"errors"
	"fmt"
	"io"

	"wtjanitor/internal/term"
	"wtjanitor/seed"
)

// NewCreateDocument describes the worktree of plan, and what seeding it did.
func NewCreateDocument(plan *seed.CreatePlan, result seed.Result, unpackedPaths []string) *SeedDocument {
	document := NewSeedDocument(result, unpackedPaths)
	document.IsCreated = plan.HasWork()
	return document
}

// addSubmodules lists the submodules that are checked out, and the command that fetches the others.
func (d *SeedDocument) addSubmodules(submodules []seed.Submodule) {
	var missingPaths []string
	for _, submodule := range submodules {
		if submodule.Err == nil {
			d.Submodules = append(d.Submodules, submodule.Path)
		} else {
			missingPaths = append(missingPaths, submodule.Path)
		}
	}
	if len(missingPaths) > 0 {
		reason := "these submodules could not be checked out from the main checkout's copies: " + FormatList(missingPaths)
		d.PendingCommands = append(d.PendingCommands, PendingCommand{Command: "git submodule update --init --recursive", Dir: d.Path, Reason: reason})
	}
}

// ListSubmoduleErrors returns the failures of submodules, other than the need to fetch one.
func ListSubmoduleErrors(result seed.Result) []error {
	var errs []error
	for _, submodule := range result.Submodules {
		if submodule.Err != nil && !errors.Is(submodule.Err, seed.ErrNoLocalObjects) {
			errs = append(errs, fmt.Errorf("submodule %s: %w", submodule.Path, submodule.Err))
		}
	}
	return errs
}

// PrintPath prints the worktree's path. It is escaped only on a terminal,
// because a script needs the exact bytes.
func (d *SeedDocument) PrintPath(out *term.Stream) error {
	if out.IsTerminal {
		out.PrintLine("%s", d.Path)
		return nil
	}
	_, err := io.WriteString(out, d.Path+"\n")
	return err
}

// PrintWorktreeReused reports that new found the worktree instead of creating it.
func PrintWorktreeReused(out *term.Stream) { out.PrintLine("Reopened the existing worktree.") }

// ListCreateWarnings returns the messages to print before plan is applied.
func ListCreateWarnings(plan *seed.CreatePlan) []string {
	messages := mapSlice(plan.MissingSparseDirs, DescribeMissingSparsePath)
	if plan.StaleCommit != "" {
		messages = append(messages, fmt.Sprintf("branch %s has no commits of its own, so it moves from %.12s to the current base",
			plan.Branch, plan.StaleCommit))
	}
	for _, warning := range plan.Warnings {
		switch warning {
		case seed.WarningRequestIgnored:
			messages = append(messages, "the worktree exists and is never reset, so --base, --branch and --sparse have no effect")
		case seed.WarningSymlinkDirectoriesIgnored:
			messages = append(messages, "worktree.symlinkDirectories is not applied: dependency trees are cloned instead; "+
				"list other directories in .worktreeinclude")
		case seed.WarningEnablesWorktreeConfig:
			messages = append(messages, WorktreeConfigWarning)
		}
	}
	return messages
}
