package store

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
)

// targetPackSize bounds the free space that garbage collection needs to rewrite one pack.
const targetPackSize = 64 << 20

// packWriter appends frames to a temporary file, which no reader opens.
type packWriter struct {
	file *os.File
	size int64
}

func createPackWriter(directory string) (*packWriter, error) {
	path := filepath.Join(directory, strings.ToLower(rand.Text())+temporarySuffix)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &packWriter{file: file}, nil
}

func (p *packWriter) appendFrame(encoded []byte) error {
	count, err := p.file.Write(encoded)
	p.size += int64(count)
	return err
}

// publish syncs the file and gives it its final name. The caller syncs the directory.
func (p *packWriter) publish() (path string, err error) {
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return "", err
	}
	path = strings.TrimSuffix(p.file.Name(), temporarySuffix) + packSuffix
	return path, disk.Rename(p.file.Name(), path)
}

// discard deletes the file unless it was published.
func (p *packWriter) discard() {
	_ = p.file.Close()           // its content is not needed
	_ = os.Remove(p.file.Name()) // the next writer deletes it otherwise
}

// prepareDirectory creates the store durably, and deletes the files of a killed writer.
func (s *Store) prepareDirectory() error {
	if !disk.Exists(s.directory) {
		if err := os.MkdirAll(s.directory, 0o700); err != nil {
			return err
		}
		parent := filepath.Dir(s.directory)
		return errors.Join(disk.Sync(parent), disk.Sync(filepath.Dir(parent)))
	}
	return s.DeleteTemporaryFiles()
}

// DeleteTemporaryFiles deletes the unfinished packs that a killed writer left.
// The caller holds the repository lock, and has no uncommitted Writer.
func (s *Store) DeleteTemporaryFiles() error {
	paths, err := s.listFiles(temporarySuffix)
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}
