package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"wtjanitor/internal/progress"
)

// Verification is the result of reading every blob of a store.
type Verification struct {
	// DamagedPacks holds the sorted paths of the pack files with an invalid frame or blob.
	DamagedPacks []string

	store       *Store
	intactBlobs blobSet
	// intactDirectories lets trees that share a directory check it once.
	intactDirectories blobSet
}

// Verify decompresses every frame and checks the SHA-256 of every blob. It changes nothing.
func (s *Store) Verify(ctx context.Context, reporter progress.Reporter) (*Verification, error) {
	loaded, err := s.loadIndex()
	if err != nil {
		return nil, err
	}
	result := &Verification{store: s, intactBlobs: blobSet{}, intactDirectories: blobSet{}}
	var frames []*frame
	for _, stored := range loaded.packs {
		frames = append(frames, stored.frames...)
		reporter.AddTotalBytes(stored.size)
		if stored.hasInvalidRange {
			result.DamagedPacks = append(result.DamagedPacks, stored.path)
		}
	}
	var mutex sync.Mutex
	err = runInParallel(ctx, frames, func(stored *frame) error {
		intactIDs, isComplete := stored.verifyBlobs()
		reporter.AddBytes(stored.getStoredSize())
		mutex.Lock()
		defer mutex.Unlock()
		for _, id := range intactIDs {
			result.intactBlobs[id] = struct{}{}
		}
		if !isComplete {
			result.DamagedPacks = append(result.DamagedPacks, stored.pack.path)
		}
		return nil
	})
	slices.Sort(result.DamagedPacks)
	result.DamagedPacks = slices.Compact(result.DamagedPacks)
	return result, err
}

func (f *frame) verifyBlobs() (intactIDs []ID, isComplete bool) {
	blobs, err := f.readBlobTable()
	if err != nil {
		return nil, false
	}
	buffers := frameBufferPool.Get().(*frameBuffers)
	defer frameBufferPool.Put(buffers)
	content := f.decompress(buffers)
	var offset uint32
	for _, blob := range blobs {
		blobLocation := location{frame: f, offset: offset, size: blob.size}
		if _, isValid := blobLocation.extractBlob(content, blob.id); isValid {
			intactIDs = append(intactIDs, blob.id)
		}
		offset += blob.size
	}
	return intactIDs, len(intactIDs) == len(blobs) && f.isIntact()
}

// CheckTree returns a DamageError if some entries of a tree cannot be reproduced.
func (v *Verification) CheckTree(id ID) error {
	root, err := readManifest(v.store, id, decodeRootManifest)
	if errors.Is(err, ErrDamaged) {
		return newDamageError([]string{"./"})
	}
	if err != nil {
		return err
	}
	return newDamageError(v.listDamagedPaths(root.directoryID, ""))
}

// listDamagedPaths checks one directory. Prefix is its path with a trailing slash, or empty for the root.
func (v *Verification) listDamagedPaths(id ID, prefix string) []string {
	if _, isIntact := v.intactDirectories[id]; isIntact {
		return nil
	}
	manifest, err := readManifest(v.store, id, decodeDirectoryManifest)
	if err != nil {
		return []string{cmp.Or(prefix, "./")}
	}
	var damagedPaths []string
	for _, file := range manifest.files {
		if slices.ContainsFunc(file.chunks, v.isChunkLost) {
			damagedPaths = append(damagedPaths, prefix+file.Path)
		}
	}
	for _, child := range manifest.subdirectories {
		damagedPaths = append(damagedPaths, v.listDamagedPaths(child.id, prefix+child.name+"/")...)
	}
	if len(damagedPaths) == 0 {
		v.intactDirectories[id] = struct{}{}
	}
	return damagedPaths
}

func (v *Verification) isChunkLost(part chunk) bool {
	_, isIntact := v.intactBlobs[part.id]
	return !isIntact && !part.isHole()
}
