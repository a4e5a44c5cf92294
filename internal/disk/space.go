package disk

import (
	"time"

	"golang.org/x/sys/unix"
)

// Filesystem describes a filesystem, as df does.
type Filesystem struct {
	Type                  string
	FreeBytes, TotalBytes int64
	// PoolID is equal for paths that allocate from the same free space and can share
	// blocks, as the subvolumes of one btrfs do.
	PoolID uint64
}

// StatFilesystem describes the filesystem that holds the directory path.
func StatFilesystem(path string) (Filesystem, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return Filesystem{}, wrapPathError("statfs", path, err)
	}
	info, err := Lstat(path + "/.")
	blockSize := int64(stat.Bsize) //nolint:unconvert // its type differs between platforms
	return Filesystem{
		Type:       getFilesystemType(&stat),
		FreeBytes:  int64(stat.Bavail) * blockSize,
		TotalBytes: int64(stat.Blocks) * blockSize,
		PoolID:     getPoolID(&stat, info.Dev),
	}, err
}

// InodeSize returns the free space that an inode consumes. Most filesystems
// preallocate inodes; XFS allocates them on demand.
func (s Filesystem) InodeSize() int64 {
	if s.Type == "xfs" {
		return 512
	}
	return 0
}

// FreeSpaceMeter measures the free space gained on some filesystems. Other programs'
// writes count too, and snapshots can hide a gain.
type FreeSpaceMeter struct {
	paths            []string
	initialFreeBytes int64
}

// NewFreeSpaceMeter starts measuring the filesystems that hold paths, which must
// outlive the measurement. It flushes them, so pending writes are not counted.
func NewFreeSpaceMeter(paths ...string) *FreeSpaceMeter {
	meter := &FreeSpaceMeter{}
	seenPools := map[uint64]bool{}
	for _, path := range paths {
		if space, err := StatFilesystem(path); err == nil && !seenPools[space.PoolID] {
			seenPools[space.PoolID] = true
			meter.paths = append(meter.paths, path)
		}
	}
	meter.syncFilesystems()
	meter.initialFreeBytes = meter.readFreeBytes()
	return meter
}

// MeasureGain returns the growth in free space since the start, which is negative
// if space was used. XFS and btrfs free blocks late, so it flushes and then
// reads until the value is stable.
func (m *FreeSpaceMeter) MeasureGain() int64 {
	free := m.readFreeBytes()
	for range 5 {
		m.syncFilesystems()
		previous := free
		free = m.readFreeBytes()
		if free == previous {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	return free - m.initialFreeBytes
}

func (m *FreeSpaceMeter) syncFilesystems() {
	for _, path := range m.paths {
		SyncFilesystem(path)
	}
}

func (m *FreeSpaceMeter) readFreeBytes() (total int64) {
	for _, path := range m.paths {
		space, _ := StatFilesystem(path) // an unmounted filesystem counts as zero
		total += space.FreeBytes
	}
	return total
}

// SyncFilesystem flushes pending writes on the filesystem that holds the directory
// dir. It only makes free-space values current, so failure is not reported.
func SyncFilesystem(dir string) {
	if h, err := openPath(dir, openDirFlags); err == nil {
		syncFilesystemFD(int(h))
		h.Close()
	}
}
