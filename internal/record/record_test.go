package record_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/record"

	"github.com/google/go-cmp/cmp"
)

// createRecordWithArchive returns a record whose files.tar is archive, with a valid checksum.
func createRecordWithArchive(t *testing.T, archive []byte) record.Record {
	t.Helper()
	dir := t.TempDir()
	fixture.RequireNoError(t, os.WriteFile(dir+"/files.tar", archive, 0o600))
	checksum, err := record.ComputeChecksum(func(w io.Writer) error {
		_, err := w.Write(archive)
		return err
	})
	fixture.RequireNoError(t, err)
	return record.Record{Dir: dir, SHA256: map[string]string{"files.tar": checksum}}
}

// listWithMetadata lists a git directory whose only record, r1, has text as its record.json.
func listWithMetadata(t *testing.T, text string) ([]record.Record, []error) {
	t.Helper()
	gitDir := t.TempDir()
	fixture.RequireNoError(t, os.MkdirAll(gitDir+"/wtjanitor/records/r1", 0o777))
	fixture.RequireNoError(t, os.WriteFile(gitDir+"/wtjanitor/records/r1/record.json", []byte(text), 0o666))
	return record.List(gitDir)
}

func FuzzExtractionStaysInDestination(f *testing.F) {
	for _, typeflag := range []byte{tar.TypeReg, tar.TypeDir, tar.TypeFifo, tar.TypeSymlink, tar.TypeLink} {
		f.Add("link", "../outside", typeflag, "link/file")
		f.Add("link", "../outside/file", typeflag, "link")
		f.Add("link", "../outside", typeflag, "link")
		f.Add("a", "b", typeflag, "../outside/new")
		f.Add("a", ".", typeflag, "a/../../outside/new")
	}
	f.Fuzz(func(t *testing.T, linkName, linkTarget string, typeflag byte, entryName string) {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		err := errors.Join(
			writer.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: linkName, Linkname: linkTarget}),
			writer.WriteHeader(&tar.Header{Typeflag: typeflag, Name: entryName, Linkname: linkTarget, Mode: 0o777}),
			writer.Close(),
		)
		if err != nil {
			t.Skip("tar cannot encode the input: ", err)
		}
		saved := createRecordWithArchive(t, archive.Bytes())
		dir := t.TempDir()
		fixture.RequireNoError(t, os.Mkdir(dir+"/destination", 0o777))
		fixture.RequireNoError(t, os.Mkdir(dir+"/outside", 0o700))
		fixture.RequireNoError(t, os.WriteFile(dir+"/outside/file", []byte("original"), 0o600))
		before := fixture.SnapshotTree(t, dir, fixture.MatchNames("destination"))
		err = saved.ExtractFiles(dir+"/destination", record.ExtractOptions{})
		if diff := cmp.Diff(before, fixture.SnapshotTree(t, dir, fixture.MatchNames("destination"))); diff != "" {
			t.Errorf("extraction (error: %v) wrote outside the destination:\n%s", err, diff)
		}
	})
}

func FuzzListValidatesMetadata(f *testing.F) {
	f.Add(`{"format": 1, "path": "/w", "head": "` + strings.Repeat("a", 40) + `", "id": "../x"}`)
	f.Add(`{"format": 1, "path": {"base64": "L/8="}, "head": "--upload-pack=x"}`)
	f.Add(`{"format": 2, "path": 7}`)
	for _, path := range []string{"deps", "../deps"} {
		f.Add(`{"format": 2, "operation": "pack", "path": "/w", "artifacts": [{"path": "` + path + `", "tree": "` + strings.Repeat("a", 64) + `"}]}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		records, errs := listWithMetadata(t, text)
		if len(records)+len(errs) != 1 {
			t.Fatalf("records = %v, errors = %v, expected one in total", records, errs)
		}
		for _, r := range records {
			isHexadecimal := strings.Trim(r.Head, "0123456789abcdef") == ""
			if r.ID != "r1" || r.Format < 1 || r.Format > record.CurrentFormat || !strings.HasPrefix(string(r.Path), "/") || !isHexadecimal {
				t.Errorf("accepted invalid record %+v", r)
			}
			for _, artifact := range r.Artifacts {
				if !filepath.IsLocal(string(artifact.Path)) {
					t.Errorf("accepted artifact path %q", artifact.Path)
				}
			}
		}
	})
}

func TestListNamesTheInvalidField(t *testing.T) {
	for text, expected := range map[string]string{
		`{"path": "/w"}`:                                                   `field "format" is 0`,
		`{"format": 1, "path": "w"}`:                                       `field "path" is "w"`,
		`{"format": 1, "path": "/w", "head": "main"}`:                      `field "head" is "main"`,
		`{"format": 1, "path": "/w", "shallow": ["x"]}`:                    `field "shallow" is "x"`,
		`{"format": 2, "path": "/w", "operation": "remove"}`:               `field "operation" is "remove"`,
		`{"format": 1, "path": "/w", "checkout": {"lfs_files": ["../x"]}}`: `field "checkout" has the path "../x"`,
	} {
		if _, errs := listWithMetadata(t, text); len(errs) != 1 || !strings.Contains(errs[0].Error(), expected) {
			t.Errorf("%s: errors = %v, expected one containing %q", text, errs, expected)
		}
	}
}

func TestListReportsALaterFormatBeforeItsFields(t *testing.T) {
	_, errs := listWithMetadata(t, `{"format": 99, "file_count": "many"}`)
	if formatErr, ok := errors.AsType[*record.UnsupportedFormatError](errors.Join(errs...)); !ok || formatErr.Format != 99 {
		t.Errorf("errors = %v, expected unsupported format 99", errs)
	}
}
