package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"wtjanitor/internal/disk"
)

// Writer adds trees to a store. They are durable, and may be referred to, only
// after Commit. Only WriteTree is safe for concurrent use, and its Store is not while
// it commits. After Abort or a failed Commit it must not be used again.
type Writer struct {
	store *Store
	index *index
	// workers is a pool, which bounds both concurrency and memory.
	workers chan *worker

	manifestMutex sync.Mutex
	manifests     frameBuilder

	mutex sync.Mutex
	// claimedIDs holds the blobs that are in a buffer or in an unpublished pack.
	claimedIDs map[ID]struct{}
	// Full content frames go to bulk packs. The manifests are at the start of the
	// primary pack, so that a truncated pack loses files instead of whole trees.
	primaryPack *packWriter
	bulkPacks   []*packWriter
	isPrepared  bool
	// writeErr is permanent, because the blobs of a failed frame stay claimed.
	writeErr error
}

// frameBuilder accumulates the blobs of one frame.
type frameBuilder struct {
	kind    frameKind
	blobs   []blobEntry
	content []byte
	encoded []byte
}

// NewWriter starts writing. The caller holds the repository lock, and must call
// Abort when it is done, which has no effect on what was committed.
func (s *Store) NewWriter() (*Writer, error) {
	// An index from before the lock could name blobs that have been collected since.
	s.Close()
	loaded, err := s.loadIndex()
	if err != nil {
		return nil, err
	}
	writer := &Writer{
		store:      s,
		index:      loaded,
		workers:    make(chan *worker, countWorkers()),
		manifests:  frameBuilder{kind: manifestFrame},
		claimedIDs: map[ID]struct{}{},
	}
	for range cap(writer.workers) {
		writer.workers <- new(worker)
	}
	return writer, nil
}

// addBlob stores content unless an intact copy is stored already.
func (w *Writer) addBlob(builder *frameBuilder, content []byte) (ID, error) {
	id := computeID(content)
	if w.index.hasIntactBlob(id) || !w.claimBlob(id) {
		return id, nil
	}
	return id, w.appendBlob(builder, id, content)
}

func (w *Writer) addManifest(encoded []byte) (ID, error) {
	if len(encoded) > maxBlobSize {
		return ID{}, fmt.Errorf("a directory listing of %d bytes exceeds the limit of %d MiB", len(encoded), maxBlobSize>>20)
	}
	w.manifestMutex.Lock()
	defer w.manifestMutex.Unlock()
	return w.addBlob(&w.manifests, encoded)
}

func (w *Writer) claimBlob(id ID) (isNew bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, isClaimed := w.claimedIDs[id]
	w.claimedIDs[id] = struct{}{}
	return !isClaimed
}

func (w *Writer) appendBlob(builder *frameBuilder, id ID, content []byte) error {
	if len(builder.content)+len(content) > targetFrameSize || len(builder.blobs) == maxFrameBlobs {
		if err := w.flushFrame(builder, builder.kind == contentFrame); err != nil {
			return err
		}
	}
	builder.blobs = append(builder.blobs, blobEntry{id: id, size: uint32(len(content))})
	builder.content = append(growFrameBuffer(builder.content, len(content)), content...)
	return nil
}

func (w *Writer) flushFrame(builder *frameBuilder, isBulk bool) error {
	if len(builder.blobs) == 0 {
		return nil
	}
	builder.encoded = encodeFrame(builder.encoded, builder.kind, builder.blobs, builder.content)
	builder.blobs = builder.blobs[:0]
	builder.content = builder.content[:0]
	return w.writeFrame(builder.encoded, isBulk)
}

func (w *Writer) writeFrame(encoded []byte, isBulk bool) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.writeErr != nil {
		return w.writeErr
	}
	destination, err := w.selectPack(isBulk)
	if err == nil {
		err = destination.appendFrame(encoded)
	}
	w.writeErr = err
	return err
}

func (w *Writer) selectPack(isBulk bool) (*packWriter, error) {
	if !isBulk && w.primaryPack != nil {
		return w.primaryPack, nil
	}
	if last := len(w.bulkPacks) - 1; isBulk && last >= 0 && w.bulkPacks[last].size < targetPackSize {
		return w.bulkPacks[last], nil
	}
	if !w.isPrepared {
		if err := w.store.prepareDirectory(); err != nil {
			return nil, err
		}
		w.isPrepared = true
	}
	created, err := createPackWriter(w.store.directory)
	if err != nil {
		return nil, err
	}
	if isBulk {
		w.bulkPacks = append(w.bulkPacks, created)
	} else {
		w.primaryPack = created
	}
	return created, nil
}

func (w *Writer) listPendingPacks() []*packWriter {
	if w.primaryPack == nil {
		return w.bulkPacks
	}
	return append(slices.Clip(w.bulkPacks), w.primaryPack)
}

// Commit makes every tree written so far durable, and returns the bytes that this
// added to the store. The Writer can then write further trees.
func (w *Writer) Commit() (addedBytes int64, err error) {
	err = w.flushFrame(&w.manifests, false)
	for range cap(w.workers) {
		idle := <-w.workers
		err = cmp.Or(err, w.flushFrame(&idle.builder, false))
		w.workers <- idle
	}
	if err = cmp.Or(w.writeErr, err); err != nil {
		return 0, err
	}
	for _, pending := range w.listPendingPacks() {
		if w.writeErr = w.publishPack(pending); w.writeErr != nil {
			return 0, w.writeErr
		}
		addedBytes += roundUpToBlock(pending.size)
	}
	w.primaryPack = nil
	w.bulkPacks = nil
	clear(w.claimedIDs)
	// This also covers a pack that a killed writer renamed, and that these trees rely on.
	if disk.Exists(w.store.directory) {
		w.writeErr = disk.Sync(w.store.directory)
	}
	return addedBytes, w.writeErr
}

// publishPack reads the pack back through the parser that a restore will use.
func (w *Writer) publishPack(pending *packWriter) error {
	path, err := pending.publish()
	if err != nil {
		return err
	}
	published, err := w.index.addPack(path)
	if err != nil {
		return err
	}
	isIntact := !published.hasInvalidRange && published.size == pending.size
	for _, written := range published.frames {
		isIntact = isIntact && written.isIntact()
	}
	if !isIntact {
		return errors.New("write " + path + ": the file does not read back as it was written")
	}
	return nil
}

// Abort deletes what has been written since the last Commit.
func (w *Writer) Abort() {
	for _, pending := range w.listPendingPacks() {
		pending.discard()
	}
	w.primaryPack = nil
	w.bulkPacks = nil
	w.writeErr = errors.New("the store writer was aborted")
}
