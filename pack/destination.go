package pack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/store"
)

// destination is the state of an artifact's path before its extraction.
type destination struct {
	relativePath string
	path         string
	// missingParents lists the absent ancestors of path, outermost first.
	missingParents []string
	// isOccupied means that something other than a stub or leftovers is at path.
	isOccupied bool
	// existing is the walked directory at path, or nil. stub is set if it is one.
	existing *disk.Dir
	stub     *pkgmgr.Stub
}

// inspectDestination fails for a path that leaves the worktree, by its name or through a symlink.
func (e Extractor) inspectDestination(ctx context.Context, relativePath string) (destination, error) {
	names := strings.Split(relativePath, "/")
	isGitName := func(name string) bool { return strings.EqualFold(name, ".git") }
	if !filepath.IsLocal(relativePath) || filepath.Clean(relativePath) != relativePath || relativePath == "." || slices.ContainsFunc(names, isGitName) {
		return destination{}, fmt.Errorf("invalid artifact path %q: expected a path below the worktree's root", relativePath)
	}
	target := destination{relativePath: relativePath, path: filepath.Join(e.Root, relativePath)}
	parent := e.Root
	for _, name := range names[:len(names)-1] {
		parent = filepath.Join(parent, name)
		info, err := disk.Lstat(parent)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			target.missingParents = append(target.missingParents, parent)
		case err != nil:
			return destination{}, err
		case !info.IsDir():
			return destination{}, fmt.Errorf("parent %s is not a directory", parent)
		}
	}
	info, err := disk.Lstat(target.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return target, nil
	case err != nil:
		return destination{}, err
	case !info.IsDir():
		target.isOccupied = true
		return target, nil
	}
	target.existing, err = disk.WalkTree(ctx, target.path)
	if err != nil {
		return destination{}, err
	}
	target.stub = pkgmgr.ReadStub(target.existing)
	target.isOccupied = target.stub == nil && e.hasNewerFile(target.existing)
	for dir := range target.existing.AllDirs() {
		if !dir.WasEntered() && !target.isOccupied {
			return destination{}, fmt.Errorf("%s is a mount point or a cloud placeholder", dir.Path())
		}
	}
	return target, nil
}

func (e Extractor) hasNewerFile(root *disk.Dir) bool {
	hasNewerFile := false
	root.Visit(func(dir *disk.Dir) bool {
		if hasNewerFile || dir != root && pkgmgr.IsCache(dir) {
			return false
		}
		for file := range dir.Files() {
			hasNewerFile = hasNewerFile || e.StoredAt.IsZero() || file.Ctime > e.StoredAt.UnixNano()
		}
		return true
	})
	return hasNewerFile
}

// publishTree moves the tree at stagedPath, whose root has the metadata of root, to target.
func (e Extractor) publishTree(ctx context.Context, stagedPath string, target destination, root *store.Entry) error {
	for _, parent := range target.missingParents {
		createParent := func() error { return errors.Join(os.Mkdir(parent, 0o777), disk.SetMtime(parent, root.Mtime)) }
		if err := disk.PreserveMtime(filepath.Dir(parent), createParent); err != nil {
			return err
		}
	}
	// Moving a directory to another parent requires write permission on it.
	const ownerWrite = 0o200
	isReadOnly := root.Perm&ownerWrite == 0
	if isReadOnly {
		if err := disk.SetPerm(stagedPath, root.Perm|ownerWrite); err != nil {
			return err
		}
	}
	err := disk.PreserveMtime(filepath.Dir(target.path), func() error {
		if target.existing == nil {
			return disk.Rename(stagedPath, target.path)
		}
		return e.replaceExisting(ctx, stagedPath, target.existing)
	})
	if err != nil {
		return err
	}
	// The tree is in place, so a failure to restore its root's metadata is not a failed extraction.
	if isReadOnly {
		_ = disk.SetPerm(target.path, root.Perm)
	}
	_ = disk.SetMtime(target.path, root.Mtime) // XFS updates it during the move
	return nil
}

// replaceExisting walks existing again, because linking its files has changed their ctimes.
func (e Extractor) replaceExisting(ctx context.Context, stagedPath string, existing *disk.Dir) error {
	current, err := disk.WalkTree(ctx, existing.Path())
	if err != nil {
		return err
	}
	comparison := disk.Comparison{IgnoreCtime: func(*disk.Dir) bool { return true }}
	if difference := comparison.FindFirstDifference(existing, current); difference != "" {
		return &disk.ChangedError{Path: filepath.Join(existing.Path(), difference)}
	}
	return e.Staging.ReplaceDir(ctx, current, stagedPath)
}
