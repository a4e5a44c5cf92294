package store

import (
	"context"
	"errors"
	"slices"
)

// rewritePacks copies the needed blobs of packs into new ones. Each old pack is
// deleted only after its replacement is durable.
func (w *Writer) rewritePacks(ctx context.Context, packs []*pack, isKept isNeeded) error {
	var copied []*pack
	var copiedBytes int64
	for position, old := range packs {
		err := w.copyPack(ctx, old, isKept)
		switch {
		case errors.Is(err, ErrDamaged):
			// It stays as it is: rewriting would drop the damaged bytes that remain.
		case err != nil:
			return err
		default:
			copied = append(copied, old)
			copiedBytes += old.size
		}
		if len(copied) == 0 || copiedBytes < targetPackSize && position < len(packs)-1 {
			continue
		}
		if _, err := w.Commit(); err != nil {
			return err
		}
		for _, replaced := range copied {
			if err := replaced.delete(); err != nil {
				return err
			}
		}
		copied = nil
		copiedBytes = 0
	}
	return nil
}

// copyPack copies nothing, and returns ErrDamaged, if a needed blob is in a damaged frame.
func (w *Writer) copyPack(ctx context.Context, old *pack, isKept isNeeded) error {
	tables := make([][]blobEntry, len(old.frames))
	for position, stored := range old.frames {
		blobs, err := stored.readBlobTable()
		if err != nil {
			return err
		}
		isUsed := slices.ContainsFunc(blobs, func(blob blobEntry) bool { return isKept(blob.id, stored) })
		if isUsed && !stored.isIntact() {
			return ErrDamaged
		}
		if isUsed {
			tables[position] = blobs
		}
	}
	for position, stored := range old.frames {
		if err := ctx.Err(); err != nil {
			return err
		}
		if tables[position] == nil {
			continue
		}
		if err := w.copyFrame(stored, tables[position], isKept); err != nil {
			return err
		}
	}
	return nil
}

// copyFrame copies a large frame without garbage as it is, and recompresses any other.
func (w *Writer) copyFrame(stored *frame, blobs []blobEntry, isKept isNeeded) error {
	hasGarbage := slices.ContainsFunc(blobs, func(blob blobEntry) bool { return !isKept(blob.id, stored) })
	if !hasGarbage && stored.contentSize >= targetFrameSize/2 {
		encoded := make([]byte, stored.getStoredSize())
		if _, err := stored.pack.file.ReadAt(encoded, stored.offset); err != nil {
			return err
		}
		return w.writeFrame(encoded, stored.kind == contentFrame)
	}
	builder := &w.manifests
	if stored.kind == contentFrame {
		idle := <-w.workers
		defer func() { w.workers <- idle }()
		builder = &idle.builder
	}
	buffers := frameBufferPool.Get().(*frameBuffers)
	defer frameBufferPool.Put(buffers)
	content := stored.decompress(buffers)
	var offset uint32
	for _, entry := range blobs {
		blobLocation := location{frame: stored, offset: offset, size: entry.size}
		offset += entry.size
		if !isKept(entry.id, stored) {
			continue
		}
		blob, isValid := blobLocation.extractBlob(content, entry.id)
		if !isValid {
			return ErrDamaged
		}
		if !w.claimBlob(entry.id) {
			continue
		}
		if err := w.appendBlob(builder, entry.id, blob); err != nil {
			return err
		}
	}
	return nil
}
