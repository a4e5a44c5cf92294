package view

import (
	"slices"
	"time"

	"wtjanitor/sweep"
)

// SweepDocument is the plan or the result of sweep, remove or strip.
type SweepDocument struct {
	Outcome
	SnapshotBytes  int64             `json:"snapshot_bytes"`
	Repositories   []sweptRepository `json:"repositories"`
	Removals       []stepEntry       `json:"remove"`
	Strips         []stepEntry       `json:"strip"`
	Packs          []stepEntry       `json:"pack"`
	Kept           []keptEntry       `json:"keep"`
	Refusals       []Refusal         `json:"refused"`
	Expired        []expiredEntry    `json:"expire"`
	Dedupe         *SharingDocument  `json:"dedupe,omitempty"`
	Targets        []targetEntry     `json:"min_free"`
	ShortfallBytes int64             `json:"shortfall_bytes"`
	Suggestions    []Suggestion      `json:"offers"`

	plan *sweep.Plan
	// isSweep is false for the commands that name their worktrees.
	isSweep   bool
	isVerbose bool
}

type sweptRepository struct {
	Path      string         `json:"path"`
	Threshold thresholdEntry `json:"period"`
	Budget    *budgetEntry   `json:"max_size,omitempty"`
}

type budgetEntry struct {
	LimitBytes  int64 `json:"limit_bytes"`
	UsedBytes   int64 `json:"used_bytes"`
	ExcessBytes int64 `json:"excess_bytes"`
}

type expiredEntry struct {
	RecordID    string    `json:"record_id"`
	Path        string    `json:"path"`
	Repository  string    `json:"repository"`
	Time        time.Time `json:"time"`
	IsForgotten bool      `json:"forgotten"`
}

type targetEntry struct {
	Path          string `json:"path"`
	FreeBytes     int64  `json:"free_bytes"`
	RequiredBytes int64  `json:"wanted_bytes"`
}

// SweepFormat holds the parts of a sweep's command line that its document depends on.
type SweepFormat struct {
	// Args are the arguments other than policy flags, which suggested commands repeat.
	Args []string
	// IsVerbose prints every kept worktree instead of one line for each reason.
	IsVerbose bool
}

// NewSweepDocument describes the plan of a sweep.
func NewSweepDocument(plan *sweep.Plan, format SweepFormat) *SweepDocument {
	document := NewNamedSweepDocument(plan)
	document.Suggestions = mapSlice(plan.Suggestions, func(suggestion sweep.Suggestion) Suggestion { return newSweepSuggestion(suggestion, format.Args) })
	document.isSweep = true
	document.isVerbose = format.IsVerbose
	return document
}

// NewNamedSweepDocument describes the plan of remove or strip, whose worktrees the user named.
func NewNamedSweepDocument(plan *sweep.Plan) *SweepDocument {
	document := &SweepDocument{
		PredictedBytes: plan.PredictedBytes,
		IsEstimated:    plan.IsEstimated,
		Repositories: mapSlice(plan.Repositories, func(repository *sweep.RepositoryEvaluation) sweptRepository {
			return newSweptRepository(plan, repository)
		}),
		Removals:       listStepEntries(plan, sweep.ActionRemove),
		Strips:         listStepEntries(plan, sweep.ActionStrip),
		Packs:          listStepEntries(plan, sweep.ActionPack),
		Kept:           mapSlice(plan.Kept, newKeptEntry),
		Refusals:       mapSlice(plan.Refusals, func(refusal sweep.Refusal) Refusal { return newRefusal(refusal.Path, refusal.Reason) }),
		Expired:        listExpiredEntries(plan, nil),
		Targets:        mapSlice(plan.Targets, newTargetEntry),
		ShortfallBytes: plan.PredictShortfall(),
		Suggestions:    []Suggestion{},
		plan:           plan,
	}
	for _, step := range plan.Steps {
		document.SnapshotBytes += step.SnapshotBytes
	}
	if plan.Dedupe != nil {
		document.Dedupe = NewSharingDocument(plan.Dedupe)
		document.Dedupe.Header = NewHeader(nil)
	}
	return document
}

func listStepEntries(plan *sweep.Plan, kind sweep.ActionKind) []stepEntry {
	return mapSlice(slices.DeleteFunc(slices.Clone(plan.Steps), func(step sweep.Step) bool { return step.Kind != kind }), newStepEntry)
}

func listExpiredEntries(plan *sweep.Plan, forgottenIDs []string) []expiredEntry {
	entries := []expiredEntry{}
	for _, cleanup := range plan.Cleanups {
		for _, expired := range cleanup.ExpiredRecords {
			entries = append(entries, expiredEntry{
				RecordID:    expired.ID,
				Path:        string(expired.Path),
				Repository:  cleanup.Repository.Path,
				Time:        expired.Time.UTC().Truncate(time.Second),
				IsForgotten: slices.Contains(forgottenIDs, expired.ID),
			})
		}
	}
	return entries
}

func newSweptRepository(plan *sweep.Plan, repository *sweep.RepositoryEvaluation) sweptRepository {
	entry := sweptRepository{Path: repository.Snapshot.Repo.Path, Threshold: newThresholdEntry(repository.Threshold)}
	for _, budget := range plan.Budgets {
		if budget.Repository == repository.Snapshot.Repo {
			entry.Budget = &budgetEntry{LimitBytes: budget.LimitBytes, UsedBytes: budget.UsedBytes, ExcessBytes: budget.ExcessBytes}
		}
	}
	return entry
}

func newTargetEntry(target sweep.SpaceTarget) targetEntry {
	return targetEntry{Path: target.Path, FreeBytes: target.FreeBytes, RequiredBytes: target.RequiredBytes}
}

// HasWork implements PlanDocument.
func (d *SweepDocument) HasWork() bool { return d.plan.HasWork() }

func (d *SweepDocument) listSteps() []stepEntry { return slices.Concat(d.Removals, d.Strips, d.Packs) }

// WithResult returns a copy of the document that describes the applied plan.
func (d *SweepDocument) WithResult(result sweep.Result) *SweepDocument {
	applied := *d
	applied.SnapshotBytes = 0
	attemptByAction := map[*sweep.Action]sweep.Attempt{}
	for _, attempt := range result.Attempts {
		attemptByAction[attempt.Action] = attempt
		if attempt.Committed {
			applied.SnapshotBytes += attempt.SnapshotBytes
		}
	}
	addAttempt := func(entry stepEntry) stepEntry {
		if attempt, isAttempted := attemptByAction[entry.step.Action]; isAttempted {
			return entry.withAttempt(attempt)
		}
		return entry
	}
	applied.Outcome = d.WithFreedBytes(result.FreedBytes)
	applied.Removals = mapSlice(d.Removals, addAttempt)
	applied.Strips = mapSlice(d.Strips, addAttempt)
	applied.Packs = mapSlice(d.Packs, addAttempt)
	applied.Expired = listExpiredEntries(d.plan, result.ForgottenIDs)
	applied.ShortfallBytes = result.ShortfallBytes
	if d.Dedupe != nil {
		applied.Dedupe = d.Dedupe.WithResult(result.Dedupe)
	}
	return &applied
}
