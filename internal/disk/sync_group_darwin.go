package disk

import "golang.org/x/sys/unix"

// writeOutPath sends one file to the drive without flushing the drive's cache.
func writeOutPath(path string) error {
	handle, err := Open(path)
	if err != nil {
		return err
	}
	defer handle.Close()
	return wrapPathError("sync", path, unix.Fsync(int(handle)))
}

func writeOutFilesystem(fd int) error {
	syncFilesystemFD(fd)
	return nil
}
