package tui

import (
	"math"
	"slices"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// binding is one command of the keyboard. The footer and the key handler use the
// same list, so the footer always shows exactly the keys that apply.
type binding struct {
	// keys holds bubbletea's key names. The footer shows the first.
	keys []string
	// label is empty for a binding that the footer omits.
	label string
	run   func()
	// quits ends the program after run.
	quits bool
}

func newBinding(label string, run func(), keys ...string) binding {
	return binding{keys: keys, label: label, run: run}
}

func (m *model) handleKey(key tea.KeyPressMsg) tea.Cmd {
	if key.String() == "ctrl+c" {
		return m.interrupt()
	}
	for _, candidate := range m.listBindings() {
		if !slices.Contains(candidate.keys, key.String()) {
			continue
		}
		candidate.run()
		if candidate.quits {
			return tea.Quit
		}
		return nil
	}
	if m.mode == filtering && key.Text != "" {
		m.list.setFilter(m.list.filter + key.Text)
	}
	return nil
}

func (m *model) listBindings() []binding {
	returnToList := func() { m.mode = browsing }
	quit := binding{keys: []string{"q"}, label: "quit", run: func() {}, quits: true}
	switch m.mode {
	case filtering:
		return m.listFilterBindings()
	case reviewingPlan:
		return append(m.listPagerBindings(),
			newBinding("apply", func() { m.answerPlan(true) }, "y", "Y"),
			newBinding("cancel", func() { m.answerPlan(false) }, "n", "N", "esc", "q"))
	case readingDetails, readingResult:
		return append(m.listPagerBindings(), newBinding("back", returnToList, "enter", "esc", "i"), quit)
	case running:
		return []binding{newBinding("stop and roll back", func() {}, "ctrl+c")}
	default:
		return append(m.listBrowseBindings(), quit)
	}
}

// listMovementBindings calls move with a number of lines.
func listMovementBindings(label string, pageSize int, move func(offset int)) []binding {
	return []binding{
		newBinding(label, func() { move(1) }, "↑↓", "down", "j"),
		newBinding("", func() { move(-1) }, "up", "k"),
		newBinding("", func() { move(pageSize) }, "pgdown", "ctrl+f"),
		newBinding("", func() { move(-pageSize) }, "pgup", "ctrl+b"),
		newBinding("", func() { move(math.MaxInt32) }, "end", "G"),
		newBinding("", func() { move(-math.MaxInt32) }, "home", "g"),
	}
}

func (m *model) listPagerBindings() []binding {
	return listMovementBindings("scroll", m.getPagerHeight(), func(offset int) { m.pager.scroll(offset, m.width, m.getPagerHeight()) })
}

func (m *model) listFilterBindings() []binding {
	deleteLastRune := func() {
		_, size := utf8.DecodeLastRuneInString(m.list.filter)
		m.list.setFilter(m.list.filter[:len(m.list.filter)-size])
	}
	cancel := func() {
		m.list.setFilter("")
		m.mode = browsing
	}
	return []binding{
		newBinding("keep the filter", func() { m.mode = browsing }, "enter"),
		newBinding("clear it", cancel, "esc"),
		newBinding("", deleteLastRune, "backspace"),
	}
}

func (m *model) listBrowseBindings() []binding {
	bindings := listMovementBindings("move", m.height/2, m.list.moveCursor)
	otherTab := "records"
	switch {
	case m.list.tab == recordsTab:
		otherTab = "worktrees"
		if len(m.list.records) > 0 {
			bindings = append(bindings, newBinding("restore", m.restoreCurrentRecord, "enter"))
		}
	case len(m.list.worktrees) > 0:
		bindings = append(bindings, m.listWorktreeBindings()...)
	}
	bindings = append(bindings, newBinding("filter", func() { m.mode = filtering }, "/"))
	if m.list.filter != "" {
		bindings = append(bindings, newBinding("clear filter", func() { m.list.setFilter("") }, "esc"))
	} else if len(m.list.listMarked()) > 0 {
		bindings = append(bindings, newBinding("unmark", m.list.clearMarks, "esc"))
	}
	return append(bindings, newBinding("rescan", m.startScan, "r"), newBinding(otherTab, m.list.switchTab, "tab"))
}

func (m *model) listWorktreeBindings() []binding {
	newActionBinding := func(action Action, key string) binding {
		return newBinding(string(action), func() { m.startOperation(Request{Action: action, Paths: m.list.listTargetPaths()}) }, key)
	}
	showDetails := func() {
		m.pager = pager{title: "Details", lines: m.list.renderDetails(m.width)}
		m.mode = readingDetails
	}
	bindings := []binding{
		newBinding("mark", m.list.toggleMark, "space"),
		newBinding("all", m.list.markListedWorktrees, "a"),
		newActionBinding(Remove, "d"),
		newActionBinding(Pack, "p"),
		newActionBinding(Unpack, "u"),
		newActionBinding(Dedupe, "D"),
		newBinding("details", showDetails, "i"),
		newBinding("sort", m.list.cycleSortOrder, "s"),
	}
	if current := m.list.getCurrentWorktree(); !current.IsMissing {
		bindings = append(bindings, binding{keys: []string{"enter"}, label: "open", run: func() { m.chosenPath = current.Path }, quits: true})
	}
	return bindings
}

func (m *model) restoreCurrentRecord() {
	row := m.list.records[m.list.cursors[recordsTab]]
	m.startOperation(Request{Action: Restore, Paths: []string{row.RepositoryPath}, RecordID: row.ID})
}
