package view

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"wtjanitor/internal/record"
	"wtjanitor/internal/term"
	"wtjanitor/restore"
)

// RestoreRecord summarizes one restore record.
type RestoreRecord struct {
	ID             string           `json:"id"`
	Time           time.Time        `json:"time"`
	Path           string           `json:"path"`
	Branch         string           `json:"branch"`
	Head           string           `json:"head"`
	FileCount      int              `json:"saved_files"`
	EditCount      int              `json:"saved_edits"`
	AllocatedBytes int64            `json:"allocated_bytes"`
	Dir            string           `json:"record_path"`
	Rebuilds       []record.Rebuild `json:"rebuilds"`
	Operation      string           `json:"operation"`
	ContentBytes   int64            `json:"content_bytes"`
	Artifacts      []RecordArtifact `json:"artifacts"`
}

// RecordArtifact summarizes one artifact that a record holds.
type RecordArtifact struct {
	Path         string `json:"path"`
	FileCount    int    `json:"file_count"`
	ContentBytes int64  `json:"content_bytes"`
	IsComplete   bool   `json:"complete"`
}

func newRestoreRecord(source record.Record) RestoreRecord {
	contentBytes := source.FileBytes
	artifacts := make([]RecordArtifact, len(source.Artifacts))
	for index, stored := range source.Artifacts {
		contentBytes += stored.SizeBytes
		artifacts[index] = RecordArtifact{
			Path:         string(stored.Path),
			FileCount:    stored.FileCount,
			ContentBytes: stored.SizeBytes,
			IsComplete:   stored.IsComplete,
		}
	}
	return RestoreRecord{
		ID:             source.ID,
		Time:           source.Time.Truncate(time.Second),
		Path:           string(source.Path),
		Branch:         string(source.Branch),
		Head:           source.Head,
		FileCount:      source.FileCount,
		EditCount:      source.EditCount,
		AllocatedBytes: source.AllocatedBytes,
		Dir:            source.Dir,
		Rebuilds:       cloneNonNil(source.Rebuilds),
		Operation:      string(source.Operation),
		ContentBytes:   contentBytes,
		Artifacts:      artifacts,
	}
}

func (r RestoreRecord) formatRow() []term.Styled {
	branch := cmp.Or(r.Branch, "(detached)")
	switch {
	case r.Path == "":
		branch = "(unreadable)"
	case r.Head == "" && len(r.Artifacts) > 0:
		branch = "(artifacts)"
	case r.Head == "":
		branch = "(edits only)"
	}
	fileCount := r.FileCount + r.EditCount
	for _, stored := range r.Artifacts {
		fileCount += stored.FileCount
	}
	size := formatSize(r.AllocatedBytes + r.ContentBytes)
	return newPlainRow(r.ID, filepath.Base(cmp.Or(r.Path, "?")), branch, formatAge(r.Time), strconv.Itoa(fileCount), size)
}

func printRecordTable(out *term.Stream, records []RestoreRecord) {
	columns := []term.Column{
		{Title: "ID"},
		{Title: "WORKTREE", Fit: term.TruncateMiddle, MinWidth: 16},
		{Title: "BRANCH", Fit: term.TruncateStart, MinWidth: 12},
		{Title: "AGE", AlignRight: true},
		{Title: "FILES", AlignRight: true},
		{Title: "SIZE", AlignRight: true},
	}
	out.PrintTable(columns, mapSlice(records, RestoreRecord.formatRow))
}

// RecordList lists the restore records of a repository.
type RecordList struct {
	Header
	Records []RestoreRecord `json:"records"`
}

// NewRecordList keeps the order of records.
func NewRecordList(records []record.Record) *RecordList {
	return &RecordList{Records: mapSlice(records, newRestoreRecord)}
}

// PrintText implements Printable.
func (l *RecordList) PrintText(out *term.Stream) {
	if len(l.Records) == 0 {
		out.PrintLine("There is nothing to restore.")
		return
	}
	printRecordTable(out, l.Records)
}

// GlobalRecordList lists the restore records of every repository that has some.
type GlobalRecordList struct {
	Header
	Repositories []RepositoryRecords `json:"repositories"`
}

// RepositoryRecords is the part of a GlobalRecordList for one repository.
type RepositoryRecords struct {
	Path    string          `json:"path"`
	Records []RestoreRecord `json:"records"`
}

// NewGlobalRecordList takes the records by the path of their repository.
func NewGlobalRecordList(recordsByPath map[string][]record.Record) *GlobalRecordList {
	list := &GlobalRecordList{Repositories: []RepositoryRecords{}}
	for _, path := range slices.Sorted(maps.Keys(recordsByPath)) {
		if records := recordsByPath[path]; len(records) > 0 {
			list.Repositories = append(list.Repositories, RepositoryRecords{Path: path, Records: mapSlice(records, newRestoreRecord)})
		}
	}
	return list
}

// PrintText implements Printable.
func (l *GlobalRecordList) PrintText(out *term.Stream) {
	if len(l.Repositories) == 0 {
		out.PrintLine("There is nothing to restore.")
		return
	}
	for _, repository := range l.Repositories {
		out.PrintLine("%s", formatPath(repository.Path))
		printRecordTable(out, repository.Records)
		out.PrintLine("")
	}
	out.PrintLine("To restore one: wtjanitor restore -C REPOSITORY ID")
}

// ForgetDocument describes the deletion of records, before or after it is applied.
type ForgetDocument struct {
	Outcome
	Records      []RestoreRecord `json:"records"`
	DeletedCount int             `json:"forgotten"`
}

// NewForgetDocument describes plan before it is applied.
func NewForgetDocument(plan *restore.ForgetPlan) *ForgetDocument {
	return &ForgetDocument{
		PredictedBytes: plan.PredictedBytes,
		IsEstimated:    plan.IsEstimated,
		Records:        mapSlice(plan.Records, newRestoreRecord),
	}
}

// WithResult returns a copy that describes result.
func (d *ForgetDocument) WithResult(result restore.ForgetResult) *ForgetDocument {
	applied := *d
	applied.Outcome = d.WithFreedBytes(result.FreedBytes)
	applied.DeletedCount = result.DeletedCount
	return &applied
}

// HasWork implements PlanDocument.
func (d *ForgetDocument) HasWork() bool { return len(d.Records) > 0 }

// PrintPlan implements PlanDocument.
func (d *ForgetDocument) PrintPlan(out *term.Stream) {
	if !d.HasWork() {
		out.PrintLine("There is nothing to forget.")
		return
	}
	printRecordTable(out, d.Records)
	out.PrintParagraph(0, "Forgetting frees %s. The files saved in these records will be deleted permanently.",
		formatEstimate(d.PredictedBytes, d.IsEstimated))
}

// PrintResult implements ResultDocument.
func (d *ForgetDocument) PrintResult(out *term.Stream, _ bool) {
	if d.DeletedCount > 0 {
		out.PrintParagraph(0, "Forgot %s. %s", FormatCount(d.DeletedCount, "record"), d.formatGain())
	}
}
