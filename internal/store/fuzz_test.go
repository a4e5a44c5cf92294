package store

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func FuzzDirectoryManifest(f *testing.F) {
	valid := directoryManifest{
		perm:           0o755,
		attributes:     map[string]string{"user.note": "value"},
		files:          []Entry{{Path: "a", Kind: RegularFile, chunks: []chunk{{id: ID{1}, size: 3}, {size: 9}}}, {Path: "b", Kind: Symlink, Target: "a"}},
		subdirectories: []subdirectory{{name: "c", id: ID{2}, entryCount: 1}},
	}
	f.Add(valid.encode())
	for _, name := range []string{"..", ".", "", "a/b", "/"} {
		f.Add((&directoryManifest{files: []Entry{{Path: name, Kind: RegularFile}}}).encode())
		f.Add((&directoryManifest{subdirectories: []subdirectory{{name: name, entryCount: 1}}}).encode())
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		manifest, err := decodeDirectoryManifest(encoded)
		if err != nil {
			return
		}
		var names []string
		for _, file := range manifest.files {
			names = append(names, file.Path)
		}
		for _, child := range manifest.subdirectories {
			names = append(names, child.name)
		}
		for _, name := range names {
			if !filepath.IsLocal(name) || name == "." || strings.Contains(name, "/") {
				t.Fatalf("accepted the name %q", name)
			}
		}
		reencoded := manifest.encode()
		if again, err := decodeDirectoryManifest(reencoded); err != nil || !bytes.Equal(again.encode(), reencoded) {
			t.Fatalf("the manifest does not survive encoding: %v", err)
		}
	})
}

func FuzzRootManifest(f *testing.F) {
	f.Add((&rootManifest{directoryID: ID{1}, mtimes: []int64{5, -3, 9}, hardLinks: []hardLink{{entryIndex: 2, firstIndex: 1}}}).encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		manifest, err := decodeRootManifest(encoded)
		if err != nil {
			return
		}
		for _, link := range manifest.hardLinks {
			if link.firstIndex >= link.entryIndex || link.entryIndex >= len(manifest.mtimes) {
				t.Fatalf("accepted the hard link %v among %d entries", link, len(manifest.mtimes))
			}
		}
		again, err := decodeRootManifest(manifest.encode())
		if err != nil || !cmp.Equal(again.mtimes, manifest.mtimes) {
			t.Fatalf("the manifest does not survive encoding: %v", err)
		}
	})
}

func FuzzFrameHeader(f *testing.F) {
	content := []byte("content")
	f.Add(encodeFrame(nil, contentFrame, []blobEntry{{id: computeID(content), size: uint32(len(content))}}, content))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		parsed, blobs, err := readFrameHeader(bytes.NewReader(encoded), 0)
		if err == nil && (parsed.getPayloadOffset() > int64(len(encoded)) || parsed.contentSize > maxBlobSize || len(blobs) > maxFrameBlobs) {
			t.Fatalf("accepted a frame of %d blobs and %d bytes", len(blobs), parsed.contentSize)
		}
	})
}
