package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// SyncEach makes the files and directories at paths durable, one at a time.
func SyncEach(paths []string) error {
	var err error
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		err = errors.Join(err, Sync(path))
	}
	return err
}

// FlushFilesystems makes everything durable that has been written to the filesystems
// that hold paths. It waits for each filesystem once, so for many files it is faster
// than SyncEach, but it also waits for other programs' writes.
func FlushFilesystems(paths []string) error {
	for _, path := range paths {
		if err := writeOutPath(path); err != nil {
			return err
		}
	}
	flushedDevices := map[uint64]bool{}
	for _, path := range paths {
		info, err := Lstat(path)
		if err == nil && !flushedDevices[info.Dev] {
			flushedDevices[info.Dev] = true
			err = flushFilesystemAt(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func flushFilesystemAt(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := writeOutFilesystem(int(file.Fd())); err != nil {
		return wrapPathError("sync", path, err)
	}
	return file.Sync() // On macOS only this flushes the drive's cache.
}

// FindExistingAncestor returns the absolute path itself if it exists, or else its nearest ancestor that does.
func FindExistingAncestor(path string) string {
	for !Exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}
