package view

import (
	"cmp"
	"fmt"

	"wtjanitor/internal/term"
)

// pendingCell stands for a value that the scan has not reached.
const pendingCell = "…"

// PrintWorktreeRows prints a heading and exactly one line for each row. A row's
// verdict gives way to its message in refusals, which is keyed by path.
func PrintWorktreeRows(out *term.Stream, rows []*WorktreeRow, refusals map[string]string) {
	var maxBytes int64
	hasSeveralRepositories := false
	for _, row := range rows {
		maxBytes = max(maxBytes, row.AllocatedBytes)
		hasSeveralRepositories = hasSeveralRepositories || row.RepositoryPath != rows[0].RepositoryPath
	}
	drawBar := func(index, width int) string { return rows[index].getBar().draw(maxBytes, width) }
	columns := []term.Column{
		{Title: "WORKTREE", Fit: term.TruncateMiddle, MinWidth: 14, IsKey: true},
		{Title: "BRANCH", Fit: term.TruncateStart, MinWidth: 8, IsOptional: true},
		{Title: "AGENT", Fit: term.TruncateMiddle, MinWidth: 6},
		{Title: "IDLE", AlignRight: true},
		{Title: "MERGED"},
		{Title: "SIZE", AlignRight: true},
		{Title: "FREES", AlignRight: true},
		{MinWidth: 3, MaxWidth: out.Width / 14, Draw: drawBar},
		{Title: "VERDICT", Fit: term.TruncateEnd, MinWidth: 13},
	}
	out.PrintTable(columns, mapSlice(rows, func(row *WorktreeRow) []term.Styled {
		name := row.Name
		if hasSeveralRepositories && !row.IsMain {
			name = row.RepositoryName + ":" + name
		}
		return row.formatCells(name, refusals[row.Path] != "")
	}))
}

func (r *WorktreeRow) getBar() usageBar {
	if r.entry == nil {
		return usageBar{otherBytes: r.AllocatedBytes}
	}
	return newUsageBar(*r.entry)
}

func (r *WorktreeRow) formatCells(name string, isRefused bool) []term.Styled {
	idle := pendingCell
	size := pendingCell
	frees := pendingCell
	verdict := term.Dim.Apply(pendingCell)
	if r.walked != nil {
		idle = formatAge(r.LastActive)
		size = formatSize(r.AllocatedBytes)
	}
	if r.entry != nil {
		frees = formatSize(r.ExclusiveBytes)
		verdict = r.entry.formatVerdict()
	}
	if isRefused {
		verdict = term.Red.Apply("refused: " + verdict.Text)
	}
	merged := "-"
	if r.IsMerged {
		merged = "yes"
	}
	branch := formatBranch(r.Branch)
	cells := newPlainRow(name, branch, cmp.Or(r.Agent, "-"), idle, merged, size, frees, "")
	if r.IsMissing {
		cells = newPlainRow(name, branch, cmp.Or(r.Agent, "-"), "-", merged, "-", "-", "")
	}
	return append(cells, verdict)
}

// PrintDetails prints everything that is known about the worktree, the most useful first.
// refusal is the message with which the latest operation refused it, or empty.
func (r *WorktreeRow) PrintDetails(out *term.Stream, refusal string) {
	out.PrintLine("%s  %s", term.Bold.Apply(r.Name), term.Dim.Apply(formatPath(r.Path)))
	if refusal != "" {
		out.PrintWrapped(0, "refused: %s", refusal)
	}
	if !r.commit.Time.IsZero() {
		out.PrintWrapped(0, "last commit on %s: %.8s %s (%s ago)", cmp.Or(r.Branch, "a detached HEAD"), r.head, r.commit.Subject, formatAge(r.commit.Time))
	}
	if r.entry == nil {
		return
	}
	var present, packed []string
	for _, artifact := range r.entry.Artifacts {
		if artifact.IsPacked {
			packed = append(packed, fmt.Sprintf("%s (%s)", artifact.Path, formatSize(artifact.UnpackedBytes)))
		} else {
			present = append(present, fmt.Sprintf("%s (%s)", artifact.Path, formatSize(artifact.AllocatedBytes)))
		}
	}
	if len(present) > 0 {
		out.PrintWrapped(0, "artifacts: %s", FormatList(present))
	}
	if len(packed) > 0 {
		out.PrintWrapped(0, "packed: %s", FormatList(packed))
	}
	for _, reason := range r.entry.KeepReasons {
		out.PrintWrapped(0, "kept (%s): %s", reason.Code, reason.Detail)
		if reason.Fix != "" && !r.IsMain {
			out.PrintLine("  fix: %s", term.Dim.Apply(shortenCommand(reason.Fix)))
		}
	}
	if r.walked != nil {
		printPathList(out, "changed files", r.walked.ChangedPaths)
		printPathList(out, "untracked files", r.walked.UntrackedPaths)
	}
}

func printPathList(out *term.Stream, title string, paths []string) {
	const maxPathCount = 200
	if len(paths) > 0 {
		out.PrintLine("%s:", title)
	}
	for _, path := range paths[:min(len(paths), maxPathCount)] {
		out.PrintLine("  %s", path)
	}
	if len(paths) > maxPathCount {
		out.PrintLine("  and %d more", len(paths)-maxPathCount)
	}
}

// PrintRecordRows prints a heading and exactly one line for each record.
func PrintRecordRows(out *term.Stream, rows []RecordRow) {
	printRecordTable(out, mapSlice(rows, func(row RecordRow) RestoreRecord { return row.RestoreRecord }))
}

// PrintDetails prints where the record came from and what it holds.
func (r RecordRow) PrintDetails(out *term.Stream) {
	out.PrintLine("%s  %s", term.Bold.Apply(r.ID), term.Dim.Apply(formatPath(r.Path)))
	out.PrintWrapped(0, "removed %s, at commit %.8s, with %s", formatTimeAndAge(r.Time), r.Head, FormatCount(r.FileCount, "saved file"))
}

// PrintUnpackPlan lists the worktrees that unpack would extract into.
func PrintUnpackPlan(out *term.Stream, paths []string) {
	out.PrintLine("Unpack the stored artifacts of %s:", FormatCount(len(paths), "worktree"))
	for _, path := range paths {
		out.PrintLine("  %s", formatPath(path))
	}
}
