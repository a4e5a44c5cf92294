package restore

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

// ExportPlan is the export of one record as a tar archive.
type ExportPlan struct {
	// Record includes the artifacts that were stripped before its removal.
	Record record.Record
	// OutputPath is absolute.
	OutputPath string
}

// NewExportPlan selects the newest removal that name matches, or else the newest strip or pack.
func NewExportPlan(repo *scan.Repository, name, outputPath string) (*ExportPlan, error) {
	selected, err := selectRecordsAndPacks(repo, name)
	if err != nil {
		return nil, err
	}
	source := selected.matches[max(0, slices.IndexFunc(selected.matches, record.Record.HasWorktree))]
	if source.HasWorktree() {
		source.Artifacts = slices.Clone(source.Artifacts)
		for _, strip := range source.ListPriorStrips(selected.all) {
			for _, stored := range strip.ListActiveArtifacts() {
				if !slices.ContainsFunc(source.Artifacts, func(newer record.Artifact) bool { return newer.Path == stored.Path }) {
					source.Artifacts = append(source.Artifacts, stored)
				}
			}
		}
	}
	absolutePath, err := filepath.Abs(outputPath)
	if err != nil {
		return nil, err
	}
	if disk.Exists(absolutePath) {
		return nil, &ExportExistsError{Path: absolutePath}
	}
	return &ExportPlan{Record: source, OutputPath: absolutePath}, nil
}

// progressWriter reports the number of bytes written to it.
type progressWriter struct{ reporter progress.Reporter }

func (w progressWriter) Write(data []byte) (int, error) {
	w.reporter.AddBytes(int64(len(data)))
	return len(data), nil
}

// ExportResult is the result of ExportPlan.Apply.
type ExportResult struct {
	// Err is set if no archive was written.
	Err       error
	SizeBytes int64
	// IncompleteErr names the damaged files that the archive lacks.
	IncompleteErr error
}

// Apply writes and syncs the archive, which only its owner can read. It replaces no
// file, and leaves none after a failure.
func (p *ExportPlan) Apply(ctx context.Context, reporter progress.Reporter) ExportResult {
	file, err := os.OpenFile(p.OutputPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		err = &ExportExistsError{Path: p.OutputPath}
	}
	if err != nil {
		return ExportResult{Err: err}
	}
	var result ExportResult
	reporter.AddTotalBytes(p.Record.FileBytes)
	for _, stored := range p.Record.Artifacts {
		reporter.AddTotalBytes(stored.SizeBytes)
	}
	buffered := bufio.NewWriterSize(io.MultiWriter(file, progressWriter{reporter: reporter}), 256<<10)
	err = p.Record.Export(ctx, buffered)
	if damage, isDamaged := errors.AsType[*store.DamageError](err); isDamaged {
		result.IncompleteErr = &DamagedFilesError{RecordID: p.Record.ID, RelativePaths: damage.Paths}
		err = nil
	}
	if err := cmp.Or(err, buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return ExportResult{Err: errors.Join(err, os.Remove(p.OutputPath))}
	}
	info, err := disk.Lstat(p.OutputPath)
	result.SizeBytes = info.Size
	result.Err = err
	return result
}
