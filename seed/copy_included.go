package seed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

func (a *applier) copyIncluded(ctx context.Context) {
	included := &a.plan.Included
	if included.isEmpty() {
		return
	}
	copier := &disk.Copier{Retarget: newIncludedRetargeter(included, a.plan.Worktree.Worktree)}
	for _, file := range included.Files {
		a.copyEntry(ctx, file.Dir, file.Name(), func(stagedPath string) error { return copier.CopyFile(file, stagedPath) })
	}
	if dir := included.HooksDir; dir != nil {
		a.copyEntry(ctx, dir.Parent, dir.Name, func(stagedPath string) error { return copier.CopyTree(ctx, dir, stagedPath) })
	}
	a.result.WrittenBytes += copier.WrittenBytes()
}

// newIncludedRetargeter returns the function that computes the target of a copied
// symlink. A symlink whose target is not in destination, and is not copied
// there, keeps pointing into the source.
func newIncludedRetargeter(included *Included, destination *scan.Worktree) func(disk.File) string {
	retarget := dedupe.NewRetargeter(included.Source.Tree, destination.Path, destination)
	return func(symlink disk.File) string {
		target := dedupe.GetLinkTarget(symlink)
		relativePath, isInSource := strings.CutPrefix(target, included.Source.Path+"/")
		isInTarget := func(file disk.File) bool { return disk.IsWithin(file.Path(), target) }
		if isInSource && !disk.Exists(filepath.Join(destination.Path, relativePath)) && !slices.ContainsFunc(included.Files, isInTarget) {
			return target
		}
		return retarget(symlink)
	}
}

// copyEntry copies the entry called name in sourceParent, using stage to build
// it, and records the outcome. An entry that has appeared since planning is kept.
func (a *applier) copyEntry(ctx context.Context, sourceParent *disk.Dir, name string, stage func(stagedPath string) error) {
	if ctx.Err() != nil {
		return
	}
	sourceRoot := a.plan.Included.Source.Tree
	relativePath := filepath.Join(sourceParent.Rel(sourceRoot), name)
	stagedPath := a.staging.NewPath()
	err := stage(stagedPath)
	if err == nil {
		err = createParentDirs(sourceParent, sourceRoot, a.plan.Worktree.Path)
	}
	if err == nil {
		err = a.renameIntoWorktree(stagedPath, sourceParent.Path(), relativePath)
	}
	if err == nil {
		a.result.CopiedPaths = append(a.result.CopiedPaths, relativePath)
	} else if !errors.Is(err, os.ErrExist) {
		a.result.Errors = append(a.result.Errors, &CopyError{Path: relativePath, Err: err})
	}
	a.reporter.AddFiles(1)
}

// createParentDirs creates sourceDir and its ancestors under destinationRoot, with
// their permissions: a directory of secrets may be private while its files are not.
func createParentDirs(sourceDir, sourceRoot *disk.Dir, destinationRoot string) error {
	path := filepath.Join(destinationRoot, sourceDir.Rel(sourceRoot))
	if sourceDir == sourceRoot || disk.Exists(path) {
		return nil
	}
	if err := createParentDirs(sourceDir.Parent, sourceRoot, destinationRoot); err != nil {
		return err
	}
	permissions := os.FileMode(sourceDir.Perm()&0o777 | 0o700)
	return disk.PreserveMtime(filepath.Dir(path), func() error { return os.Mkdir(path, permissions) })
}
