package seed

import (
	"context"
	"errors"
	"path/filepath"

	"wtjanitor/dedupe"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
	"wtjanitor/sparse"
)

// writeCone sets the sparse cone of an empty worktree. It may change the repository's configuration.
func writeCone(ctx context.Context, worktree *scan.Worktree, cone sparse.Cone) error {
	// Git copies the main checkout's cone to a new worktree. An unreadable cone is replaced.
	inherited, _ := sparse.ReadCone(ctx, worktree)
	if inherited.IsFull && cone.IsFull {
		return nil
	}
	return cone.Write(ctx, worktree.Git())
}

// checkOutCone populates an empty worktree from its HEAD. cone must be the worktree's sparse cone.
func checkOutCone(ctx context.Context, lock *repolock.Lock, worktree *scan.Worktree, cone sparse.Cone, reporter progress.Reporter) error {
	err := checkOut(ctx, lock, worktree, cone, reporter)
	if errors.Is(err, git.ErrNotFetched) {
		return &UnfetchedCheckoutError{Err: err}
	}
	return err
}

// checkOut implements checkOutCone. If the filesystem supports reflinks, each file
// shares the blocks of an identical file at the same path in the primary checkout.
func checkOut(ctx context.Context, lock *repolock.Lock, worktree *scan.Worktree, cone sparse.Cone, reporter progress.Reporter) error {
	primary := worktree.Repo.GetPrimary()
	// The probe saves a walk of the primary checkout where its result is conclusive.
	if primary == nil || primary == worktree || disk.ProbeSharing(filepath.Join(worktree.Path, ".git")) == disk.SharingNone {
		return worktree.Git().CheckOutHead(ctx)
	}
	snapshot, err := scan.Inspect(ctx, worktree.Repo, scan.Scope{Only: []*scan.Worktree{primary}, SkipHistory: true}, reporter)
	if err != nil {
		return err
	}
	source := snapshot.Get(primary)
	sharing := probeSharing(snapshot, source, worktree.Path)
	if !sharing.SupportsReflinks() {
		return worktree.Git().CheckOutHead(ctx)
	}
	var clonedFiles map[disk.File]bool
	err = worktree.Git().WithDraftIndex(func(draft git.Client) (err error) {
		clonedFiles, err = prefillWorktree(ctx, draft, source, cone)
		if err != nil {
			return err
		}
		return draft.CheckOutHead(ctx)
	})
	if err != nil {
		return err
	}
	snapshot, err = snapshot.Extend(ctx, reporter, worktree)
	if err != nil {
		return err
	}
	destination := snapshot.Get(worktree)
	if !destination.IsComplete {
		return nil
	}
	return dedupe.ShareFiles(ctx, lock, destination, sharing, listUnsharedPairs(source, destination, clonedFiles))
}

// probeSharing returns how files under destinationPath can share blocks with those of source.
func probeSharing(snapshot *scan.Snapshot, source *scan.WorktreeSnapshot, destinationPath string) disk.Sharing {
	filesystem, err := disk.StatFilesystem(destinationPath)
	if err != nil || !source.IsComplete || filesystem.PoolID != source.Rest.Volume.PoolID {
		return disk.SharingNone
	}
	sharing, _ := dedupe.ResolveSharing(snapshot.ListParts()) // If the probe fails, git writes every file.
	return sharing
}

// listUnsharedPairs pairs each file that git wrote itself, such as a Git LFS file,
// with a file of the same path and size in source.
func listUnsharedPairs(source, destination *scan.WorktreeSnapshot, clonedFiles map[disk.File]bool) []dedupe.FilePair {
	var pairs []dedupe.FilePair
	for dir := range destination.Rest.Dirs() {
		sourceDir := source.Tree.DirAtPath(dir.Rel(destination.Tree))
		if sourceDir == nil {
			continue
		}
		for file := range dir.Files() {
			if !file.IsReadable() || file.Size == 0 {
				continue
			}
			sourceFile, found := sourceDir.File(file.Name())
			if found && sourceFile.IsReadable() && sourceFile.Size == file.Size && !clonedFiles[sourceFile] {
				pairs = append(pairs, dedupe.FilePair{Source: sourceFile, Destination: file})
			}
		}
	}
	return pairs
}
