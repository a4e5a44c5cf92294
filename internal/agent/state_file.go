package agent

import (
	"errors"
	"io/fs"
	"syscall"

	"wtjanitor/internal/textfile"
)

// readStateFile decodes a machine-written JSON file into value. A missing file is
// not an error. An empty file is one, because it is still being written.
func readStateFile(path string, value any) (found bool, err error) {
	err = textfile.ReadPlainJSON(path, value)
	if isNotFound(err) {
		return false, nil
	}
	return true, err
}

func isNotFound(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
