package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
)

// worker is the memory with which one goroutine reads files into frames.
type worker struct {
	builder frameBuilder
	reader  chunkReader
}

func (k *worker) readBatch(ctx context.Context, writer *Writer, source *Source, next *batch, reporter progress.Reporter) error {
	for _, files := range next.ranges {
		if err := k.readRange(ctx, writer, source, files, reporter); err != nil {
			return err
		}
	}
	reporter.AddFiles(int64(next.fileCount))
	return nil
}

func (k *worker) readRange(ctx context.Context, writer *Writer, source *Source, files fileRange, reporter progress.Reporter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	directory := files.directory
	dirHandle, err := disk.OpenDir(source.getCurrentPath(directory.dir))
	if err != nil {
		return wrapReadError(directory.dir.Path(), err)
	}
	defer dirHandle.Close()
	if files.start == 0 {
		directory.manifest.attributes, err = dirHandle.Handle().ReadAttributes()
		if err != nil {
			return wrapReadError(directory.dir.Path(), err)
		}
	}
	for index := files.start; index < files.end; index++ {
		file := directory.files[index]
		if directory.manifest.files[index].Kind != RegularFile {
			continue
		}
		handle, file, err := openSourceFile(source, dirHandle, file)
		if err == nil {
			err = k.readFile(ctx, writer, handle, file, &directory.manifest.files[index], reporter)
			handle.Close()
		}
		if err != nil {
			return wrapReadError(file.Path(), err)
		}
	}
	return nil
}

// openSourceFile returns the file that it opened, which is the substitute if there is one.
func openSourceFile(source *Source, dirHandle disk.DirHandle, file disk.File) (disk.Handle, disk.File, error) {
	if substitute, isSubstituted := source.Substitutes[file]; isSubstituted {
		handle, err := substitute.Open()
		return handle, substitute, err
	}
	if !file.IsReadable() {
		return -1, file, errors.New("it is a mount point or a cloud placeholder")
	}
	handle, err := dirHandle.OpenFile(file)
	return handle, file, err
}

// readFile sets the chunks and attributes of entry, and verifies that file did not change.
func (k *worker) readFile(ctx context.Context, writer *Writer, handle disk.Handle, file disk.File, entry *Entry, reporter progress.Reporter) (err error) {
	addChunk := func(blob []byte) error {
		id, err := writer.addBlob(&k.builder, blob)
		entry.chunks = append(entry.chunks, chunk{id: id, size: int64(len(blob))})
		reporter.AddBytes(int64(len(blob)))
		return errors.Join(err, ctx.Err())
	}
	for offset := int64(0); offset < file.Size; {
		start := offset
		end := file.Size
		if file.GetAllocatedBytes() < file.Size && !file.Has(disk.Compressed) {
			if start, end, err = handle.FindDataRange(offset, file.Size); err != nil {
				return err
			}
		}
		if start > offset {
			entry.chunks = append(entry.chunks, chunk{size: start - offset})
			reporter.AddBytes(start - offset)
		}
		if err := k.reader.readChunks(handle, start, end, addChunk); err != nil {
			return err
		}
		offset = end
	}
	if entry.Attributes, err = handle.ReadAttributes(); err != nil {
		return err
	}
	if len(entry.Attributes) == 0 {
		entry.Attributes = nil
	}
	current, err := handle.Stat()
	if err == nil && !file.IsUnchanged(&current.Entry) {
		return disk.ErrChanged
	}
	return err
}

// wrapReadError reports a file that vanished or shrank as changed.
func wrapReadError(path string, err error) error {
	if errors.Is(err, disk.ErrChanged) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &disk.ChangedError{Path: path}
	}
	return fmt.Errorf("store %s: %w", path, err)
}
