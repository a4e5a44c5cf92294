package record

import (
	"os"
	"path/filepath"
)

// RemoveEmptyStore frees the blocks of the store's directory and of the state directory,
// each only if it is empty. The caller holds the repository lock.
func RemoveEmptyStore(gitDir string) {
	stateDir := GetStateDir(gitDir)
	_ = os.Remove(filepath.Join(stateDir, storeDir)) // fails unless it is empty
	_ = os.Remove(stateDir)
}
