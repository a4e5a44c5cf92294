package backup

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
)

// markerSet holds the content of deleted install markers. A marker must be deleted
// before any file of its tree, even if no other checkout has an equal one. Losing it to
// a kill is harmless, because that tree needs an install anyway.
type markerSet struct {
	contentByFile map[disk.File][]byte
	// copyDirs are the temporary directories that writeCopies has created.
	copyDirs []string
}

// readMarkers reads and returns the install markers of artifact that are not in the set yet.
func (m *markerSet) readMarkers(artifact *ArtifactPlan) ([]disk.File, error) {
	if m.contentByFile == nil {
		m.contentByFile = map[disk.File][]byte{}
	}
	var markers []disk.File
	for file := range artifact.Root.Files() {
		if _, isKnown := m.contentByFile[file]; isKnown || !artifact.isInstallMarker(file) {
			continue
		}
		var content bytes.Buffer
		if err := file.CopyTo(&content); err != nil {
			return nil, err
		}
		m.contentByFile[file] = content.Bytes()
		markers = append(markers, file)
	}
	return markers, nil
}

// getWriter returns a function that writes the content of marker to a path, or nil for any other file.
func (m *markerSet) getWriter(marker disk.File) func(path string) error {
	content, found := m.contentByFile[marker]
	if !found {
		return nil
	}
	return func(path string) error { return os.WriteFile(path, content, 0o600) }
}

// writeCopies adds a temporary copy to substitutes for each marker that has none.
func (m *markerSet) writeCopies(ctx context.Context, substitutes map[disk.File]disk.File) error {
	for marker := range m.contentByFile {
		if _, hasCopy := substitutes[marker]; hasCopy {
			continue
		}
		dir, err := os.MkdirTemp("", "wtjanitor-marker-")
		if err != nil {
			return err
		}
		m.copyDirs = append(m.copyDirs, dir)
		if err := m.getWriter(marker)(filepath.Join(dir, marker.Name())); err != nil {
			return err
		}
		tree, err := disk.WalkTree(ctx, dir)
		if err != nil {
			return err
		}
		substitutes[marker] = tree.FileAt(0)
	}
	return nil
}

func (m *markerSet) deleteCopies(ctx context.Context) {
	if len(m.copyDirs) > 0 {
		_ = disk.RemoveTree(context.WithoutCancel(ctx), m.copyDirs...) // The system also cleans its temporary directory.
	}
}
