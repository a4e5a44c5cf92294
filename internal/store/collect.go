package store

import (
	"context"
	"fmt"
	"os"
	"slices"

	"wtjanitor/internal/disk"
)

// blobSet is the blobs that some trees refer to.
type blobSet map[ID]struct{}

// markBlobs fails if a manifest cannot be read, because the blobs below it are then unknown.
func (s *Store) markBlobs(ctx context.Context, treeIDs []ID) (blobSet, error) {
	live := blobSet{}
	// This set is separate from live, since a file can have the same bytes as a manifest.
	visited := blobSet{}
	for _, treeID := range treeIDs {
		live[treeID] = struct{}{}
		root, err := readManifest(s, treeID, decodeRootManifest)
		if err == nil {
			err = s.markDirectory(root.directoryID, live, visited)
		}
		if err != nil {
			return nil, fmt.Errorf("read tree %s: %w", treeID, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return live, nil
}

func (s *Store) markDirectory(id ID, live, visited blobSet) error {
	if _, isVisited := visited[id]; isVisited {
		return nil
	}
	visited[id] = struct{}{}
	live[id] = struct{}{}
	manifest, err := readManifest(s, id, decodeDirectoryManifest)
	if err != nil {
		return err
	}
	for _, file := range manifest.files {
		for _, part := range file.chunks {
			if !part.isHole() {
				live[part.id] = struct{}{}
			}
		}
	}
	for _, child := range manifest.subdirectories {
		if err := s.markDirectory(child.id, live, visited); err != nil {
			return err
		}
	}
	return nil
}

// packUsage is how much of a pack is still needed.
type packUsage struct {
	pack *pack
	// liveBytes estimates the stored size of the needed blobs.
	liveBytes  int64
	hasLive    bool
	hasGarbage bool
}

// isNeeded reports whether a location is the one copy of a blob to keep.
type isNeeded func(id ID, candidate *frame) bool

func (x *index) selectBestCopies(live blobSet) isNeeded {
	return func(id ID, candidate *frame) bool {
		_, isLive := live[id]
		best, _ := x.findBlob(id)
		return isLive && best.frame == candidate
	}
}

func measurePacks(packs []*pack, isKept isNeeded) ([]packUsage, error) {
	usages := make([]packUsage, len(packs))
	for position, measured := range packs {
		usage := packUsage{pack: measured, hasGarbage: measured.hasInvalidRange}
		for _, stored := range measured.frames {
			blobs, err := stored.readBlobTable()
			if err != nil {
				return nil, fmt.Errorf("read %s: %w", measured.path, err)
			}
			var liveContentBytes int64
			for _, blob := range blobs {
				if isKept(blob.id, stored) {
					usage.hasLive = true
					liveContentBytes += int64(blob.size)
				} else {
					usage.hasGarbage = true
				}
			}
			usage.liveBytes += stored.getStoredSize() * liveContentBytes / max(1, stored.contentSize)
		}
		usages[position] = usage
	}
	return usages, nil
}

// findGarbage returns the packs that CollectGarbage would delete or rewrite.
func (s *Store) findGarbage(ctx context.Context, treeIDs []ID) ([]packUsage, isNeeded, error) {
	live, err := s.markBlobs(ctx, treeIDs)
	if err != nil {
		return nil, nil, err
	}
	loaded, err := s.loadIndex()
	if err != nil {
		return nil, nil, err
	}
	hasMissingBlob := false
	for id := range live {
		_, isFound := loaded.locations[id]
		hasMissingBlob = hasMissingBlob || !isFound
	}
	isKept := loaded.selectBestCopies(live)
	usages, err := measurePacks(loaded.packs, isKept)
	usages = slices.DeleteFunc(usages, func(usage packUsage) bool {
		// The unreadable range may hold the missing blob, which could still be recovered by hand.
		return !usage.hasGarbage || usage.pack.hasInvalidRange && hasMissingBlob
	})
	return usages, isKept, err
}

// EstimateGarbageBytes returns about how much CollectGarbage would free. It changes nothing.
func (s *Store) EstimateGarbageBytes(ctx context.Context, treeIDs []ID) (int64, error) {
	usages, _, err := s.findGarbage(ctx, treeIDs)
	var garbageBytes int64
	for _, usage := range usages {
		garbageBytes += max(0, roundUpToBlock(usage.pack.size)-roundUpToBlock(usage.liveBytes))
	}
	return garbageBytes, err
}

// CollectGarbage deletes every blob that none of the trees refers to. The caller
// holds the repository lock, and lists every tree that anything refers to. A kill
// at any point leaves all of those trees readable.
func (s *Store) CollectGarbage(ctx context.Context, treeIDs []ID) error {
	writer, err := s.NewWriter()
	if err != nil {
		return err
	}
	defer s.Close()
	defer writer.Abort()
	if err := s.DeleteTemporaryFiles(); err != nil {
		return err
	}
	usages, isKept, err := s.findGarbage(ctx, treeIDs)
	if err != nil {
		return err
	}
	// Unused packs go first, which frees the space for rewriting the others.
	var partlyUsed []*pack
	for _, usage := range usages {
		if usage.hasLive {
			partlyUsed = append(partlyUsed, usage.pack)
		} else if err := usage.pack.delete(); err != nil {
			return err
		}
	}
	return writer.rewritePacks(ctx, partlyUsed, isKept)
}

// delete closes the file too, because an open file keeps its blocks.
func (p *pack) delete() error {
	_ = p.file.Close() // it was opened read-only
	return os.Remove(p.path)
}

// The number of small packs at which Compact merges them, and what counts as small.
const (
	maxSmallPackCount = 32
	smallPackSize     = 8 << 20
)

// Compact merges small packs once there are many, so that the time and the file
// descriptors needed to open the store do not grow with the number of commits. It
// keeps every blob. The caller holds the repository lock, and has no uncommitted Writer.
func (s *Store) Compact(ctx context.Context) error {
	paths, err := s.listFiles(packSuffix)
	if err != nil {
		return err
	}
	smallPaths := slices.DeleteFunc(paths, func(path string) bool {
		info, err := disk.Lstat(path)
		return err != nil || info.Size >= smallPackSize
	})
	if len(smallPaths) < maxSmallPackCount {
		return nil
	}
	writer, err := s.NewWriter()
	if err != nil {
		return err
	}
	defer s.Close()
	defer writer.Abort()
	smallPacks := slices.DeleteFunc(slices.Clone(writer.index.packs), func(candidate *pack) bool {
		return candidate.hasInvalidRange || candidate.size >= smallPackSize
	})
	return writer.rewritePacks(ctx, smallPacks, func(ID, *frame) bool { return true })
}
