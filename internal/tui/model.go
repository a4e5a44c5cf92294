package tui

import (
	"context"
	"time"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/term"
	"wtjanitor/internal/view"

	tea "charm.land/bubbletea/v2"
	"github.com/sourcegraph/conc"
)

// mode says which keys apply.
type mode uint8

const (
	browsing mode = iota
	filtering
	// readingDetails, reviewingPlan and readingResult show a pager.
	readingDetails
	reviewingPlan
	readingResult
	running
)

// model is the state of the screen. Only bubbletea's goroutine accesses it; tasks send it messages.
type model struct {
	// ctx is the parent of every task, and tasks is waited for before Run returns.
	ctx     context.Context
	tasks   *conc.WaitGroup
	send    func(tea.Msg)
	backend Backend
	screen  *term.Stream
	width   int
	height  int

	mode  mode
	list  list
	pager pager
	// scan and operation are nil while none is running.
	scan      *scanTask
	operation *operation
	// scanError is the message of the latest scan's failure, or empty.
	scanError string
	isTicking bool

	chosenPath string
	exitErr    error
}

// scanTask identifies one scan, so that the messages of a canceled one are ignored.
type scanTask struct {
	cancel  context.CancelFunc
	counter progress.Counter
}

type (
	overviewMessage struct {
		task     *scanTask
		overview *view.Overview
	}
	scanEndMessage struct {
		task *scanTask
		err  error
	}
	tickMessage      struct{}
	interruptMessage struct{}
)

func newModel(ctx context.Context, backend Backend, screen *term.Stream, tasks *conc.WaitGroup) *model {
	return &model{ctx: ctx, tasks: tasks, backend: backend, screen: screen, width: screen.Width, height: 24, list: newList(screen)}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	m.startScan()
	return m.scheduleTick()
}

// Update implements tea.Model.
func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	command := m.handleMessage(message)
	return m, tea.Batch(command, m.scheduleTick())
}

func (m *model) handleMessage(message tea.Msg) tea.Cmd {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width = max(message.Width, minWidth)
		m.height = max(message.Height, minHeight)
	case tea.KeyPressMsg:
		return m.handleKey(message)
	case interruptMessage:
		return m.interrupt()
	case tickMessage:
		m.isTicking = false
	case overviewMessage:
		if message.task == m.scan {
			m.list.setOverview(message.overview)
		}
	case scanEndMessage:
		return m.finishScan(message)
	default:
		return m.handleOperationMessage(message)
	}
	return nil
}

// scheduleTick redraws the progress counters, only while a task is running.
func (m *model) scheduleTick() tea.Cmd {
	const interval = 100 * time.Millisecond
	if m.isTicking || m.scan == nil && m.mode != running {
		return nil
	}
	m.isTicking = true
	return tea.Tick(interval, func(time.Time) tea.Msg { return tickMessage{} })
}

func (m *model) startScan() {
	m.cancelScan()
	ctx, cancel := context.WithCancel(m.ctx)
	task := &scanTask{cancel: cancel}
	m.scan = task
	m.tasks.Go(func() {
		defer cancel()
		err := m.backend.Scan(ctx, &task.counter, func(overview *view.Overview) { m.send(overviewMessage{task: task, overview: overview}) })
		m.send(scanEndMessage{task: task, err: err})
	})
}

func (m *model) cancelScan() {
	if m.scan != nil {
		m.scan.cancel()
		m.scan = nil
	}
}

// finishScan quits if there is nothing to show, so that the error stays on the terminal.
func (m *model) finishScan(message scanEndMessage) tea.Cmd {
	if message.task != m.scan {
		return nil
	}
	m.scan = nil
	m.scanError = ""
	if message.err == nil {
		return nil
	}
	if len(m.list.overviews) == 0 {
		m.exitErr = message.err
		return tea.Quit
	}
	m.scanError = view.DescribeError(message.err)
	return nil
}

// interrupt quits, after a running command has rolled back.
func (m *model) interrupt() tea.Cmd {
	m.exitErr = ErrInterrupted
	if m.operation == nil {
		return tea.Quit
	}
	m.operation.cancel()
	m.mode = running
	return nil
}
