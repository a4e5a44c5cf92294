package record

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/store"
)

const stateDirName = "wtjanitor"

// The entries of the state directory.
const (
	recordsDir = "records"
	packedDir  = "packed"
	storeDir   = "store"
	pendingDir = "pending"
)

// draftDir is the name of a draft in its operation's directory.
const draftDir = "record"

// GetStateDir returns the directory in gitDir that holds all of this user's state,
// which is private. In a shared repository the first user has wtjanitor, and each
// other user has wtjanitor-UID.
func GetStateDir(gitDir string) string {
	defaultDir := filepath.Join(gitDir, stateDirName)
	info, err := disk.Lstat(defaultDir)
	if err == nil && !info.Has(disk.OtherOwner) {
		return defaultDir
	}
	userDir := defaultDir + "-" + strconv.Itoa(os.Geteuid())
	if err == nil || disk.Exists(userDir) {
		return userDir
	}
	return defaultDir
}

// GetPendingDir returns the directory that has a subdirectory for each unfinished operation.
func GetPendingDir(gitDir string) string { return filepath.Join(GetStateDir(gitDir), pendingDir) }

// OpenStore returns the store of the repository at gitDir. The caller closes it.
func OpenStore(gitDir string) *store.Store {
	return store.Open(filepath.Join(GetStateDir(gitDir), storeDir))
}

// getStateDir returns the state directory that contains the record.
func (r Record) getStateDir() string { return filepath.Dir(filepath.Dir(r.Dir)) }

func (r Record) openStore() *store.Store { return store.Open(filepath.Join(r.getStateDir(), storeDir)) }

// ListOtherUsersStateDirs returns the state directories in gitDir that are private to other users.
func ListOtherUsersStateDirs(gitDir string) []string {
	entries, _ := os.ReadDir(gitDir) // Whatever reads gitDir next reports the error.
	var dirs []string
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "-"); name != stateDirName {
			continue
		}
		dir := filepath.Join(gitDir, entry.Name())
		if info, err := disk.Lstat(dir); err == nil && info.IsDir() && info.Has(disk.OtherOwner) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
