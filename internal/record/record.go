// Package record reads and writes restore records. A record holds what git does
// not have of a removed worktree, or the artifacts of a stripped or packed one.
//
// Format 2 names trees in the store. Format 1, which is only read, keeps its files
// in tar archives. The reading methods of Record cover both.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"path/filepath"
	"slices"
	"time"

	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
)

// CurrentFormat is the record format that this release writes. Every later
// release must still read it; docs/record-format.md describes it.
const CurrentFormat = 2

const metadataFile = "record.json"

// Operation is the command that wrote a record.
type Operation string

// The operations. The values are part of the stored format.
const (
	Remove Operation = "remove"
	Strip  Operation = "strip"
	Pack   Operation = "pack"
)

// Record is the metadata of one restore record.
type Record struct {
	Format int       `json:"format"`
	ID     string    `json:"id"`
	Time   time.Time `json:"time"`
	// Operation is derived from Head in format 1.
	Operation Operation `json:"operation"`
	// Path is the worktree's root directory.
	Path textfile.RawString `json:"path"`
	// GitDir is the repository's git directory at the time of the removal.
	GitDir textfile.RawString `json:"git_dir,omitempty"`
	// Mode holds the permissions of the worktree's root directory.
	Mode   uint32             `json:"mode,omitempty"`
	Branch textfile.RawString `json:"branch"`
	// BranchConfig holds the keys of the branch's section in git config, such as its upstream.
	BranchConfig map[string][]string `json:"branch_config,omitempty"`
	// Head is empty in the record of a strip or a pack.
	Head string `json:"head"`
	// Pin is the initial value of the record's ref: Head, or its newest pushed ancestor.
	Pin       string    `json:"pin,omitempty"`
	FileCount int       `json:"file_count"`
	EditCount int       `json:"edit_count"`
	Rebuilds  []Rebuild `json:"rebuilds"`
	// Manifests maps each edited file to its package's manifest, which tells
	// whether a later install has the same version.
	Manifests map[string]Manifest `json:"manifests,omitempty"`
	// Shallow lists the boundary commits of a shallow clone.
	Shallow []string `json:"shallow,omitempty"`
	// SHA256 maps each of the record's data files to its checksum.
	SHA256 map[string]string `json:"sha256"`

	// FilesTree and EditsTree are relative to the worktree's root, and AdminTree to its
	// admin directory. The zero ID means that there is no such tree.
	FilesTree store.ID `json:"files_tree,omitzero"`
	EditsTree store.ID `json:"edits_tree,omitzero"`
	AdminTree store.ID `json:"admin_tree,omitzero"`
	// FileBytes is the total size of the files in FilesTree.
	FileBytes  int64       `json:"file_bytes,omitempty"`
	Artifacts  []Artifact  `json:"artifacts,omitempty"`
	Checkout   Checkout    `json:"checkout,omitzero"`
	Submodules []Submodule `json:"submodules,omitempty"`
	// Owner identifies the worktree.
	Owner Owner `json:"owner,omitzero"`
	// IsFromRestore marks a strip or a pack of the artifacts that a restore did not extract.
	IsFromRestore bool `json:"from_restore,omitempty"`
	// PriorPackIDs lists the pack records that the worktree had, which publishing this record updates.
	PriorPackIDs []string `json:"prior_packs,omitempty"`

	// IsUnreadable marks a placeholder from FindUnreadable.
	IsUnreadable bool `json:"-"`
	// Dir is the directory that stores the record.
	Dir string `json:"-"`
	// AllocatedBytes is the disk space that deleting the record frees outside the store.
	AllocatedBytes int64 `json:"-"`
}

// HasWorktree reports whether the record is of a removal rather than a strip or a pack.
func (r Record) HasWorktree() bool { return r.Head != "" }

// GetWorktreeName returns the last element of the worktree's path.
func (r Record) GetWorktreeName() string { return filepath.Base(string(r.Path)) }

