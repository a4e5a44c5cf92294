// Package view renders snapshots, plans, results and errors as text or JSON. It holds the
// user-facing wording and builds every suggested command. It never locks or modifies a repository.
package view

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"io"

	"wtjanitor/internal/term"
)

const schemaVersion = 1

// Header starts every JSON document.
type Header struct {
	Schema int      `json:"schema"`
	Errors []string `json:"problems"`
}

// NewHeader returns the header of a document that lists errorMessages.
func NewHeader(errorMessages []string) Header {
	return Header{Schema: schemaVersion, Errors: cloneNonNil(errorMessages)}
}

func (h *Header) setHeader(header Header) { *h = header }

// Document is a pointer to a struct that embeds Header.
type Document interface{ setHeader(Header) }

// Printable is a document that needs no confirmation.
type Printable interface {
	Document
	PrintText(out *term.Stream)
}

// PlanDocument describes a plan before it is applied.
type PlanDocument interface {
	Document
	HasWork() bool
	PrintPlan(out *term.Stream)
}

// ResultDocument describes a plan that was applied.
type ResultDocument interface {
	Document
	GetFreedBytes() int64
	// PrintResult prints nothing if nothing changed. With isQuiet the plan may not have been
	// printed, so the result must be self-contained, and it lists only changes.
	PrintResult(out *term.Stream, isQuiet bool)
}

// WriteJSON fills in the header of document and writes the document to out.
func WriteJSON(out io.Writer, document Document, errorMessages []string) {
	document.setHeader(NewHeader(errorMessages))
	encoder := jsontext.NewEncoder(out, json.DefaultOptionsV1(), jsontext.WithIndent("  "), jsontext.EscapeForHTML(false))
	_ = jsonv2.MarshalEncode(encoder, document) // the stream keeps a write error
}

// Outcome starts the document of every command that has a plan.
type Outcome struct {
	Header
	IsApplied      bool  `json:"applied"`
	IsEstimated    bool  `json:"estimated"`
	PredictedBytes int64 `json:"predicted_bytes"`
	// FreedBytes is the measured change in free space. It is nil until the plan is applied.
	FreedBytes *int64 `json:"freed_bytes,omitempty"`
}

// WithFreedBytes returns a copy that is marked as applied.
func (o *Outcome) WithFreedBytes(freedBytes int64) Outcome {
	applied := *o
	applied.IsApplied = true
	applied.FreedBytes = &freedBytes
	return applied
}

// GetFreedBytes returns zero until the plan is applied.
func (o *Outcome) GetFreedBytes() int64 {
	if o.FreedBytes == nil {
		return 0
	}
	return *o.FreedBytes
}

// formatGain compares the measured change in free space with the predicted one, and names
// the usual cause if they differ by more than half of the prediction.
func (o *Outcome) formatGain() string {
	const minDifferenceBytes = 1 << 20 // Metadata alone explains less.
	toleranceBytes := max(minDifferenceBytes, o.PredictedBytes/2, -o.PredictedBytes/2)
	differenceBytes := o.GetFreedBytes() - o.PredictedBytes
	hasUnexpectedLoss := o.GetFreedBytes() < 0 && o.PredictedBytes >= 0
	if hasUnexpectedLoss || max(differenceBytes, -differenceBytes) > toleranceBytes {
		return o.formatFreeSpaceChange() + " Other programs' writes to the filesystem count too."
	}
	return o.formatFreeSpaceChange()
}

func (o *Outcome) formatFreeSpaceChange() string {
	freedBytes := o.GetFreedBytes()
	predicted := formatEstimate(o.PredictedBytes, o.IsEstimated)
	switch {
	case o.PredictedBytes < 0 && freedBytes <= 0:
		return "Used " + formatSize(-freedBytes) + " (predicted " + formatSize(-o.PredictedBytes) + ")."
	case freedBytes < 0:
		return "Free space fell by " + formatSize(-freedBytes) + " (predicted a gain of " + predicted + ")."
	default:
		return "Freed " + formatSize(freedBytes) + " (predicted " + predicted + ")."
	}
}
