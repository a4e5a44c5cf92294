package restore

import (
	"context"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

const lfsPointerPrefix = "version https://git-lfs.github.com/spec/"

// ReadCheckout returns the state of the tracked files of worktree that a checkout of
// HEAD does not reproduce. hasLFSObjects is false if HEAD has no Git LFS content to look for.
func ReadCheckout(ctx context.Context, worktree *scan.WorktreeSnapshot, hasLFSObjects bool) (record.Checkout, error) {
	if worktree.Tree == nil {
		return record.Checkout{}, nil
	}
	index, err := worktree.Git().ReadIndex(ctx, worktree.Repo.Config.GetObjectFormat())
	if err != nil {
		return record.Checkout{}, err
	}
	checkout := readModes(index, worktree.Tree)
	_, maybeSparse := worktree.Admin.FileAtPath("info/sparse-checkout")
	addIndexFlags(&checkout, index, func(relativePath string) bool {
		_, exists := worktree.Tree.FileAtPath(relativePath)
		return exists || !maybeSparse
	})
	if !hasLFSObjects {
		return checkout, nil
	}
	lfsPaths, err := worktree.Git().ListLFSPaths(ctx)
	for _, relativePath := range lfsPaths {
		if file, exists := worktree.Tree.FileAtPath(relativePath); exists && file.IsRegular() && !isLFSPointer(file.Path()) {
			checkout.LFSFiles = append(checkout.LFSFiles, textfile.RawString(relativePath))
		}
	}
	return checkout, err
}

// addIndexFlags omits the entries that isInCone rejects, which a sparse checkout flags by itself.
func addIndexFlags(checkout *record.Checkout, index git.Index, isInCone func(relativePath string) bool) {
	for _, entry := range index.Entries {
		if entry.AssumeUnchanged {
			checkout.AssumeUnchanged = append(checkout.AssumeUnchanged, textfile.RawString(entry.Path))
		}
		if entry.SkipWorktree && isInCone(entry.Path) {
			checkout.SkipWorktree = append(checkout.SkipWorktree, textfile.RawString(entry.Path))
		}
	}
}

// readModes derives the umask from the most frequent permissions, so that only the exceptions are listed.
func readModes(index git.Index, root *disk.Dir) record.Checkout {
	perms := make([]uint32, len(index.Entries))
	countByUmask := map[uint32]int{}
	umask := disk.Umask
	for i, entry := range index.Entries {
		file, exists := root.FileAtPath(entry.Path)
		if !exists || !file.IsRegular() {
			continue
		}
		perms[i] = file.Perm()
		// A class that cannot read a file is taken to be unable to execute one.
		candidate := 0o066 &^ perms[i]
		candidate |= (candidate & 0o044) >> 2
		countByUmask[candidate]++
		if countByUmask[candidate] > countByUmask[umask] {
			umask = candidate
		}
	}
	checkout := record.Checkout{Umask: &umask}
	for i, entry := range index.Entries {
		if perms[i] != 0 && perms[i] != getCheckoutPerm(entry, umask) {
			checkout.Modes = append(checkout.Modes, record.FileMode{Path: textfile.RawString(entry.Path), Mode: perms[i]})
		}
	}
	for _, dirPath := range listParentDirs(slices.Values(index.Entries)) {
		if dir := root.DirAtPath(dirPath); dir != nil && dir.Perm()&0o777 != 0o777&^umask {
			checkout.Modes = append(checkout.Modes, record.FileMode{Path: textfile.RawString(dirPath), Mode: dir.Perm()})
		}
	}
	return checkout
}

// listParentDirs returns each directory that contains one of entries, except the root.
func listParentDirs(entries iter.Seq[git.IndexEntry]) []string {
	var dirPaths []string
	isListed := map[string]bool{".": true, "/": true}
	for entry := range entries {
		for dirPath := path.Dir(entry.Path); !isListed[dirPath]; dirPath = path.Dir(dirPath) {
			isListed[dirPath] = true
			dirPaths = append(dirPaths, dirPath)
		}
	}
	return dirPaths
}

// getCheckoutPerm returns the permissions with which git creates the regular file of entry.
func getCheckoutPerm(entry git.IndexEntry, umask uint32) uint32 {
	if entry.Mode == git.ModeExecutable {
		return 0o777 &^ umask
	}
	return 0o666 &^ umask
}

func isLFSPointer(filePath string) bool {
	handle, err := disk.Open(filePath)
	if err != nil {
		return false
	}
	defer handle.Close()
	var prefix strings.Builder
	_, err = io.CopyN(&prefix, handle, int64(len(lfsPointerPrefix)))
	return err == nil && prefix.String() == lfsPointerPrefix
}
