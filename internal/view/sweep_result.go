package view

import (
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/record"
	"wtjanitor/internal/term"
	"wtjanitor/sweep"
)

// PrintResult implements ResultDocument.
func (d *SweepDocument) PrintResult(out *term.Stream, isQuiet bool) {
	steps := d.listSteps()
	hasSharedFiles := d.Dedupe != nil && d.Dedupe.FileCount > 0
	if !isQuiet && d.HasWork() {
		out.PrintLine("")
	}
	for _, repository := range d.Repositories {
		isChanged := slices.ContainsFunc(steps, func(step stepEntry) bool { return step.isDone() && step.Repository == repository.Path })
		if isQuiet && d.isSweep && isChanged {
			out.PrintLine("%s: the idle threshold is %s", formatPath(repository.Path), repository.Threshold)
		}
	}
	for _, step := range steps {
		if step.isDone() {
			step.printResult(out, isQuiet)
		} else if step.Status == stepKept && d.isSweep && !isQuiet {
			out.PrintLine("Kept %s: %s", formatPath(step.Path), step.Error)
		}
	}
	if hasSharedFiles {
		out.PrintLine("Shared %s.", FormatCount(d.Dedupe.FileCount, "file"))
	}
	for _, expired := range d.Expired {
		if expired.IsForgotten {
			out.PrintLine("Forgot the record of %s", formatPath(expired.Path))
		}
	}
	if hasSharedFiles || len(d.plan.Cleanups) > 0 || slices.ContainsFunc(steps, stepEntry.isDone) {
		out.PrintParagraph(0, "%s", d.formatGain())
	}
	if d.SnapshotBytes > 0 {
		out.PrintLine("Another %s returns as filesystem snapshots expire.", formatSize(d.SnapshotBytes))
	}
}

func (s stepEntry) printResult(out *term.Stream, isQuiet bool) {
	unpackCommand := shortenCommand(FormatCommand("unpack", s.Path))
	switch s.step.Kind {
	case sweep.ActionRemove:
		out.PrintLine("Removed %s", formatPath(s.Path))
		if s.DeletesBranch {
			out.PrintLine("  and its branch %s", s.Branch)
		}
		out.PrintLine("  to undo: %s", formatRestoreCommand(s.Repository, s.RecordID))
	case sweep.ActionPack:
		out.PrintLine("Packed %s\n  to undo: %s", formatPath(s.Path), unpackCommand)
	case sweep.ActionStrip:
		out.PrintLine("Stripped %s", formatPath(s.Path))
		isDiscarded := s.step.Backup.Mode == backup.DiscardArtifacts
		if s.RecordID != "" && !isDiscarded {
			out.PrintLine("  to bring back what was stored: %s", unpackCommand)
		}
		stored := s.listArtifactPaths(backup.Stored)
		printRebuilds(out, s.Path, slices.DeleteFunc(slices.Clone(s.Rebuilds), func(rebuild record.Rebuild) bool {
			return slices.Contains(stored, rebuild.Artifact)
		}))
		if s.RecordID != "" && isDiscarded {
			out.PrintLine("  then, for your edits: %s --edits", formatRestoreCommand(s.Repository, s.RecordID))
		}
		if s.FallbackModules != "" && isQuiet {
			out.PrintLine("  until then, Node takes packages from %s", formatPath(s.FallbackModules))
		}
	}
}
