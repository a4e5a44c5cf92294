package view

import (
	"cmp"
	"slices"

	"wtjanitor/internal/term"
)

// PrintText implements Printable.
func (d *ReportDocument) PrintText(out *term.Stream) {
	repos := slices.Clone(d.Repositories)
	if d.options.ListsLargestFirst {
		slices.SortStableFunc(repos, func(a, b repositoryEntry) int { return cmp.Compare(b.Totals.AllocatedBytes, a.Totals.AllocatedBytes) })
	}
	for _, repo := range repos {
		repo.printText(out, d.options.RowLimit)
		out.PrintLine("")
	}
	if len(d.UnownedOrphans) > 0 {
		printOrphans(out, "", d.UnownedOrphans)
		out.PrintLine("")
	}
	if len(repos) > 1 {
		d.printGrandTotal(out, repos)
		out.PrintLine("")
	}
	switch {
	case len(d.Repositories) == 0:
		out.PrintWrapped(0, "No repository was found. Name the directories that contain yours with: %s",
			"git config --global --add wtjanitor.root ~/src")
	case len(d.Suggestions) == 0:
		out.PrintLine("There is nothing for pack, dedupe or sweep to free.")
	}
	printSuggestions(out, d.Suggestions)
}

func (d *ReportDocument) printGrandTotal(out *term.Stream, repos []repositoryEntry) {
	var rows [][]term.Styled
	// The total is estimated, or unknown, if the figure of any repository is.
	var combined repositoryEntry
	worktreeCount := 0
	for _, repo := range repos {
		rows = append(rows, repo.newTotalRow(repo.Name, FormatCount(len(repo.Worktrees), "worktree"), repo.Totals.getUsage()))
		combined.IsEstimated = combined.IsEstimated || repo.IsEstimated
		combined.IsSharingUnknown = combined.IsSharingUnknown || repo.IsSharingUnknown
		worktreeCount += len(repo.Worktrees)
	}
	printTotalTable(out, rows, combined.newTotalRow("grand total", FormatCount(worktreeCount, "worktree"), d.Totals.getUsage()))
}

func (t totalsEntry) getUsage() usageEntry {
	return usageEntry{AllocatedBytes: t.AllocatedBytes, OnDiskBytes: t.OnDiskBytes, DuplicateBytes: t.DuplicateBytes}
}

// PrintWarnings prints one warning for each dependency tree that other worktrees use.
func (d *ReportDocument) PrintWarnings(out *term.Stream) {
	var namesByDependency orderedGroups[externalDependencyEntry]
	for _, repo := range d.Repositories {
		for _, worktree := range repo.Worktrees {
			for _, dependency := range worktree.ExternalDependencies {
				namesByDependency.add(dependency, worktree.Name)
			}
		}
	}
	for _, dependency := range namesByDependency.keys {
		PrintWarning(out, dependency.describeRisk(namesByDependency.values[dependency]))
	}
}

func (r repositoryEntry) printText(out *term.Stream, rowLimit int) {
	r.printTitle(out)
	out.PrintLine("")
	r.printWorktreeTable(out, rowLimit)
	out.PrintLine("")
	r.printTotals(out)
	if r.GitDir.StoreBytes > 0 {
		out.PrintWrapped(0, "%s", r.describeStore())
	}
	if r.GitDir.RecordCount > 0 {
		out.PrintWrapped(0, "The git directory holds %s, taking %s outside the store; see wtjanitor restore.",
			FormatCount(r.GitDir.RecordCount, "restore record"), formatSize(r.GitDir.RecordBytes))
	}
	if r.IsSharingUnknown {
		out.PrintWrapped(0, "This filesystem does not report which blocks are shared, so FREES is an upper bound.")
	}
	if r.IsIncomplete {
		out.PrintLine("%s", term.Yellow.Apply("This report is incomplete: not everything could be read."))
	}
	if len(r.Orphans) > 0 {
		printOrphans(out, r.Path, r.Orphans)
	}
}

func (r repositoryEntry) printTitle(out *term.Stream) {
	columns := []term.Column{{Fit: term.TruncateMiddle, MinWidth: 20}, {Fit: term.TruncateStart, MinWidth: 10}, {}}
	filesystem := r.Filesystem.Type + ", " + formatSize(r.Filesystem.FreeBytes) + " free of " + formatSize(r.Filesystem.TotalBytes)
	row := []term.Styled{term.Bold.Apply(r.Name), term.Plain.Apply(formatPath(r.Path)), term.Dim.Apply(filesystem)}
	out.PrintTable(columns, [][]term.Styled{row})
}

func (r repositoryEntry) printTotals(out *term.Stream) {
	rows := mapSlice(r.ArtifactKinds, func(kind artifactKindEntry) []term.Styled {
		return r.newTotalRow(kind.Kind, FormatCount(kind.CopyCount, "copy"), kind.usageEntry)
	})
	printTotalTable(out, rows, r.newTotalRow("total", FormatCount(len(r.Worktrees), "worktree"), r.Totals.getUsage()))
}

func printTotalTable(out *term.Stream, rows [][]term.Styled, totalRow []term.Styled) {
	totalRow[0].Style = term.Bold
	number := term.Column{AlignRight: true}
	columns := []term.Column{{Fit: term.TruncateMiddle, MinWidth: 8}, number, number, number, number}
	out.PrintTable(columns, append(rows, totalRow))
}

func (r repositoryEntry) newTotalRow(name, count string, sizes usageEntry) []term.Styled {
	onDisk := formatEstimate(sizes.OnDiskBytes, r.IsEstimated && sizes.OnDiskBytes != sizes.AllocatedBytes)
	if r.IsSharingUnknown {
		onDisk = "unknown"
	}
	duplicated := formatEstimate(sizes.DuplicateBytes, r.IsEstimated)
	return newPlainRow(name, count, formatSize(sizes.AllocatedBytes), onDisk+" on disk", duplicated+" duplicated")
}

func printOrphans(out *term.Stream, baseDir string, orphans []orphanEntry) {
	out.PrintWrapped(0, "Orphans: git no longer lists these directories, so they are never removed.")
	for _, orphan := range orphans {
		out.PrintLine("%10s  %s (%s)", formatSize(orphan.AllocatedBytes), formatRelativePath(baseDir, orphan.Path), orphan.Origin)
	}
}
