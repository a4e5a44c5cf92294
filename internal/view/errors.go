package view

import (
	"errors"
	"slices"
	"strings"

	"wtjanitor/internal/term"
)

// errorDescriber words the typed errors of one engine, and returns false for any other error.
type errorDescriber func(error) (string, bool)

// DescribeError returns the user-facing message of err. A typed error gets its engine's wording.
// An error that only wraps others keeps its own text around their wording.
func DescribeError(err error) string {
	describers := []errorDescriber{
		describeScanError,
		describeInUseError,
		describeRestoreError,
		describeBackupError,
		describeSweepError,
		describePackError,
		describeDedupeError,
		describeSparseError,
		describeSeedError,
		describeScheduleError,
	}
	causes := listCauses(err)
	for _, describe := range describers {
		description, ok := describe(err)
		// A describer searches the whole chain. If a cause gives the same description, err is only a wrapper.
		isWrapper := ok && slices.ContainsFunc(causes, func(cause error) bool {
			causeDescription, _ := describe(cause)
			return causeDescription == description
		})
		if ok && !isWrapper {
			return description
		}
	}
	message := err.Error()
	for _, cause := range causes {
		if before, after, ok := strings.CutLast(message, cause.Error()); ok {
			message = before + DescribeError(cause) + after
		}
	}
	return message
}

// listCauses returns the errors that err wraps directly.
func listCauses(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return joined.Unwrap()
	}
	if cause := errors.Unwrap(err); cause != nil {
		return []error{cause}
	}
	return nil
}

// PrintError prints a message of DescribeError on one line.
func PrintError(out *term.Stream, message string) {
	out.PrintLine("%s %s", term.Red.Apply("wtjanitor:"), message)
}

// PrintWarning prints a message that does not affect the exit code.
func PrintWarning(out *term.Stream, message string) { out.PrintParagraph(0, "warning: %s", message) }
