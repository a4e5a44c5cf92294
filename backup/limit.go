package backup

import (
	"context"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
)

// MeasureLimitedBytes returns the bytes that count against the save limit: what the files
// outside artifacts add to the store, metadata included, except unchanged copies that came
// through .worktreeinclude. A result within limitBytes is only an upper bound.
func (p *Plan) MeasureLimitedBytes(ctx context.Context, limitBytes int64) (int64, error) {
	if maxBytes := getMaxStoredBytes(p.Files); maxBytes <= limitBytes {
		return maxBytes, nil
	}
	files, err := p.listFilesExceptIncluded(ctx)
	if err != nil {
		return 0, err
	}
	if maxBytes := getMaxStoredBytes(files); maxBytes <= limitBytes {
		return maxBytes, nil
	}
	source := newSelectionSource(p.Worktree.Tree, newFileSet(files))
	addedBytes, err := estimateAddedBytes(ctx, p.Worktree.Repo.Git.GitDir, []store.Source{source}, store.Quick)
	if err != nil {
		return 0, err
	}
	return addedBytes[0], nil
}

// listFilesExceptIncluded omits the files that match the primary checkout's
// .worktreeinclude and equal its copy. They hold no work, but are still stored.
func (p *Plan) listFilesExceptIncluded(ctx context.Context) ([]disk.File, error) {
	primary := p.Worktree.Repo.GetPrimary()
	if primary == nil || primary == p.Worktree.Worktree {
		return p.Files, nil
	}
	rules, _ := textfile.Read(filepath.Join(primary.Path, ".worktreeinclude")) // An unreadable file exempts nothing.
	if len(rules) == 0 {
		return p.Files, nil
	}
	paths := make([]string, len(p.Files))
	for i, file := range p.Files {
		paths[i] = file.Rel(p.Worktree.Tree)
	}
	isMatch, err := git.MatchIgnoreRules(ctx, rules, paths)
	if err != nil {
		return nil, err
	}
	var files []disk.File
	for i, file := range p.Files {
		if !isMatch[i] || !isUnchangedCopy(file, filepath.Join(primary.Path, paths[i])) {
			files = append(files, file)
		}
	}
	return files, nil
}

// isUnchangedCopy trusts an equal size and mtime, since its result deletes nothing.
func isUnchangedCopy(file disk.File, originalPath string) bool {
	info, err := disk.Lstat(originalPath)
	if err != nil || !info.IsReadable() || !file.IsReadable() || info.Size != file.Size {
		return false
	}
	if info.Mtime == file.Mtime {
		return true
	}
	original, err := disk.Open(originalPath)
	if err != nil {
		return false
	}
	defer original.Close()
	handle, err := file.Open()
	if err != nil {
		return false
	}
	defer handle.Close()
	return disk.Compare(original, handle, file.Size) == nil
}
