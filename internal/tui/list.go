package tui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/term"
	"wtjanitor/internal/view"
)

type tab uint8

const (
	worktreesTab tab = iota
	recordsTab
	tabCount
)

// sortOrder is one order of the worktrees. Equal rows keep the order of their paths.
type sortOrder struct {
	name    string
	compare func(left, right *view.WorktreeRow) int
}

var sortOrders = []sortOrder{
	{name: "size", compare: func(left, right *view.WorktreeRow) int { return cmp.Compare(right.AllocatedBytes, left.AllocatedBytes) }},
	{name: "frees", compare: func(left, right *view.WorktreeRow) int { return cmp.Compare(right.ExclusiveBytes, left.ExclusiveBytes) }},
	{name: "idle", compare: func(left, right *view.WorktreeRow) int { return left.LastActive.Compare(right.LastActive) }},
	{name: "name", compare: func(left, right *view.WorktreeRow) int { return cmp.Compare(left.Name, right.Name) }},
}

// list is the rows of both tabs, with the user's order, filter, cursor and marks.
type list struct {
	screen    *term.Stream
	overviews map[string]*view.Overview
	// marks and refusals are keyed by worktree path.
	marks    map[string]bool
	refusals map[string]string

	tab       tab
	sortIndex int
	filter    string
	cursors   [tabCount]int
	// hasMoved keeps the cursor on its worktree when rows are reordered. Until then it stays on the first row.
	hasMoved bool

	// worktrees and records are the rows that match the filter, in display order.
	worktrees []*view.WorktreeRow
	records   []view.RecordRow
	// tableLines caches the current tab's table at tableWidth. It is nil after a change.
	tableLines []string
	tableWidth int
}

func newList(screen *term.Stream) list {
	return list{screen: screen, overviews: map[string]*view.Overview{}, marks: map[string]bool{}}
}

// setOverview keeps a complete overview until its successor is complete, unless the
// worktrees differ, so that sizes do not vanish during a rescan.
func (l *list) setOverview(overview *view.Overview) {
	previous := l.overviews[overview.RepositoryPath]
	hasSamePath := func(left, right *view.WorktreeRow) bool { return left.Path == right.Path }
	if previous != nil && previous.IsComplete && !overview.IsComplete && slices.EqualFunc(previous.Rows, overview.Rows, hasSamePath) {
		return
	}
	l.overviews[overview.RepositoryPath] = overview
	l.rebuildRows()
}

// setRefusals attributes a message about an artifact to the worktree that contains it.
func (l *list) setRefusals(messagesByPath map[string]string) {
	l.refusals = map[string]string{}
	rows := l.listAllWorktrees()
	for path, message := range messagesByPath {
		owner := ""
		for _, row := range rows {
			if disk.IsWithin(path, row.Path) && len(row.Path) > len(owner) {
				owner = row.Path
			}
		}
		l.refusals[owner] = message
	}
	l.tableLines = nil
}

func (l *list) listAllWorktrees() []*view.WorktreeRow {
	var rows []*view.WorktreeRow
	for _, path := range slices.Sorted(maps.Keys(l.overviews)) {
		rows = append(rows, l.overviews[path].Rows...)
	}
	return rows
}

func (l *list) matchesFilter(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(strings.ToLower(field), strings.ToLower(l.filter)) })
}

