package view

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"wtjanitor/restore"
	"wtjanitor/scan"
)

func TestDescribeErrorKeepsWrapperText(t *testing.T) {
	t.Parallel()
	typed := &scan.AmbiguousBranchError{Branch: "fix", Refs: []string{"a/fix", "b/fix"}}
	const wording = "fix could mean a/fix or b/fix; choose one with --base"
	for expected, err := range map[string]error{
		wording:                 typed,
		"read: EOF":             fmt.Errorf("read: %w", io.EOF),
		"new: base: " + wording: fmt.Errorf("new: %w", fmt.Errorf("base: %w", typed)),
		"EOF (" + wording + ")": fmt.Errorf("%w (%w)", io.EOF, typed),
		wording + "\nEOF":       errors.Join(typed, io.EOF),
	} {
		if actual := DescribeError(err); actual != expected {
			t.Errorf("DescribeError() = %q, expected %q", actual, expected)
		}
	}
}

func TestDescribeErrorNamesUndeletableDirectory(t *testing.T) {
	t.Parallel()
	actual := DescribeError(&restore.UndeletableError{Dir: "/repo/held", Err: fs.ErrPermission})
	if expected := "take space in /repo/held (permission denied); delete that directory"; !strings.Contains(actual, expected) {
		t.Errorf("DescribeError() = %q, expected it to contain %q", actual, expected)
	}
}
