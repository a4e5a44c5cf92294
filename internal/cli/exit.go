package cli

import (
	"errors"
	"fmt"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/view"

	"github.com/spf13/cobra"
)

// exitCode is also an error, which a command returns when it has already reported the cause.
type exitCode int

const (
	exitSuccess     exitCode = 0
	exitFailure     exitCode = 1
	exitUsage       exitCode = 2
	exitPartial     exitCode = 3
	exitLocked      exitCode = 4
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

var errInterrupted = errors.New("interrupted")

// usageError means that the command line is invalid.
type usageError struct{ cause error }

func (e *usageError) Error() string { return e.cause.Error() }
func (e *usageError) Unwrap() error { return e.cause }

func newUsageError(format string, args ...any) error {
	return &usageError{cause: fmt.Errorf(format, args...)}
}

// newParseError converts an error of the flag parser, which may span lines, to a one-line usage error.
func newParseError(command *cobra.Command, err error) error {
	message, suggestions, hasSuggestions := strings.Cut(err.Error(), "\n\nDid you mean this?\n")
	message = strings.TrimSuffix(strings.Join(strings.Fields(message), " "), fmt.Sprintf(" for %q", command.CommandPath()))
	if hasSuggestions {
		message += " (did you mean " + view.FormatAlternatives(strings.Fields(suggestions)) + "?)"
	}
	return newUsageError("%s; see %s --help", message, command.CommandPath())
}

// getExitCode maps a non-nil error to an exit code, by its type alone.
func getExitCode(err error) exitCode {
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	_, isUsageError := errors.AsType[*usageError](err)
	switch {
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	case isUsageError:
		return exitUsage
	case errors.Is(err, disk.ErrLocked):
		return exitLocked
	default:
		return exitFailure
	}
}