func (l *list) rebuildRows() {
	current := l.getCurrentWorktree()
	l.worktrees = slices.DeleteFunc(l.listAllWorktrees(), func(row *view.WorktreeRow) bool {
		return !l.matchesFilter(row.Name, row.Branch, row.Agent, row.RepositoryName)
	})
	slices.SortStableFunc(l.worktrees, sortOrders[l.sortIndex].compare)
	l.records = nil
	for _, overview := range l.overviews {
		for _, row := range overview.Records {
			if l.matchesFilter(row.ID, row.Path, row.Branch) {
				l.records = append(l.records, row)
			}
		}
	}
	slices.SortFunc(l.records, func(left, right view.RecordRow) int {
		return cmp.Or(right.Time.Compare(left.Time), cmp.Compare(left.ID, right.ID))
	})
	if current != nil && l.hasMoved {
		if index := slices.IndexFunc(l.worktrees, func(row *view.WorktreeRow) bool { return row.Path == current.Path }); index >= 0 {
			l.cursors[worktreesTab] = index
		}
	}
	l.cursors[worktreesTab] = clampIndex(l.cursors[worktreesTab], len(l.worktrees))
	l.cursors[recordsTab] = clampIndex(l.cursors[recordsTab], len(l.records))
	l.tableLines = nil
}

func clampIndex(index, count int) int { return max(0, min(index, count-1)) }

func (l *list) countRows() int {
	if l.tab == recordsTab {
		return len(l.records)
	}
	return len(l.worktrees)
}

func (l *list) moveCursor(offset int) {
	l.cursors[l.tab] = clampIndex(l.cursors[l.tab]+offset, l.countRows())
	l.hasMoved = true
}

func (l *list) switchTab() {
	l.tab = (l.tab + 1) % tabCount
	l.setFilter("")
}

func (l *list) cycleSortOrder() {
	l.sortIndex = (l.sortIndex + 1) % len(sortOrders)
	l.rebuildRows()
}

func (l *list) setFilter(filter string) {
	l.filter = filter
	l.rebuildRows()
}

// getCurrentWorktree returns nil if no worktree is listed.
func (l *list) getCurrentWorktree() *view.WorktreeRow {
	if len(l.worktrees) == 0 {
		return nil
	}
	return l.worktrees[l.cursors[worktreesTab]]
}

func (l *list) toggleMark() {
	if current := l.getCurrentWorktree(); current != nil {
		l.marks[current.Path] = !l.marks[current.Path]
		l.moveCursor(1)
	}
}

// markListedWorktrees leaves out main checkouts, which a user rarely means.
func (l *list) markListedWorktrees() {
	for _, row := range l.worktrees {
		l.marks[row.Path] = !row.IsMain
	}
}

func (l *list) clearMarks() { clear(l.marks) }

// listMarked includes the marked worktrees that the filter hides.
func (l *list) listMarked() []*view.WorktreeRow {
	return slices.DeleteFunc(l.listAllWorktrees(), func(row *view.WorktreeRow) bool { return !l.marks[row.Path] })
}

// listTargetPaths returns the marked worktrees or, if there are none, the one under the cursor.
func (l *list) listTargetPaths() []string {
	var paths []string
	for _, row := range l.listMarked() {
		paths = append(paths, row.Path)
	}
	if current := l.getCurrentWorktree(); len(paths) == 0 && current != nil {
		return []string{current.Path}
	}
	return paths
}

// renderTable returns the heading, then one line for each row. All rows are laid out
// together, so that the columns do not shift when the list scrolls.
func (l *list) renderTable(width int) []string {
	if l.tableLines != nil && l.tableWidth == width {
		return l.tableLines
	}
	output := l.screen.NewCapture(width, nil)
	if l.tab == recordsTab {
		view.PrintRecordRows(output.Stream, l.records)
	} else {
		view.PrintWorktreeRows(output.Stream, l.worktrees, l.refusals)
	}
	l.tableLines = output.TakeLines()
	l.tableWidth = width
	return l.tableLines
}

// renderDetails describes the row under the cursor.
func (l *list) renderDetails(width int) []string {
	output := l.screen.NewCapture(width, nil)
	switch {
	case l.countRows() == 0:
	case l.tab == recordsTab:
		l.records[l.cursors[recordsTab]].PrintDetails(output.Stream)
	default:
		current := l.getCurrentWorktree()
		current.PrintDetails(output.Stream, l.refusals[current.Path])
	}
	return output.TakeLines()
}
