package sparse

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"wtjanitor/internal/git"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

// workspace is a monorepo's package graph, and the errors of the manifests that could not be parsed.
type workspace struct {
	*pkgmgr.Workspace
	manifestErrors []error
}

// manifest is a file that declares packages or dependencies.
type manifest struct {
	path string
	// blob is the content at HEAD. It is nil if the file is not committed or exceeds the size limit.
	blob []byte
}

func readWorkspace(ctx context.Context, w *scan.WorktreeSnapshot, layout *Layout) (*workspace, error) {
	manifests, err := listManifests(ctx, w, layout)
	if err != nil {
		return nil, err
	}
	parser := pkgmgr.NewWorkspaceParser()
	var manifestErrors []error
	for _, manifest := range manifests {
		content, err := manifest.readContent(w)
		if err == nil {
			err = parser.ParseManifest(manifest.path, content)
		}
		if err != nil {
			manifestErrors = append(manifestErrors, err)
		}
	}
	return &workspace{Workspace: parser.BuildWorkspace(), manifestErrors: manifestErrors}, nil
}

// listManifests returns the manifests of HEAD, followed by the uncommitted ones.
func listManifests(ctx context.Context, w *scan.WorktreeSnapshot, layout *Layout) ([]manifest, error) {
	var paths, blobIDs []string
	for _, file := range layout.Files {
		if !pkgmgr.IsWorkspaceManifest(file.Path) {
			continue
		}
		if file.IsAbsent {
			return nil, fmt.Errorf("%w (%s is one)", git.ErrNotFetched, file.Path)
		}
		paths = append(paths, file.Path)
		blobIDs = append(blobIDs, file.ID)
	}
	blobs, err := w.Git().ReadBlobs(ctx, blobIDs, textfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	var manifests []manifest
	for i, file := range paths {
		manifests = append(manifests, manifest{path: file, blob: blobs[i]})
	}
	for _, file := range slices.Concat(w.ChangedPaths, w.UntrackedPaths) {
		if pkgmgr.IsWorkspaceManifest(file) && !slices.Contains(paths, file) {
			paths = append(paths, file)
			manifests = append(manifests, manifest{path: file})
		}
	}
	return manifests, nil
}

// readContent reads the manifest from disk if it has changed, and otherwise
// from HEAD, because a sparse checkout may not include it.
func (m manifest) readContent(w *scan.WorktreeSnapshot) ([]byte, error) {
	file, isOnDisk := w.Tree.FileAtPath(m.path)
	switch {
	case isOnDisk && (m.blob == nil || slices.Contains(w.ChangedPaths, m.path)):
		return textfile.Read(file.Path())
	case m.blob == nil:
		return nil, fmt.Errorf("%s was never fetched, or is larger than the limit of %d MiB", m.path, textfile.MaxBytes>>20)
	}
	return textfile.ReadFrom(m.path, bytes.NewReader(m.blob))
}
