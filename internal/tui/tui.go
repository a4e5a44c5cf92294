// Package tui is the interactive screen. It selects worktrees and displays text.
// Its Backend runs the same commands as the command line, so nothing here decides
// what is safe.
package tui

import (
	"context"
	"errors"
	"io"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/term"
	"wtjanitor/internal/view"

	tea "charm.land/bubbletea/v2"
	"github.com/sourcegraph/conc"
)

// Action is a command that the screen can start.
type Action string

// The actions. Each value is the name of its command.
const (
	Remove  Action = "remove"
	Pack    Action = "pack"
	Unpack  Action = "unpack"
	Dedupe  Action = "dedupe"
	Restore Action = "restore"
)

// Request is an action and its targets.
type Request struct {
	Action Action
	// Paths holds the worktrees. For Restore, it holds the repository of RecordID.
	Paths    []string
	RecordID string
}

// Console is the screen as a running command sees it.
type Console struct {
	Output *term.Stream
	// Confirm shows the output so far as a plan, and returns the user's answer.
	Confirm func(context.Context) (bool, error)
}

// Backend supplies the data and executes the actions. Both methods return promptly once ctx ends.
type Backend interface {
	// Scan publishes each repository repeatedly, as more of it becomes known.
	Scan(ctx context.Context, reporter progress.Reporter, publish func(*view.Overview)) error
	// Execute runs a command, and returns a message for each path that it refused.
	Execute(ctx context.Context, request Request, console Console) (refusals map[string]string)
}

// ErrInterrupted is returned by Run after Ctrl-C.
var ErrInterrupted = errors.New("interrupted")

// Run shows the screen until the user quits, and returns the path of the chosen
// worktree, if any. It returns only after a running command has finished or rolled back.
func Run(ctx context.Context, backend Backend, input io.Reader, screen *term.Stream) (chosenPath string, err error) {
	taskContext, cancelTasks := context.WithCancel(ctx)
	var tasks conc.WaitGroup
	state := newModel(taskContext, backend, screen, &tasks)
	// The process handles signals itself, by canceling ctx.
	program := tea.NewProgram(state, tea.WithInput(input), tea.WithOutput(screen.Writer), tea.WithoutSignalHandler())
	state.send = program.Send
	stopForwarding := context.AfterFunc(ctx, func() { program.Send(interruptMessage{}) })
	defer stopForwarding()
	_, err = program.Run()
	cancelTasks()
	tasks.Wait()
	return state.chosenPath, errors.Join(err, state.exitErr)
}
