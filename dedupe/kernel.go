package dedupe

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/disk"
)

const (
	// chunkBytes bounds how long the kernel holds a file's lock.
	chunkBytes = 16 << 20
	// largeFileBytes is the size from which comparing a file takes longer than remapping
	// its blocks, so that contention for an allocation group no longer matters.
	largeFileBytes = 256 << 10
)

// kernelSharer deduplicates files in place. The kernel compares them under a lock and changes no
// metadata, so this is safe in worktrees that are modified or in use. Many workers prefetch,
// which a cold page cache needs, but the limiter bounds how many are in the system call.
type kernelSharer struct {
	groupSize disk.AllocationGroupSize
	limiter   *disk.GroupLimiter
}

// newKernelSharer returns the shareFunc for the filesystem that contains dir.
func newKernelSharer(ctx context.Context, dir string) shareFunc {
	sharer := &kernelSharer{groupSize: disk.ReadAllocationGroupSize(dir), limiter: disk.NewGroupLimiter()}
	return func(requests []*shareRequest) { sharer.shareRequests(ctx, requests) }
}

func (k *kernelSharer) shareRequests(ctx context.Context, requests []*shareRequest) {
	requestsByGroups := map[disk.AllocationGroups][]*shareRequest{}
	for i, request := range requests {
		if i == 0 || request.source != requests[i-1].source {
			request.source.prefetchChunk(0)
		}
		request.destination.prefetchChunk(0)
		var groups disk.AllocationGroups
		if request.source.Size < largeFileBytes {
			groups = k.groupSize.FindGroup(request.source.layout) | k.groupSize.FindGroup(request.destination.layout)
		}
		requestsByGroups[groups] = append(requestsByGroups[groups], request)
	}
	disk.RunLimited(k.limiter, requestsByGroups, func(pending []*shareRequest) {
		for len(pending) > 0 {
			source := pending[0].source
			count := 1
			for count < min(len(pending), disk.MaxDestinations) && pending[count].source == source {
				count++
			}
			dedupeFromSource(ctx, source, pending[:count])
			pending = pending[count:]
		}
	})
}

// dedupeFromSource shares source with each destination, one chunk at a time.
// It deletes each request that fails from the requests slice.
func dedupeFromSource(ctx context.Context, source *openFile, requests []*shareRequest) {
	handles := make([]disk.Handle, len(requests))
	errs := make([]error, len(requests))
	for offset := int64(0); offset < source.Size && len(requests) > 0; offset += chunkBytes {
		source.prefetchChunk(offset + chunkBytes)
		cancelErr := ctx.Err()
		for i, request := range requests {
			request.destination.prefetchChunk(offset + chunkBytes)
			handles[i] = request.destination.handle
			errs[i] = cancelErr
		}
		if cancelErr == nil {
			disk.Dedupe(source.handle, handles[:len(requests)], offset, min(chunkBytes, source.Size-offset), errs)
		}
		for i, request := range requests {
			request.err = errs[i]
			isFailure := request.err != nil && !errors.Is(request.err, disk.ErrDiffers)
			// An error on a file that is being written is normal.
			if isFailure && (source.hasChanged() || request.destination.hasChanged()) {
				request.err = errIneligible
			}
		}
		requests = slices.DeleteFunc(requests, func(request *shareRequest) bool { return request.err != nil })
	}
}

func (f *openFile) prefetchChunk(offset int64) { prefetchChunk(f.handle, f.Size, offset) }

func prefetchChunk(handle disk.Handle, fileSize, offset int64) {
	if offset < fileSize {
		handle.Prefetch(offset, min(chunkBytes, fileSize-offset))
	}
}

// hasChanged reports whether the file was modified after the walk.
func (f *openFile) hasChanged() bool {
	current, err := f.handle.Stat()
	return err == nil && !f.IsUnchanged(&current.Entry)
}
