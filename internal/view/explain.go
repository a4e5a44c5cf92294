package view

import (
	"cmp"
	"fmt"

	"wtjanitor/internal/term"
	"wtjanitor/report"
	"wtjanitor/sweep"
)

// ExplainDocument is the output of explain.
type ExplainDocument struct {
	Header
	worktreeEntry
	IsOrphan    bool           `json:"orphan"`
	IsEstimated bool           `json:"estimated"`
	Threshold   thresholdEntry `json:"period"`
	Checks      []checkEntry   `json:"checks"`
	BackupNames []string       `json:"saves"`
	BackupBytes int64          `json:"saved_bytes"`
}

type checkEntry struct {
	reasonEntry
	Status string `json:"answer"`
	style  term.Style
}

var checkStyles = map[sweep.Status]term.Style{sweep.StatusPass: term.Green, sweep.StatusKeep: term.Yellow}

// NewExplainDocument converts an explanation for output.
func NewExplainDocument(explanation *report.Explanation) *ExplainDocument {
	if explanation.Orphan != nil {
		return newOrphanExplainDocument(explanation)
	}
	evaluation := explanation.Worktree
	return &ExplainDocument{
		worktreeEntry: newWorktreeEntry(explanation.Repository.Snapshot, evaluation, explanation.Usage).withPacked(explanation.Packs),
		IsEstimated:   explanation.Usage.IsEstimated,
		Threshold:     newThresholdEntry(explanation.Repository.Threshold),
		Checks: mapSlice(evaluation.Checks, func(check sweep.Check) checkEntry {
			return checkEntry{reasonEntry: newReasonEntry(evaluation, check), Status: check.Status.String(), style: checkStyles[check.Status]}
		}),
		BackupNames: listBackupNames(evaluation.Backup, evaluation.CommitBytes),
		BackupBytes: evaluation.LimitedBytes + evaluation.CommitBytes,
	}
}

// PrintText implements Printable.
func (d *ExplainDocument) PrintText(out *term.Stream) {
	out.PrintLine("%s  %s", term.Bold.Apply(d.Name), formatPath(d.Path))
	out.PrintLine("")
	d.printProperties(out)
	out.PrintLine("")
	if len(d.Artifacts) > 0 {
		d.printArtifacts(out)
		out.PrintLine("")
	}
	if d.IsOrphan {
		out.PrintWrapped(0, "It is an orphan: %s. It is never removed, but pack and strip free its artifacts.", orphanDetail)
		return
	}
	d.printChecks(out)
	out.PrintLine("")
	d.printVerdict(out)
}

// PrintWarnings prints one warning for each dependency tree of another checkout that the worktree uses.
func (d *ExplainDocument) PrintWarnings(out *term.Stream) {
	for _, dependency := range d.ExternalDependencies {
		PrintWarning(out, dependency.describeRisk([]string{d.Name}))
	}
}

func (d *ExplainDocument) printProperties(out *term.Stream) {
	shortHead := fmt.Sprintf("%.12s", d.Head)
	rows := [][]term.Styled{
		newPlainRow("branch", cmp.Or(d.Branch, "(detached)")+" at "+cmp.Or(shortHead, "no commit")),
		newPlainRow("made by", cmp.Or(string(d.Origin), "-")),
		newPlainRow("idle threshold", d.Threshold.String()),
	}
	if d.IsOrphan {
		rows = [][]term.Styled{newPlainRow("made by", cmp.Or(string(d.Origin), "-"))}
	}
	if d.LastActive != nil {
		sizes := fmt.Sprintf("%s; deleting it frees %s, and sharing %s",
			formatSize(d.AllocatedBytes), formatEstimate(d.ExclusiveBytes, d.IsEstimated), formatEstimate(d.DuplicateBytes, d.IsEstimated))
		rows = append(rows, newPlainRow("last active", formatTimeAndAge(*d.LastActive)), newPlainRow("size", sizes))
	}
	if len(d.BackupNames) > 0 {
		rows = append(rows, newPlainRow("would save", FormatList(d.BackupNames)+" ("+formatSize(d.BackupBytes)+")"))
	}
	out.PrintTable([]term.Column{{}, {Fit: term.Wrap, MinWidth: 20}}, rows)
}

func (d *ExplainDocument) printArtifacts(out *term.Stream) {
	columns := []term.Column{
		{Title: "ARTIFACT", Fit: term.TruncateMiddle},
		{Title: "SIZE", AlignRight: true},
		{Title: "FREES", AlignRight: true},
		{Title: "DUPLICATED", AlignRight: true},
		{},
	}
	out.PrintTable(columns, mapSlice(d.Artifacts, func(artifact artifactEntry) []term.Styled {
		duplicated := formatEstimate(artifact.DuplicateBytes, d.IsEstimated)
		var note string
		if artifact.IsPacked {
			note = "packed, was " + formatSize(artifact.UnpackedBytes)
		}
		return newPlainRow(artifact.Path, formatSize(artifact.AllocatedBytes), formatSize(artifact.ExclusiveBytes), duplicated, note)
	}))
}

func (d *ExplainDocument) printChecks(out *term.Stream) {
	columns := []term.Column{{Title: "CHECK"}, {Title: "ANSWER"}, {Title: "EVIDENCE", Fit: term.Wrap, MinWidth: 20}}
	out.PrintTable(columns, mapSlice(d.Checks, func(check checkEntry) []term.Styled {
		return []term.Styled{term.Plain.Apply(string(check.Code)), check.style.Apply(check.Status), term.Plain.Apply(check.Detail)}
	}))
}

func (d *ExplainDocument) printVerdict(out *term.Stream) {
	if d.IsRemovable {
		out.PrintLine("The next sweep removes it, and frees %s.", formatSize(max(0, d.ExclusiveBytes-d.BackupBytes)))
		return
	}
	out.PrintLine("A sweep keeps it.")
	for _, reason := range d.KeepReasons {
		if reason.Fix != "" && !d.IsMain {
			out.PrintLine("  %s: %s", reason.Code, term.Bold.Apply(shortenCommand(reason.Fix)))
		}
	}
}
