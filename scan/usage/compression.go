package usage

import (
	"sync"

	"wtjanitor/internal/disk"

	"github.com/klauspost/compress/zstd"
)

// btrfs reports the uncompressed length of a compressed extent, and only root can read the
// real one. This file estimates it by compressing parts of the file as btrfs does.
const (
	btrfsBlockBytes  = 4 << 10
	btrfsExtentBytes = 128 << 10
	// A file is probed in one window, and in one more for each bytesPerWindow, up to maxWindowCount.
	windowBytes    = 32 << 10
	bytesPerWindow = 1 << 20
	maxWindowCount = 16
)

// btrfsMaxInlineBytes is the default of the mount option max_inline.
const btrfsMaxInlineBytes = 2048

var getEncoder = sync.OnceValue(func() *zstd.Encoder {
	// The options are constant and valid.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(btrfsExtentBytes), zstd.WithEncoderCRC(false))
	return encoder
})

// estimateCompressionSavings returns the bytes by which the encoded extents of an open
// file are smaller on disk than their length. It returns 0 if the file cannot be read.
func estimateCompressionSavings(handle disk.Handle, fileSize int64, layout disk.Layout) int64 {
	if layout.EncodedBytes <= btrfsBlockBytes {
		return 0
	}
	window := make([]byte, min(windowBytes, fileSize))
	windowCount := min(maxWindowCount, 1+fileSize/bytesPerWindow)
	var inputBytes, outputBytes int64
	for i := range windowCount {
		offset := (fileSize - int64(len(window))) * (2*i + 1) / (2 * windowCount)
		if _, err := handle.ReadAt(window, offset); err != nil {
			return 0
		}
		// btrfs does not encode an incompressible extent, so such a window is not a sample of the encoded ones.
		if compressed := getEncoder().EncodeAll(window, nil); len(compressed) < len(window) {
			inputBytes += int64(len(window))
			outputBytes += int64(len(compressed))
		}
	}
	if inputBytes == 0 {
		return 0
	}
	computeStoredBytes := func(extentBytes int64) int64 {
		return (scaleBytes(extentBytes, outputBytes, inputBytes) + btrfsBlockBytes - 1) / btrfsBlockBytes * btrfsBlockBytes
	}
	encodedBytes := min(layout.EncodedBytes, fileSize)
	storedBytes := encodedBytes/btrfsExtentBytes*computeStoredBytes(btrfsExtentBytes) + computeStoredBytes(encodedBytes%btrfsExtentBytes)
	return max(0, layout.EncodedBytes-storedBytes)
}

// scaleToStored converts some of the file's allocated bytes into the bytes that they occupy on disk.
func (f *sampledFile) scaleToStored(bytes int64) int64 {
	return bytes - scaleBytes(bytes, min(f.compressionSavings, f.GetAllocatedBytes()), f.GetAllocatedBytes())
}