// ListTreeIDs returns every tree that the record refers to.
func (r Record) ListTreeIDs() []store.ID {
	ids := []store.ID{r.FilesTree, r.EditsTree, r.AdminTree}
	for _, artifact := range r.Artifacts {
		ids = append(ids, artifact.Tree)
	}
	return slices.DeleteFunc(ids, func(id store.ID) bool { return id == store.ID{} })
}

// Artifact is a dependency tree or an output directory in the store.
type Artifact struct {
	// Path is relative to the worktree's root.
	Path textfile.RawString `json:"path"`
	Kind string             `json:"kind"`
	Tree store.ID           `json:"tree"`
	// FileCount and SizeBytes cover the stored files.
	FileCount int   `json:"file_count"`
	SizeBytes int64 `json:"size_bytes"`
	// AllocatedBytes is the disk space that the whole directory had.
	AllocatedBytes int64 `json:"allocated_bytes"`
	// IsComplete is false if Tree omits reproducible files.
	IsComplete bool `json:"complete"`
	// LockfilePath is relative to the worktree's root, and empty if there was no lockfile.
	LockfilePath   textfile.RawString `json:"lockfile,omitempty"`
	LockfileSHA256 string             `json:"lockfile_sha256,omitempty"`
	// WasPacked means that the artifact was already packed when its worktree was removed.
	WasPacked bool `json:"was_packed,omitempty"`
}

// Checkout is the state of tracked files that checking out the commit does not
// reproduce. Its paths are relative to the root of the checkout.
type Checkout struct {
	// Umask gives the permissions of the files that Modes does not list. It is nil if unknown.
	Umask *uint32 `json:"umask,omitempty"`
	// Modes lists the entries whose permissions differ from those of a checkout under Umask.
	Modes []FileMode `json:"modes,omitempty"`
	// AssumeUnchanged and SkipWorktree list the index entries that had those flags.
	AssumeUnchanged []textfile.RawString `json:"assume_unchanged,omitempty"`
	SkipWorktree    []textfile.RawString `json:"skip_worktree,omitempty"`
	// LFSFiles lists the Git LFS files that were checked out with content rather than as pointers.
	LFSFiles []textfile.RawString `json:"lfs_files,omitempty"`
}

// FileMode holds the permissions of one tracked file or directory.
type FileMode struct {
	Path textfile.RawString `json:"path"`
	Mode uint32             `json:"mode"`
}

// Submodule is a submodule that was checked out. Its git directory is saved whole.
type Submodule struct {
	// Path is relative to the worktree's root.
	Path textfile.RawString `json:"path"`
	// GitDir is relative to the admin directory or, if IsGitDirInWorktree is set, to the worktree's root.
	GitDir             textfile.RawString `json:"git_dir"`
	IsGitDirInWorktree bool               `json:"git_dir_in_worktree,omitempty"`
	Head               string             `json:"head"`
	Checkout           Checkout           `json:"checkout,omitzero"`
}

// IsEmbedded reports whether .git in the checkout is the git directory, instead of a file that names it.
func (s Submodule) IsEmbedded() bool { return s.IsGitDirInWorktree && s.GitDir == s.Path+"/.git" }

// Manifest identifies the version of a package by its manifest file.
type Manifest struct {
	// Path is relative to the worktree's root.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// Version is the version that the file declares. It is set only if the
	// manifest was itself edited.
	Version string `json:"version,omitempty"`
}

// Rebuild tells how to regenerate a deleted artifact. If Command is empty, the
// artifact's tool regenerates it on its next run.
type Rebuild struct {
	Artifact string `json:"artifact"`
	Command  string `json:"command"`
	Dir      string `json:"dir"`
}

// ComputeChecksum returns the hexadecimal SHA-256 of the bytes that write produces.
func ComputeChecksum(write func(io.Writer) error) (string, error) {
	digest := sha256.New()
	err := write(digest)
	return hex.EncodeToString(digest.Sum(nil)), err
}
