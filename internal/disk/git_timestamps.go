package disk

import "strings"

// IsTouchedByGitReads reports whether f is an object, a pack or a shared index in a git directory.
// To protect those from pruning, git updates their timestamps even in a command that only reads a
// split or sparse index. It never writes to one in place, so their timestamps show no change.
func (f File) IsTouchedByGitReads() bool {
	if !f.IsRegular() {
		return false
	}
	if IsSharedIndex(f.Name()) {
		return f.Dir.isGitDir()
	}
	objectsDir := f.Dir.Parent
	isObjectFile := len(f.Dir.Name) == len("ff") || f.Dir.Name == "pack" && strings.HasSuffix(f.Name(), ".pack")
	return isObjectFile && objectsDir != nil && objectsDir.Name == "objects" && objectsDir.Parent.isGitDir()
}

// IsUnchanged is Entry.IsUnchanged, except that it ignores the mtime if IsTouchedByGitReads is true.
func (f File) IsUnchanged(other *Entry) bool {
	if f.Entry.IsUnchanged(other) {
		return true
	}
	touched := *f.Entry
	touched.Mtime = other.Mtime
	return touched.IsUnchanged(other) && f.IsTouchedByGitReads()
}

// IsSharedIndex reports whether name, in a git directory, is the shared half of a split index.
func IsSharedIndex(name string) bool { return strings.HasPrefix(name, "sharedindex.") }

// isGitDir reports whether d, which may be nil, has the entries of a git directory. It grants an
// exemption, so it must stay stricter than the test with which package scan keeps a nested repository.
func (d *Dir) isGitDir() bool {
	return d != nil && d.Contains("HEAD") && d.Child("objects") != nil && d.Child("refs") != nil
}
