package record

import (
	"archive/tar"
	"io"
	"os"
	"time"

	"wtjanitor/internal/store"
)

// HasEdits reports whether the record holds edited dependency files apart from their trees.
func (r Record) HasEdits() bool { return r.hasDataFile(editsArchive) || r.EditsTree != store.ID{} }

// Edit is one saved dependency file. Its content can be consumed once, by either
// method, during the callback of VisitEdits.
type Edit struct {
	// RelativePath is relative to the worktree's root.
	RelativePath string
	// Manifest identifies the package version that was edited.
	Manifest Manifest

	header      *tar.Header
	copyContent func(io.Writer) error
}

// VisitEdits calls visit for each saved edit, and stops at the first error.
func (r Record) VisitEdits(visit func(Edit) error) error {
	visitEntry := func(header *tar.Header, copyContent func(io.Writer) error) error {
		return visit(Edit{
			RelativePath: header.Name,
			Manifest:     r.Manifests[header.Name],
			header:       header,
			copyContent:  copyContent,
		})
	}
	if r.EditsTree != (store.ID{}) {
		return r.visitStoredEdits(visitEntry)
	}
	return r.readDataFile(editsArchive, func(archive io.Reader) error {
		return visitArchive(archive, func(header *tar.Header, content io.Reader) error {
			return visitEntry(header, newCopier(content))
		})
	})
}

func (r Record) visitStoredEdits(visit func(*tar.Header, func(io.Writer) error) error) error {
	blobs := r.openStore()
	defer blobs.Close()
	tree, err := blobs.ReadTree(r.EditsTree)
	if err != nil {
		return err
	}
	for _, entry := range tree.Entries {
		if entry.Kind == store.Directory {
			continue
		}
		entry.HardLinkTo = "" // Each edit is applied on its own.
		copyContent := func(w io.Writer) error { return blobs.CopyFile(w, &entry) }
		if err := visit(store.NewTarHeader(&entry, ""), copyContent); err != nil {
			return err
		}
	}
	if len(tree.LostDirectories) > 0 {
		return &store.DamageError{Paths: tree.LostDirectories}
	}
	return nil
}

// CopyTo writes the edit's content to w.
func (e Edit) CopyTo(w io.Writer) error { return e.copyContent(w) }

// Extract creates the edited file as name in root, with its saved mode and the given mtime.
func (e Edit) Extract(root *os.Root, name string, mtime time.Time) error {
	header := *e.header
	header.Name = name
	header.ModTime = mtime
	return extractEntry(root, &header, e.copyContent)
}

func newCopier(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}
