package restore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
)

// trackedFiles maps the path of each regular file that a checkout wrote to its index entry.
// Recorded paths are looked up in it, since a rewrite of history may have dropped some.
type trackedFiles map[string]git.IndexEntry

// checkOutHead writes the tracked files, and then reproduces their recorded state.
// An error that matches git.ErrLFSObjectsMissing means that everything else was done.
func checkOutHead(ctx context.Context, worktree git.Client, format git.ObjectFormat, checkout record.Checkout) error {
	savedIndex, err := takeSavedIndex(ctx, worktree, format)
	if err != nil {
		return err
	}
	lfsErr := worktree.CheckOutHead(ctx)
	if lfsErr != nil && !errors.Is(lfsErr, git.ErrLFSObjectsMissing) {
		return lfsErr
	}
	index, err := worktree.ReadIndex(ctx, format)
	if err != nil {
		return err
	}
	files := trackedFiles{}
	for _, entry := range index.Entries {
		if !entry.SkipWorktree && (entry.Mode == git.ModeFile || entry.Mode == git.ModeExecutable) {
			files[entry.Path] = entry
		}
	}
	if len(savedIndex.Entries) > 0 {
		checkout = deriveCheckout(savedIndex, files)
	}
	if err := files.restoreLFSContent(ctx, worktree, checkout.LFSFiles); errors.Is(err, git.ErrLFSObjectsMissing) {
		lfsErr = err
	} else if err != nil {
		return err
	}
	err = errors.Join(
		files.restoreModes(worktree.WorkTree, checkout),
		worktree.SetIndexFlag(ctx, git.AssumeUnchanged, files.selectPaths(checkout.AssumeUnchanged)),
		worktree.SetIndexFlag(ctx, git.SkipWorktree, files.selectPaths(checkout.SkipWorktree)),
	)
	return cmp.Or(err, lfsErr)
}

// takeSavedIndex reads and deletes the index, which only a format 1 record restores.
func takeSavedIndex(ctx context.Context, worktree git.Client, format git.ObjectFormat) (git.Index, error) {
	indexPath := filepath.Join(worktree.GitDir, "index")
	if !disk.Exists(indexPath) {
		return git.Index{}, nil
	}
	index, err := worktree.ReadIndex(ctx, format)
	if err != nil {
		index = git.Index{} // A split index was saved without its shared half.
	}
	return index, os.Remove(indexPath)
}

// deriveCheckout returns what the index of a format 1 record tells of its checkout. A
// file whose size differs from that of the new checkout may have had Git LFS content.
func deriveCheckout(savedIndex git.Index, files trackedFiles) record.Checkout {
	var checkout record.Checkout
	addIndexFlags(&checkout, savedIndex, func(string) bool { return true })
	for _, entry := range savedIndex.Entries {
		if entry.Size != 0 && entry.Size != files[entry.Path].Size {
			checkout.LFSFiles = append(checkout.LFSFiles, textfile.RawString(entry.Path))
		}
	}
	return checkout
}

func (f trackedFiles) selectPaths(recordedPaths []textfile.RawString) []string {
	var paths []string
	for _, recordedPath := range recordedPaths {
		if entry, isTracked := f[string(recordedPath)]; isTracked {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// restoreLFSContent checks out again those of lfsFiles that skip-smudge or a fetch filter left as pointers.
func (f trackedFiles) restoreLFSContent(ctx context.Context, worktree git.Client, lfsFiles []textfile.RawString) error {
	var pointerPaths []string
	for _, relativePath := range f.selectPaths(lfsFiles) {
		path := filepath.Join(worktree.WorkTree, relativePath)
		if !isLFSPointer(path) {
			continue
		}
		// Git skips a file that matches the index.
		if err := disk.Unlink(path); err != nil {
			return err
		}
		pointerPaths = append(pointerPaths, relativePath)
	}
	if len(pointerPaths) == 0 {
		return nil
	}
	return worktree.CheckOutLFSContent(ctx, pointerPaths)
}

func (f trackedFiles) restoreModes(root string, checkout record.Checkout) error {
	if checkout.Umask == nil {
		return nil
	}
	recordedPerms := map[string]uint32{}
	for _, mode := range checkout.Modes {
		recordedPerms[string(mode.Path)] = mode.Mode
	}
	setPerm := func(relativePath string, defaultPerm, requiredBits uint32) error {
		perm, isRecorded := recordedPerms[relativePath]
		if !isRecorded && *checkout.Umask == disk.Umask {
			return nil
		}
		return disk.SetPerm(filepath.Join(root, relativePath), cmp.Or(perm, defaultPerm)|requiredBits)
	}
	for relativePath, entry := range f {
		if err := setPerm(relativePath, getCheckoutPerm(entry, *checkout.Umask), 0); err != nil {
			return err
		}
	}
	// Directories stay writable, since artifacts are yet to be extracted into them.
	for _, dirPath := range listParentDirs(maps.Values(f)) {
		if err := setPerm(dirPath, 0o777&^*checkout.Umask, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// restoreLFSObjects links the record's objects into the repository's LFS store, where absent.
func (p *Plan) restoreLFSObjects() error {
	for _, savedPath := range p.Record.ListLFSObjects() {
		storePath := p.Repo.GetLFSObjectPath(filepath.Base(savedPath))
		if disk.Exists(storePath) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(storePath), 0o777); err != nil {
			return err
		}
		if err := disk.Link(savedPath, storePath); err != nil {
			return err
		}
	}
	return nil
}
