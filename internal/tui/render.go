package tui

import (
	"fmt"
	"slices"
	"strings"

	"wtjanitor/internal/term"
	"wtjanitor/internal/view"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// Below this size the frame is cut instead of shrunk.
const (
	minWidth  = 40
	minHeight = 10
)

// gutterWidth is the cells for the cursor and the mark, before each row.
const gutterWidth = 2

// View implements tea.Model.
func (m *model) View() tea.View {
	footer := m.renderFooter()
	bodyHeight := m.height - len(footer) - 2
	var title, status string
	var body []string
	switch m.mode {
	case readingDetails, reviewingPlan, readingResult:
		var remainingCount int
		title = m.screen.Format(term.Bold.Apply(m.pager.title))
		body, remainingCount = m.pager.render(m.width, bodyHeight)
		if remainingCount > 0 {
			status = m.screen.Format(term.Yellow.Apply(view.FormatCount(remainingCount, "more line") + " below"))
		}
	default:
		title = m.renderTabs()
		body = m.renderList(bodyHeight)
		status = m.renderStatus()
	}
	lines := slices.Concat([]string{title}, fitHeight(body, bodyHeight), []string{status}, footer)
	for index, line := range lines {
		lines[index] = ansi.Truncate(line, m.width, "…")
	}
	frame := tea.NewView(strings.Join(lines, "\n"))
	frame.AltScreen = true
	return frame
}

// getPagerHeight leaves room for the title, the status and a footer of one line.
func (m *model) getPagerHeight() int { return m.height - 3 }

func fitHeight(lines []string, height int) []string {
	fitted := make([]string, max(0, height))
	copy(fitted, lines)
	return fitted
}

// renderTabs brackets the current tab, so that it shows without color too.
func (m *model) renderTabs() string {
	names := [tabCount]string{
		worktreesTab: fmt.Sprintf("Worktrees %d", len(m.list.worktrees)),
		recordsTab:   fmt.Sprintf("Restore records %d", len(m.list.records)),
	}
	var cells []string
	for index, name := range names {
		styled := term.Dim.Apply(" " + name + " ")
		if tab(index) == m.list.tab {
			styled = term.Bold.Apply("[" + name + "]")
		}
		cells = append(cells, m.screen.Format(styled))
	}
	if m.list.tab == worktreesTab {
		cells = append(cells, m.screen.Format(term.Dim.Apply("by "+sortOrders[m.list.sortIndex].name)))
	}
	if m.mode == filtering || m.list.filter != "" {
		cells = append(cells, m.screen.Format(term.Yellow.Apply("filter: "+m.list.filter)))
	}
	return strings.Join(cells, "  ")
}

// renderList returns the table and, below a rule, the details of the current row.
func (m *model) renderList(height int) []string {
	const minDetailsHeight = 6
	rowCount := m.list.countRows()
	// The details take the lines that the table does not need.
	tableHeight := min(1+max(1, rowCount), max(2, height-1-max(minDetailsHeight, height/4)))
	table := m.list.renderTable(m.width - gutterWidth)
	lines := []string{strings.Repeat(" ", gutterWidth) + table[0]}
	cursor := m.list.cursors[m.list.tab]
	visibleCount := tableHeight - 1
	start := max(0, min(cursor-visibleCount/2, rowCount-visibleCount))
	for index := start; index < min(rowCount, start+visibleCount); index++ {
		lines = append(lines, m.renderGutter(index)+table[1+index])
	}
	if rowCount == 0 && m.scan == nil {
		lines = append(lines, "  There is nothing to list.")
	}
	rule := m.screen.Format(term.Dim.Apply(strings.Repeat("─", m.width)))
	return slices.Concat(fitHeight(lines, tableHeight), []string{rule}, m.list.renderDetails(m.width))
}

func (m *model) renderGutter(index int) string {
	cursor := term.Plain.Apply(" ")
	if index == m.list.cursors[m.list.tab] {
		cursor = term.Bold.Apply(">")
	}
	mark := term.Plain.Apply(" ")
	if m.list.tab == worktreesTab && m.list.marks[m.list.worktrees[index].Path] {
		mark = term.Green.Apply("*")
	}
	return m.screen.Format(cursor) + m.screen.Format(mark)
}

func (m *model) renderStatus() string {
	marked := m.list.listMarked()
	switch {
	case m.operation != nil && m.exitErr != nil:
		return m.screen.Format(term.Yellow.Apply("Stopping and rolling back…"))
	case m.operation != nil:
		return term.FormatProgress(m.operation.progressLabel, m.operation.counter.GetStatus())
	case len(marked) > 0 && m.list.tab == worktreesTab:
		return m.screen.Format(term.Green.Apply(view.DescribeSelection(marked)))
	case m.scan != nil:
		return m.screen.Format(term.Dim.Apply(term.FormatProgress("Scanning", m.scan.counter.GetStatus())))
	default:
		return m.screen.Format(term.Red.Apply(m.scanError))
	}
}

// renderFooter lists the keys that apply, on as many lines as they need.
func (m *model) renderFooter() []string {
	const separator = "  "
	var lines []string
	line := ""
	for _, listed := range m.listBindings() {
		if listed.label == "" {
			continue
		}
		item := m.screen.Format(term.Bold.Apply(listed.keys[0])) + " " + m.screen.Format(term.Dim.Apply(listed.label))
		if line != "" && ansi.StringWidth(line+item) > m.width {
			lines = append(lines, strings.TrimSuffix(line, separator))
			line = ""
		}
		line += item + separator
	}
	return append(lines, strings.TrimSuffix(line, separator))
}
