package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// List returns the records of the repository at gitDir, newest first, and a
// *ReadError for each record that cannot be read.
func List(gitDir string) ([]Record, []error) {
	return listDir(gitDir, filepath.Join(GetStateDir(gitDir), recordsDir))
}

func listDir(gitDir, dir string) (records []Record, errs []error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, []error{err}
	}
	for _, entry := range entries {
		if !entry.IsDir() || strings.HasSuffix(entry.Name(), deletedSuffix) {
			continue
		}
		recordDir := filepath.Join(dir, entry.Name())
		record, err := readRecord(recordDir)
		if err == nil {
			record.relocatePath(gitDir)
			records = append(records, record)
		} else if !disk.IsAbsentOrEmpty(recordDir) { // Otherwise another process has deleted it.
			errs = append(errs, &ReadError{ID: entry.Name(), Err: err})
		}
	}
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID, b.ID))
	})
	return records, errs
}

// relocatePath updates Path if it was inside a project directory that has moved.
func (r *Record) relocatePath(gitDir string) {
	oldGitDir := string(r.GitDir)
	// Only a hidden git directory, such as .git or .bare, is inside its project directory.
	if oldGitDir == "" || !strings.HasPrefix(filepath.Base(oldGitDir), ".") {
		return
	}
	if relativePath, isInside := strings.CutPrefix(string(r.Path), filepath.Dir(oldGitDir)+"/"); isInside {
		r.Path = textfile.RawString(filepath.Join(filepath.Dir(gitDir), relativePath))
	}
}

func readRecord(dir string) (Record, error) {
	text, err := textfile.Read(filepath.Join(dir, metadataFile))
	if err != nil {
		return Record{}, err
	}
	record, err := parseMetadata(text)
	if err != nil {
		return Record{}, err
	}
	record.ID = filepath.Base(dir)
	record.Dir = dir
	record.AllocatedBytes = record.sumAllocatedBytes()
	return record, nil
}

func (r Record) sumAllocatedBytes() int64 {
	var total int64
	for _, name := range append([]string{".", metadataFile}, dataFiles...) {
		info, _ := disk.Lstat(filepath.Join(r.Dir, name)) // An absent file counts as 0.
		total += info.GetAllocatedBytes()
	}
	for _, object := range r.ListLFSObjects() {
		if info, _ := disk.Lstat(object); info.LinkCount == 1 {
			total += info.GetAllocatedBytes()
		}
	}
	return total
}

func parseMetadata(text []byte) (Record, error) {
	var record Record
	err := json.Unmarshal(text, &record)
	// A later format may give a field another type, so the format is checked first.
	if record.Format > CurrentFormat {
		return Record{}, &UnsupportedFormatError{Format: record.Format}
	}
	if record.Format == 1 {
		record.Operation = inferOperation(record.Head)
	}
	if err == nil {
		err = record.validateFields()
	}
	if err != nil {
		return Record{}, fmt.Errorf("invalid %s: %w", metadataFile, err)
	}
	return record, nil
}

func inferOperation(head string) Operation {
	if head == "" {
		return Strip
	}
	return Remove
}
