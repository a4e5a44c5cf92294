package disk

import "golang.org/x/sys/unix"

// writeOutPath does nothing, because syncfs covers every file.
func writeOutPath(string) error { return nil }

func writeOutFilesystem(fd int) error { return unix.Syncfs(fd) }
