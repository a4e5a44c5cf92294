package view

import (
	"errors"
	"fmt"
	"strings"

	"wtjanitor/sweep"
)

func describeSweepError(err error) (string, bool) {
	if failure, ok := errors.AsType[*sweep.OrphanRemovalError](err); ok {
		return "git does not list it as a worktree, so its files cannot be checked; to free its artifacts: " + FormatCommand("pack", failure.Path), true
	}
	if failure, ok := errors.AsType[*sweep.CheckError](err); ok {
		return string(failure.Check.Code) + ": " + describeCheck(failure.Evaluation, failure.Check).detail, true
	}
	if failure, ok := errors.AsType[*sweep.SaveLimitError](err); ok {
		return "its manually edited files take " + formatSize(failure.EditBytes) + ", which exceeds wtjanitor.saveLimit", true
	}
	return "", false
}

// NewKeptError reports why a worktree that the user named is not removed.
func NewKeptError(evaluation *sweep.Evaluation) error {
	reasons := mapSlice(newKeepReasonEntries(evaluation), func(reason reasonEntry) string {
		return fmt.Sprintf("%s (%s)", reason.Code, reason.Detail)
	})
	path := evaluation.Worktree.Path
	return &TargetError{Path: path, Err: fmt.Errorf("%s is kept: %s", path, strings.Join(reasons, "; "))}
}

// ListUnreadableErrors reports the worktrees that a sweep keeps because something could not be read.
func ListUnreadableErrors(plan *sweep.Plan) []error {
	var errs []error
	for _, repository := range plan.Repositories {
		for _, evaluation := range repository.Worktrees {
			messages := mapSlice(evaluation.ListReadErrors(), DescribeError)
			// NewNotSweptError reports an unknown threshold once for the whole repository.
			if len(messages) > 0 && repository.Threshold.Err == nil {
				errs = append(errs, fmt.Errorf("%s is kept because it cannot be checked: %s", evaluation.Worktree.Path, formatDistinctClauses(messages)))
			}
		}
	}
	return errs
}

// NewNotSweptError reports a repository whose idle threshold is unknown.
func NewNotSweptError(repository *sweep.RepositoryEvaluation) error {
	return fmt.Errorf("%s is not swept: %w", repository.Snapshot.Repo.Path, repository.Threshold.Err)
}

// NewAttemptError adds the action and the path to the error of a step.
func NewAttemptError(attempt sweep.Attempt) error {
	path := attempt.Worktree.Path
	return &TargetError{Path: path, Err: fmt.Errorf("%s %s: %w", attempt.Kind, path, attempt.Err)}
}

// NewShortfallError reports that a sweep misses --min-free by shortfallBytes.
func NewShortfallError(shortfallBytes int64) error {
	return fmt.Errorf("%s short of --min-free; no check is relaxed, but --recommended or a shorter --older-than may help", formatSize(shortfallBytes))
}
