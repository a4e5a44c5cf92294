// Package cli parses the command line, asks for confirmation and chooses the exit code.
// Engines do the work, and package view renders it.
package cli

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"

	"wtjanitor/internal/repolock"
	"wtjanitor/internal/term"
	"wtjanitor/internal/view"
)

// globalOptions holds the flags that every command accepts. Only the flag parser writes them.
type globalOptions struct {
	workingDir  string
	isJSON      bool
	isQuiet     bool
	isConfirmed bool
}

// session is one execution of a command line.
type session struct {
	stdin   io.Reader
	stdout  *term.Stream
	stderr  *term.Stream
	version string
	globals globalOptions
	// confirm, if set, replaces the prompt on the terminal.
	confirm func(context.Context) (bool, error)
	// locks holds the repository locks, which execute releases.
	locks *repolock.Set
	state *sessionState
}

// sessionState accumulates what the exit code and the record of a scheduled run depend on.
type sessionState struct {
	// isParsed is set once the flags and arguments are valid. Any earlier error is a usage error.
	isParsed bool
	// errorMessages lists the errors reported so far, each once.
	errorMessages []string
	// messagesByPath holds those of them that concern one worktree or artifact.
	messagesByPath map[string]string
	hasWrittenJSON bool
	// freedBytes is the measured gain of the plan that was applied.
	freedBytes int64
}

func newSession(stdin io.Reader, stdout, stderr io.Writer) *session {
	return &session{
		stdin:  stdin,
		stdout: term.NewStream(stdout),
		stderr: term.NewStream(stderr),
		locks:  &repolock.Set{},
		state:  newSessionState(),
	}
}

func newSessionState() *sessionState { return &sessionState{messagesByPath: map[string]string{}} }

// Invocation is the input of one run of the program.
type Invocation struct {
	// Args excludes the program name.
	Args    []string
	Stdin   io.Reader
	Stdout  io.Writer
	Stderr  io.Writer
	Version string
}

// Run executes a command line and returns its exit code.
func Run(ctx context.Context, invocation Invocation) int {
	s := newSession(invocation.Stdin, invocation.Stdout, invocation.Stderr)
	s.version = invocation.Version
	return int(s.execute(ctx, invocation.Args))
}

// execute runs a command line. Output that was lost is a failure, even if the command succeeded.
func (s *session) execute(ctx context.Context, args []string) exitCode {
	code := s.runCommand(ctx, args)
	writeErr := s.stdout.GetWriteError()
	s.reportError(writeErr)
	if writeErr != nil && code == exitSuccess {
		return exitFailure
	}
	return code
}

func (s *session) runCommand(ctx context.Context, args []string) exitCode {
	root := newRootCommand(s)
	root.SetArgs(args)
	root.SetOut(s.stdout)
	root.SetErr(s.stderr)
	command, err := root.ExecuteContextC(ctx)
	s.locks.Release()
	s.warnOfLogError(s.locks.GetLogError())

	switch {
	case ctx.Err() != nil:
		err = errInterrupted
	case err == nil && s.hasReportedErrors():
		return exitPartial
	case err == nil:
		return exitSuccess
	case !s.state.isParsed:
		err = newParseError(command, err)
	}
	if _, isReported := errors.AsType[exitCode](err); !isReported {
		s.reportError(err)
	}
	if s.globals.isJSON && !s.state.hasWrittenJSON {
		s.writeJSON(&view.Header{})
	}
	return getExitCode(err)
}

// withStdoutOnStderr returns the same session with all of its output on standard error.
func (s *session) withStdoutOnStderr() *session {
	redirected := *s
	redirected.stdout = s.stderr
	return &redirected
}

// joinedErrorType tells errors.Join from fmt.Errorf with several %w, which also has Unwrap() []error
// but adds text of its own.
var joinedErrorType = reflect.TypeOf(errors.Join(errInterrupted, errInterrupted))

// reportError prints an error that does not stop the command, one line for each operand of an
// errors.Join. It ignores nil.
func (s *session) reportError(err error) {
	if err == nil {
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && reflect.TypeOf(err) == joinedErrorType {
		s.reportErrors(joined.Unwrap())
		return
	}
	message := view.DescribeError(err)
	if target, ok := errors.AsType[*view.TargetError](err); ok {
		s.state.messagesByPath[target.Path] = message
	}
	if !slices.Contains(s.state.errorMessages, message) {
		s.state.errorMessages = append(s.state.errorMessages, message)
		view.PrintError(s.stderr, message)
	}
}

func (s *session) reportErrors(errs []error) {
	for _, err := range errs {
		s.reportError(err)
	}
}

// reportRefusals reports as errors the targets that the user named and the plan excludes.
func (s *session) reportRefusals(refusals []view.Refusal) {
	for _, refusal := range refusals {
		s.reportError(refusal.ToError())
	}
}

func (s *session) hasReportedErrors() bool { return len(s.state.errorMessages) > 0 }

// failIfReported turns a partial success into a failure, for commands whose targets the user named.
func (s *session) failIfReported(err error) error {
	if err == nil && s.hasReportedErrors() {
		return exitFailure
	}
	return err
}

func (s *session) warn(message string) { view.PrintWarning(s.stderr, message) }

// writeJSON writes the session's one JSON document, with the errors reported so far.
func (s *session) writeJSON(document view.Document) {
	view.WriteJSON(s.stdout, document, s.state.errorMessages)
	s.state.hasWrittenJSON = true
}

// printDocument renders a document that needs no confirmation, as --json and --quiet select.
func (s *session) printDocument(document view.Printable) {
	if s.globals.isJSON {
		s.writeJSON(document)
	} else if !s.globals.isQuiet {
		document.PrintText(s.stdout)
	}
}

// warnOfLogError reports a failure to write the audit log. The change itself stands. It ignores nil.
func (s *session) warnOfLogError(err error) {
	if err != nil {
		s.warn("cannot write the log: " + view.DescribeError(err))
	}
}
