package view

import (
	"wtjanitor/internal/term"
	"wtjanitor/restore"
)

// IntegrityDocument describes the verification of a repository's records and store.
type IntegrityDocument struct {
	Header
	IsIntact       bool            `json:"intact"`
	RecordCount    int             `json:"record_count"`
	StoreBytes     int64           `json:"store_bytes"`
	DamagedPacks   []string        `json:"damaged_pack_files"`
	DamagedRecords []DamagedRecord `json:"damaged_records"`
}

// DamagedRecord is a record that cannot be restored completely.
type DamagedRecord struct {
	ID            string   `json:"id"`
	Path          string   `json:"path"`
	RelativePaths []string `json:"files"`
}

// NewIntegrityDocument describes result.
func NewIntegrityDocument(result *restore.CheckResult) *IntegrityDocument {
	return &IntegrityDocument{
		IsIntact:     len(result.Errors) == 0,
		RecordCount:  result.RecordCount,
		StoreBytes:   result.StoreBytes,
		DamagedPacks: cloneNonNil(result.DamagedPacks),
		DamagedRecords: mapSlice(result.DamagedRecords, func(damaged restore.DamagedRecord) DamagedRecord {
			return DamagedRecord{ID: damaged.ID, Path: damaged.WorktreePath, RelativePaths: cloneNonNil(damaged.RelativePaths)}
		}),
	}
}

// PrintText implements Printable.
func (d *IntegrityDocument) PrintText(out *term.Stream) {
	verdict := "Nothing is damaged."
	switch {
	case len(d.DamagedRecords) > 0:
		verdict = "Found damage in " + FormatCount(len(d.DamagedRecords), "record") + "."
	case !d.IsIntact:
		verdict = "Found damage that affects no record."
	}
	out.PrintParagraph(0, "Checked %s and %s of stored data. %s", FormatCount(d.RecordCount, "record"), formatSize(d.StoreBytes), verdict)
}

// ExportDocument describes the export of a record, before or after it is applied.
type ExportDocument struct {
	Header
	IsApplied bool          `json:"applied"`
	Path      string        `json:"path"`
	SizeBytes int64         `json:"size_bytes"`
	Record    RestoreRecord `json:"record"`
}

// NewExportDocument describes plan before it is applied.
func NewExportDocument(plan *restore.ExportPlan) *ExportDocument {
	return &ExportDocument{Path: plan.OutputPath, Record: newRestoreRecord(plan.Record)}
}

// WithResult returns a copy that describes a successful result.
func (d *ExportDocument) WithResult(result restore.ExportResult) *ExportDocument {
	applied := *d
	applied.IsApplied = true
	applied.SizeBytes = result.SizeBytes
	return &applied
}

// PrintText implements Printable.
func (d *ExportDocument) PrintText(out *term.Stream) {
	if !d.IsApplied {
		out.PrintLine("Would export record %s to %s.", d.Record.ID, formatPath(d.Path))
		return
	}
	out.PrintLine("Exported record %s to %s (%s).", d.Record.ID, formatPath(d.Path), formatSize(d.SizeBytes))
	for _, stored := range d.Record.Artifacts {
		if !stored.IsComplete {
			out.PrintLine("  %s lacks the files that a build or an install reproduces.", stored.Path)
		}
	}
}
