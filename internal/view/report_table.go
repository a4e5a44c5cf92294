package view

import (
	"cmp"
	"strings"

	"wtjanitor/internal/term"
	"wtjanitor/sweep"
)

const (
	dependencyGlyph = "█"
	buildGlyph      = "▓"
	otherGlyph      = "░"
)

// usageBar is a stacked bar of allocated bytes.
type usageBar struct {
	dependencyBytes int64
	buildBytes      int64
	otherBytes      int64
}

func newUsageBar(worktree worktreeEntry) usageBar {
	var bar usageBar
	for _, artifact := range worktree.Artifacts {
		if artifact.isBuildOutput {
			bar.buildBytes += artifact.AllocatedBytes
		} else {
			bar.dependencyBytes += artifact.AllocatedBytes
		}
	}
	bar.otherBytes = max(0, worktree.AllocatedBytes-bar.dependencyBytes-bar.buildBytes)
	return bar
}

func (b usageBar) getTotalBytes() int64 { return b.dependencyBytes + b.buildBytes + b.otherBytes }

// draw scales maxBytes to width. It rounds cumulative sums, so that the segments add up to the rounded total.
func (b usageBar) draw(maxBytes int64, width int) string {
	toCells := func(bytes int64) int { return int(float64(bytes)/float64(max(1, maxBytes))*float64(width) + 0.5) }
	dependencyEnd := toCells(b.dependencyBytes)
	buildEnd := toCells(b.dependencyBytes + b.buildBytes)
	otherEnd := toCells(b.getTotalBytes())
	return strings.Repeat(dependencyGlyph, dependencyEnd) +
		strings.Repeat(buildGlyph, buildEnd-dependencyEnd) +
		strings.Repeat(otherGlyph, otherEnd-buildEnd)
}

func (r repositoryEntry) printWorktreeTable(out *term.Stream, rowLimit int) {
	listedCount := len(r.Worktrees)
	// A summary row for a single worktree would save no line.
	if rowLimit > 0 && listedCount > rowLimit+1 {
		listedCount = rowLimit
	}
	rows := mapSlice(r.Worktrees[:listedCount], r.newWorktreeRow)
	bars := mapSlice(r.Worktrees[:listedCount], newUsageBar)
	if omitted := r.Worktrees[listedCount:]; len(omitted) > 0 {
		rows = append(rows, newSummaryRow(omitted))
		bars = append(bars, usageBar{})
	}
	rows = append(rows, mapSlice([]string{"(git)", "", "", "", "", formatSize(r.GitDir.AllocatedBytes), "", "", ""}, term.Dim.Apply))
	bars = append(bars, usageBar{otherBytes: r.GitDir.AllocatedBytes})

	var maxBytes int64
	for _, bar := range bars {
		maxBytes = max(maxBytes, bar.getTotalBytes())
	}
	isBarShown := false
	drawBar := func(row, width int) string {
		isBarShown = true
		return bars[row].draw(maxBytes, width)
	}
	out.PrintTable([]term.Column{
		{Title: "WORKTREE", Fit: term.TruncateMiddle, MinWidth: 12, IsKey: true},
		{Title: "BRANCH", Fit: term.TruncateStart, MinWidth: 10, IsOptional: true},
		{Title: "AGENT", Fit: term.TruncateMiddle, MinWidth: 6},
		{Title: "IDLE", AlignRight: true},
		{Title: "MERGED"},
		{Title: "SIZE", AlignRight: true},
		{Title: "FREES", AlignRight: true},
		{MinWidth: 6, MaxWidth: max(10, out.Width/8), Draw: drawBar},
		{Title: "VERDICT", Fit: term.WrapList, MinWidth: 14},
	}, rows)
	if isBarShown {
		out.PrintLine("%s", term.Dim.Apply(dependencyGlyph+" dependencies  "+buildGlyph+" builds  "+otherGlyph+" other"))
	}
}

func newSummaryRow(omitted []worktreeEntry) []term.Styled {
	var allocatedBytes int64
	for _, worktree := range omitted {
		allocatedBytes += worktree.AllocatedBytes
	}
	return newPlainRow(FormatCount(len(omitted), "other"), "", "", "", "", formatSize(allocatedBytes), "", "", "see --top 0")
}

func (r repositoryEntry) newWorktreeRow(worktree worktreeEntry) []term.Styled {
	// The AGENT column already shows what Claude Code's branch prefix does.
	branch := cmp.Or(strings.TrimPrefix(worktree.Branch, "worktree-"), "(detached)")
	row := newPlainRow(worktree.Name, branch, cmp.Or(string(worktree.Origin), "-"))
	figures := newPlainRow("-", worktree.formatMerged(), "-", "-")
	if worktree.LastActive != nil {
		isEstimated := r.IsEstimated && worktree.ExclusiveBytes != worktree.AllocatedBytes && !r.Filesystem.lacksReflinks()
		figures = newPlainRow(formatAge(*worktree.LastActive), worktree.formatMerged(),
			formatSize(worktree.AllocatedBytes), formatEstimate(worktree.ExclusiveBytes, isEstimated))
	}
	row = append(row, figures...)
	barPlaceholder := term.Styled{}
	verdict := worktree.formatVerdict()
	if worktree.hasPackedArtifact() {
		verdict.Text += ", packed"
	}
	return append(row, barPlaceholder, verdict)
}

func (w worktreeEntry) formatMerged() string {
	switch {
	case w.IsMain:
		return "-"
	case w.IsMerged:
		return "yes"
	default:
		return "no"
	}
}

// formatVerdict returns the VERDICT cell. It omits the reasons that other columns show, unless there are no others.
func (w worktreeEntry) formatVerdict() term.Styled {
	if w.IsRemovable {
		return term.Green.Apply("sweep removes it")
	}
	var allReasons, notableReasons []string
	for _, reason := range w.KeepReasons {
		allReasons = append(allReasons, reason.brief)
		if reason.foundWork || reason.Code == sweep.CodeMain || !w.IsMain && !reason.Code.IsRetention() {
			notableReasons = append(notableReasons, reason.brief)
		}
	}
	switch {
	case len(notableReasons) == 0:
		return term.Plain.Apply(strings.Join(allReasons, ", "))
	case w.IsMain:
		return term.Plain.Apply(strings.Join(notableReasons, ", "))
	default:
		return term.Yellow.Apply(strings.Join(notableReasons, ", "))
	}
}
