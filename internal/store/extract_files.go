package store

import (
	"context"
	"io/fs"

	"wtjanitor/internal/disk"
)

// chunkWrite copies one blob into one file.
type chunkWrite struct {
	entry      *Entry
	id         ID
	location   location
	fileOffset int64
}

// frameWrites is every use of one frame, so that each frame is decompressed once
// however scattered the tree's blobs are.
type frameWrites struct {
	frame  *frame
	writes []chunkWrite
}

// isSingleBlob reports whether a file is created, written and closed in one step.
func isSingleBlob(entry *Entry) bool { return len(entry.chunks) == 1 && !entry.chunks[0].isHole() }

// writeFiles creates the regular files that are not further names of another.
func (x *extraction) writeFiles(ctx context.Context, loaded *index, tree *Tree) error {
	frames, preallocated := x.planWrites(loaded, tree)
	err := runInParallel(ctx, preallocated, func(entry *Entry) error {
		return x.updateFile(entry, true, func(handle disk.Handle) error { return handle.Truncate(entry.Size) })
	})
	if err != nil {
		return err
	}
	if err := runInParallel(ctx, frames, x.writeFrame); err != nil {
		return err
	}
	return runInParallel(ctx, preallocated, x.finalizeFile)
}

// planWrites also returns the files that have no blob or several, which are
// created before the frames are read and finalized afterwards.
func (x *extraction) planWrites(loaded *index, tree *Tree) (frames []*frameWrites, preallocated []*Entry) {
	writesByFrame := map[*frame]*frameWrites{}
	for index := range tree.Entries {
		entry := &tree.Entries[index]
		if entry.Kind != RegularFile || entry.HardLinkTo != "" {
			continue
		}
		if !isSingleBlob(entry) {
			preallocated = append(preallocated, entry)
		}
		var fileOffset int64
		for _, part := range entry.chunks {
			blobLocation, isFound := loaded.findBlob(part.id)
			switch {
			case part.isHole():
			case !isFound || int64(blobLocation.size) != part.size:
				x.damaged[entry] = true
			default:
				group := writesByFrame[blobLocation.frame]
				if group == nil {
					group = &frameWrites{frame: blobLocation.frame}
					writesByFrame[blobLocation.frame] = group
					frames = append(frames, group)
				}
				group.writes = append(group.writes, chunkWrite{entry: entry, id: part.id, location: blobLocation, fileOffset: fileOffset})
			}
			fileOffset += part.size
		}
	}
	return frames, preallocated
}

func (x *extraction) writeFrame(group *frameWrites) error {
	buffers := frameBufferPool.Get().(*frameBuffers)
	defer frameBufferPool.Put(buffers)
	content := group.frame.decompress(buffers)
	cursor := directoryCursor{run: x}
	defer cursor.close()
	for _, write := range group.writes {
		blob, isValid := write.location.extractBlob(content, write.id)
		if !isValid {
			x.markDamaged(write.entry)
			continue
		}
		if err := cursor.writeChunk(write, blob); err != nil {
			return err
		}
		x.reporter.AddBytes(int64(len(blob)))
	}
	return nil
}

func (x *extraction) markDamaged(entry *Entry) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.damaged[entry] = true
}

func (c *directoryCursor) writeChunk(write chunkWrite, blob []byte) error {
	isWholeFile := isSingleBlob(write.entry)
	err := c.updateFile(write.entry, isWholeFile, func(handle disk.Handle) error {
		if _, err := handle.WriteAt(blob, write.fileOffset); err != nil || !isWholeFile {
			return err
		}
		return applyMetadata(handle, write.entry)
	})
	if err != nil || !isWholeFile {
		return err
	}
	return c.setMtime(write.entry)
}

// finalizeFile deletes a preallocated file that lacks a chunk, since it would hold wrong bytes.
func (x *extraction) finalizeFile(entry *Entry) error {
	if x.damaged[entry] {
		return disk.Unlink(x.resolvePath(entry.Path))
	}
	if err := x.updateFile(entry, false, func(handle disk.Handle) error { return applyMetadata(handle, entry) }); err != nil {
		return err
	}
	return disk.SetMtime(x.resolvePath(entry.Path), entry.Mtime)
}

func (x *extraction) updateFile(entry *Entry, isNew bool, update func(disk.Handle) error) error {
	cursor := directoryCursor{run: x}
	defer cursor.close()
	return cursor.updateFile(entry, isNew, update)
}

// updateFile calls update with the open file, which it creates if isNew is set.
func (c *directoryCursor) updateFile(entry *Entry, isNew bool, update func(disk.Handle) error) error {
	directory, name, err := c.openParent(entry)
	if err != nil {
		return err
	}
	var handle disk.Handle
	if isNew {
		handle, err = directory.CreateFile(name, 0o600)
	} else {
		handle, err = directory.OpenForWriting(name)
	}
	if err != nil {
		return err
	}
	defer handle.Close()
	if err := update(handle); err != nil {
		return &fs.PathError{Op: "write", Path: c.run.resolvePath(entry.Path), Err: err}
	}
	return nil
}

func (c *directoryCursor) setMtime(entry *Entry) error {
	directory, name, err := c.openParent(entry)
	if err != nil {
		return err
	}
	return directory.SetMtime(name, entry.Mtime)
}
