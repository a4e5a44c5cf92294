package view

import (
	"strings"
	"syscall"
	"testing"

	"wtjanitor/internal/term"
	"wtjanitor/pack"
	"wtjanitor/scan"
)

func TestFailedUnpackDoesNotReportThatNothingIsPacked(t *testing.T) {
	t.Parallel()
	var output strings.Builder
	result := &pack.UnpackResult{Worktree: &scan.Worktree{Path: "/w"}, Errors: []error{syscall.ENOSPC}}
	NewUnpackDocument(result).PrintText(term.NewStream(&output))
	if output.Len() > 0 {
		t.Errorf("printed %q, expected nothing", output.String())
	}
}
