package view

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/term"
	"wtjanitor/pack"
	"wtjanitor/scan"
)

// PackDocument is the plan or the result of pack.
type PackDocument struct {
	Outcome
	Steps []packStepEntry `json:"pack"`
	// Skipped lists the artifacts whose packing would free nothing, which is not a failure.
	Skipped  []Refusal `json:"skipped"`
	Refusals []Refusal `json:"refused"`
}

type packStepEntry struct {
	Path           string     `json:"path"`
	Repository     string     `json:"repository"`
	LastActive     *time.Time `json:"last_active"`
	Artifacts      []string   `json:"artifacts"`
	AllocatedBytes int64      `json:"allocated_bytes"`
	StoredBytes    int64      `json:"stored_bytes"`
	PredictedBytes int64      `json:"predicted_bytes"`
	Status         stepStatus `json:"status"`
	Error          string     `json:"error,omitempty"`
	RecordID       string     `json:"record_id,omitempty"`
}

// NewPackDocument converts a plan for output.
func NewPackDocument(plan *pack.Plan) *PackDocument {
	document := &PackDocument{
		IsEstimated:    plan.IsEstimated,
		PredictedBytes: plan.PredictedBytes,
		Steps:          mapSlice(plan.Steps, newPackStepEntry),
		Skipped:        []Refusal{},
		Refusals:       []Refusal{},
	}
	for _, refusal := range plan.Refusals {
		entry := newRefusal(refusal.Path, refusal.Reason)
		if _, hasNoGain := errors.AsType[*pack.NoGainError](refusal.Reason); hasNoGain {
			document.Skipped = append(document.Skipped, entry)
		} else {
			document.Refusals = append(document.Refusals, entry)
		}
	}
	return document
}

func newPackStepEntry(step pack.Step) packStepEntry {
	return packStepEntry{
		Path:           step.Worktree.Path,
		Repository:     step.Worktree.Repo.Path,
		LastActive:     toTimestamp(step.Worktree.LastActive),
		Artifacts:      mapSlice(step.Artifacts, func(artifact *scan.Artifact) string { return artifact.RelativePath }),
		AllocatedBytes: step.AllocatedBytes,
		StoredBytes:    step.StoredBytes,
		PredictedBytes: step.PredictedBytes,
		Status:         stepPlanned,
	}
}

// WithResult returns a copy with the status of each step and the measured gain.
func (d *PackDocument) WithResult(result pack.Result, freedBytes int64) *PackDocument {
	applied := *d
	applied.Outcome = d.WithFreedBytes(freedBytes)
	applied.Steps = mapSlice(result.Outcomes, func(outcome pack.Outcome) packStepEntry {
		entry := newPackStepEntry(outcome.Step)
		entry.RecordID = outcome.RecordID
		if outcome.Err != nil {
			entry.Error = DescribeError(outcome.Err)
		}
		switch {
		case outcome.IsPacked:
			entry.Status = stepDone
		case errors.Is(outcome.Err, disk.ErrChanged):
			entry.Status = stepKept
		default:
			entry.Status = stepFailed
		}
		return entry
	})
	return &applied
}

// ListPackErrors returns an error for each step of result that had one.
func ListPackErrors(result pack.Result) []error {
	var errs []error
	for _, outcome := range result.Outcomes {
		switch {
		case outcome.Err == nil:
		case outcome.IsPacked:
			errs = append(errs, fmt.Errorf("%s is packed, but: %w", outcome.Worktree.Path, outcome.Err))
		default:
			errs = append(errs, &TargetError{Path: outcome.Worktree.Path, Err: fmt.Errorf("%s is not packed: %w", outcome.Worktree.Path, outcome.Err)})
		}
	}
	return errs
}

// HasWork implements PlanDocument.
func (d *PackDocument) HasWork() bool { return len(d.Steps) > 0 }

// PrintPlan implements PlanDocument.
func (d *PackDocument) PrintPlan(out *term.Stream) {
	if d.HasWork() {
		out.PrintWrapped(0, "Packing %s would free %s, net of the store.",
			FormatCount(len(d.Steps), "worktree"), formatEstimate(d.PredictedBytes, d.IsEstimated))
	} else if len(d.Refusals) == 0 {
		out.PrintLine("There is nothing to pack.")
	}
	d.PrintSteps(out)
	printRefusals(out, d.Skipped)
}

// PrintSteps prints each worktree with the artifacts to pack.
func (d *PackDocument) PrintSteps(out *term.Stream) {
	for _, step := range d.Steps {
		out.PrintLine("  %s    %s  (%s, stored in %s)", term.Green.Apply("pack"), formatRelativePath(step.Repository, step.Path),
			formatSize(step.AllocatedBytes), formatEstimate(step.StoredBytes, d.IsEstimated))
		out.PrintParagraph(stepDetailIndent, "%s", FormatList(step.Artifacts))
	}
}

// PrintResult implements ResultDocument.
func (d *PackDocument) PrintResult(out *term.Stream, isQuiet bool) {
	packed := slices.DeleteFunc(slices.Clone(d.Steps), func(step packStepEntry) bool { return step.Status != stepDone })
	if len(packed) == 0 {
		return
	}
	if !isQuiet {
		out.PrintLine("")
	}
	for _, step := range packed {
		out.PrintLine("Packed %s\n  to undo: %s", formatPath(step.Path), shortenCommand(FormatCommand("unpack", step.Path)))
	}
	out.PrintParagraph(0, "%s", d.formatGain())
}
