package view

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"wtjanitor/backup"
	"wtjanitor/internal/term"
	"wtjanitor/sweep"
)

const stepDetailIndent = 12

// PrintPlan implements PlanDocument.
func (d *SweepDocument) PrintPlan(out *term.Stream) {
	d.printSummary(out)
	for _, repository := range d.Repositories {
		d.printRepositoryPlan(out, repository)
	}
	if d.isSweep {
		printRefusals(out, d.Refusals)
	}
	if d.Dedupe != nil && d.Dedupe.PredictedBytes > 0 {
		out.PrintLine("")
		d.Dedupe.PrintPlan(out)
	}
	if d.isSweep && !d.isVerbose && slices.ContainsFunc(d.Kept, keptEntry.isLinked) {
		out.PrintLine("\nAdd --verbose to see why each worktree is kept, and what would change that.")
	}
	if len(d.Suggestions) > 0 {
		out.PrintLine("\nWhat other flags would add:")
		printSuggestions(out, d.Suggestions)
	}
	// The summary of a long plan has scrolled away by the time of the prompt.
	const shortPlanStepCount = 3
	if len(d.plan.Steps) > shortPlanStepCount {
		out.PrintLine("\nIn total, %s.", d.describeGain())
	}
}

func (d *SweepDocument) describeGain() string {
	if d.PredictedBytes < 0 {
		return "this would use " + formatEstimate(-d.PredictedBytes, d.IsEstimated)
	}
	return "this would free " + formatEstimate(d.PredictedBytes, d.IsEstimated)
}

func (d *SweepDocument) printSummary(out *term.Stream) {
	if d.HasWork() {
		out.PrintParagraph(0, "T%s: %s.", d.describeGain()[1:], english.WordSeries(d.listEffects(), "and"))
	} else if d.isSweep || len(d.Kept)+len(d.Refusals) == 0 {
		out.PrintLine("There is nothing to do.")
	}
	if d.SnapshotBytes > 0 {
		out.PrintParagraph(0, "File system snapshots hold another %s, which returns as they expire.", formatSize(d.SnapshotBytes))
	}
	for _, target := range d.Targets {
		out.PrintParagraph(0, "%s has %s free; %s is required.", formatPath(target.Path), formatSize(target.FreeBytes), formatSize(target.RequiredBytes))
	}
}

func (d *SweepDocument) listEffects() []string {
	effects := describeStepCounts(len(d.Removals), len(d.Strips), len(d.Packs), "")
	if d.Dedupe != nil && d.Dedupe.PredictedBytes > 0 {
		effects = append(effects, "share identical files")
	}
	if len(d.Expired) > 0 {
		effects = append(effects, "forget "+FormatCount(len(d.Expired), "restore record"))
	} else if len(d.plan.Cleanups) > 0 {
		effects = append(effects, "drop stored copies that are no longer needed")
	}
	return effects
}

// describeStepCounts returns phrases such as "remove 2 worktrees", with verbSuffix after each verb.
func describeStepCounts(removalCount, stripCount, packCount int, verbSuffix string) []string {
	var phrases []string
	addPhrase := func(verb, object string, count int) {
		if count > 0 {
			phrases = append(phrases, verb+verbSuffix+" "+object+FormatCount(count, "worktree"))
		}
	}
	addPhrase("remove", "", removalCount)
	addPhrase("strip", "the artifacts of ", stripCount)
	addPhrase("pack", "the artifacts of ", packCount)
	return phrases
}

func (d *SweepDocument) printRepositoryPlan(out *term.Stream, repository sweptRepository) {
	if d.isSweep {
		out.PrintLine("\n%s: the idle threshold is %s", term.Bold.Apply(formatPath(repository.Path)), repository.Threshold)
	}
	if budget := repository.Budget; budget != nil {
		text := fmt.Sprintf("its linked worktrees take %s of the %s allowed", formatSize(budget.UsedBytes), formatSize(budget.LimitBytes))
		if budget.ExcessBytes > 0 {
			text += "; " + formatSize(budget.ExcessBytes) + " too much stays, in worktrees that are recent or kept"
		}
		out.PrintParagraph(2, "%s", text)
	}
	for _, step := range d.listSteps() {
		if step.Repository == repository.Path {
			step.printPlan(out)
		}
	}
	for _, expired := range d.Expired {
		if expired.Repository == repository.Path {
			out.PrintLine("  %s  the record of %s  (removed %s ago; this cannot be undone)",
				term.Red.Apply("forget"), formatRelativePath(repository.Path, expired.Path), formatAge(expired.Time))
		}
	}
	kept := slices.DeleteFunc(slices.Clone(d.Kept), func(kept keptEntry) bool { return kept.Repository != repository.Path })
	if d.isSweep && !d.isVerbose {
		printFoldedKept(out, kept)
		return
	}
	for _, entry := range kept {
		entry.print(out)
	}
}

var stepVerbs = map[sweep.ActionKind]term.Styled{
	sweep.ActionRemove: term.Red.Apply("remove"),
	sweep.ActionStrip:  term.Yellow.Apply("strip "),
	sweep.ActionPack:   term.Green.Apply("pack  "),
}

func (s stepEntry) printPlan(out *term.Stream) {
	path := formatRelativePath(s.Repository, s.Path)
	if s.step.Worktree.IsMissing() {
		out.PrintLine("  %s  %s  (only git's registration: the directory is gone)", stepVerbs[s.step.Kind], path)
	} else {
		gain := "frees " + formatSize(s.PredictedBytes)
		if s.PredictedBytes < 0 {
			gain = "uses " + formatSize(-s.PredictedBytes)
		}
		out.PrintLine("  %s  %s  (idle %s, %s)", stepVerbs[s.step.Kind], path, formatAge(s.step.Worktree.LastActive), gain)
	}
	s.printArtifactPlan(out, backup.Stored, "stores %s")
	s.printArtifactPlan(out, backup.PartlyStored, "deletes what can be rebuilt in %s, and stores the rest")
	s.printArtifactPlan(out, backup.Deleted, "deletes %s")
	if len(s.BackupNames) > 0 {
		out.PrintParagraph(stepDetailIndent, "saves %s", FormatList(s.BackupNames))
	}
	if s.DeletesBranch {
		out.PrintParagraph(stepDetailIndent, "deletes the merged branch %s", s.Branch)
	}
	if s.FallbackModules != "" {
		out.PrintParagraph(stepDetailIndent,
			"until it is installed again, Node will take packages from %s, and tests there can run the wrong source", formatPath(s.FallbackModules))
	}
}

func (s stepEntry) printArtifactPlan(out *term.Stream, disposition backup.Disposition, format string) {
	if paths := s.listArtifactPaths(disposition); len(paths) > 0 {
		out.PrintParagraph(stepDetailIndent, format, FormatList(paths))
	}
}
