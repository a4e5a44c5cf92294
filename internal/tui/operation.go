package tui

import (
	"context"

	"wtjanitor/internal/progress"

	tea "charm.land/bubbletea/v2"
)

// operation is a command that is running, or waiting for confirmation.
type operation struct {
	action Action
	cancel context.CancelFunc
	// answers is buffered, so that answering never blocks the screen.
	answers    chan bool
	isDeclined bool

	progressLabel string
	counter       *progress.Counter
}

type (
	progressMessage struct {
		label   string
		counter *progress.Counter
	}
	planMessage struct{ lines []string }
	// resultMessage carries the output that followed the plan, or all of it if nothing was asked.
	resultMessage struct {
		lines    []string
		refusals map[string]string
	}
)

func (m *model) startOperation(request Request) {
	if len(request.Paths) == 0 {
		return
	}
	// A scan would report the files that the command moves as unreadable.
	m.cancelScan()
	ctx, cancel := context.WithCancel(m.ctx)
	started := &operation{action: request.Action, cancel: cancel, answers: make(chan bool, 1), progressLabel: "Planning", counter: &progress.Counter{}}
	m.operation = started
	m.mode = running
	output := m.screen.NewCapture(m.width, func(label string, counter *progress.Counter) {
		m.send(progressMessage{label: label, counter: counter})
	})
	confirm := func(ctx context.Context) (bool, error) {
		m.send(planMessage{lines: output.TakeLines()})
		select {
		case isConfirmed := <-started.answers:
			return isConfirmed, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	m.tasks.Go(func() {
		defer cancel()
		refusals := m.backend.Execute(ctx, request, Console{Output: output.Stream, Confirm: confirm})
		m.send(resultMessage{lines: output.TakeLines(), refusals: refusals})
	})
}

func (m *model) answerPlan(isConfirmed bool) {
	m.operation.isDeclined = !isConfirmed
	m.operation.answers <- isConfirmed
	m.mode = running
}

func (m *model) handleOperationMessage(message tea.Msg) tea.Cmd {
	switch message := message.(type) {
	case progressMessage:
		m.operation.progressLabel = message.label
		m.operation.counter = message.counter
	case planMessage:
		if m.exitErr == nil {
			m.pager = pager{title: "Plan: " + string(m.operation.action), lines: message.lines}
			m.mode = reviewingPlan
		}
	case resultMessage:
		return m.finishOperation(message)
	}
	return nil
}

func (m *model) finishOperation(result resultMessage) tea.Cmd {
	finished := m.operation
	m.operation = nil
	if m.exitErr != nil {
		return tea.Quit
	}
	m.list.setRefusals(result.refusals)
	m.mode = browsing
	if !finished.isDeclined {
		m.list.clearMarks()
		m.pager = pager{title: "Result: " + string(finished.action), lines: result.lines}
		m.mode = readingResult
	}
	m.startScan()
	return nil
}
