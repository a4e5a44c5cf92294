package seed

import (
	"path/filepath"

	"wtjanitor/internal/disk"
)

// The permission bits of the two classes of user other than the owner.
const (
	groupBits = 0o070
	otherBits = 0o007
)

// restrictAccess prepares the entry at path, a copy of something in sourceDir, to be
// moved into destinationDir. It removes the permissions of each class of user that cannot
// reach sourceDir: a file of mode 0644 is private in a directory of mode 0700.
func restrictAccess(path, sourceDir, destinationDir string) error {
	info, err := disk.Lstat(path)
	if err != nil || info.IsSymlink() {
		return err
	}
	// The directories that both paths traverse protect the copy as they do the source.
	commonDir := sourceDir
	for !disk.IsWithin(destinationDir, commonDir) {
		commonDir = filepath.Dir(commonDir)
	}
	exposedBits := (groupBits | otherBits) &^ getReachableBits(sourceDir, commonDir, info.GID)
	if exposedBits != 0 && isOwnerOnly(destinationDir, commonDir) {
		return nil
	}
	if info.Perm()&exposedBits == 0 {
		return nil
	}
	return disk.SetPerm(path, info.Perm()&^exposedBits)
}

// getReachableBits returns groupBits if members of groupID can search dir and its
// ancestors below commonDir, and otherBits if all other users can.
func getReachableBits(dir, commonDir string, groupID uint32) uint32 {
	var bits uint32 = groupBits | otherBits
	for ; dir != commonDir; dir = filepath.Dir(dir) {
		info, _ := disk.Lstat(dir) // A directory that cannot be examined has mode 0, and counts as private.
		allowsOthers := info.Perm()&0o001 != 0
		allowsGroup := allowsOthers
		if info.GID == groupID {
			allowsGroup = info.Perm()&0o010 != 0
		}
		if !allowsOthers {
			bits &^= otherBits
		}
		if !allowsGroup {
			bits &^= groupBits
		}
	}
	return bits
}

// isOwnerOnly reports whether dir, or an ancestor below commonDir, can be searched only by its owner.
func isOwnerOnly(dir, commonDir string) bool {
	for ; dir != commonDir; dir = filepath.Dir(dir) {
		if info, err := disk.Lstat(dir); err == nil && info.Perm()&0o011 == 0 {
			return true
		}
	}
	return false
}
