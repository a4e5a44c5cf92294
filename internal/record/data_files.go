package record

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// The data files of a record. Record.SHA256 has a key for each that exists.
// Only format 1 has archives.
const (
	filesArchive = "files.tar"
	editsArchive = "edits.tar"
	adminArchive = "admin.tar"
	commitsPack  = "commits.pack"
)

var dataFiles = []string{filesArchive, editsArchive, adminArchive, commitsPack}

// writeDataFile creates path from the output of write, and returns its checksum.
func writeDataFile(path string, write func(io.Writer) error) (string, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	checksum, err := ComputeChecksum(func(digest io.Writer) error {
		buffered := bufio.NewWriterSize(io.MultiWriter(file, digest), 64<<10)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	return checksum, errors.Join(err, file.Close())
}

func (r Record) hasDataFile(name string) bool { return r.SHA256[name] != "" }

// readDataFile verifies the checksum of the data file called name, then passes its content to read.
func (r Record) readDataFile(name string, read func(io.Reader) error) error {
	return readVerifiedFile(filepath.Join(r.Dir, name), r.SHA256[name], read)
}

func readVerifiedFile(path, expectedChecksum string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var byteCount int64
	checksum, err := ComputeChecksum(func(digest io.Writer) (err error) {
		byteCount, err = io.Copy(digest, file)
		return err
	})
	if err != nil {
		return err
	}
	if checksum != expectedChecksum {
		return &ChecksumError{Path: file.Name()}
	}
	return read(io.NewSectionReader(file, 0, byteCount))
}

func (r Record) extractDataFile(name, dir string, options ExtractOptions) error {
	return r.readDataFile(name, func(archive io.Reader) error { return extractArchive(archive, dir, options) })
}
