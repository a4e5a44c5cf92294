package pack

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/store"
)

// Status is what became of one stored artifact.
type Status uint8

const (
	// Failed means that the destination is unchanged.
	Failed Status = iota
	// Extracted means that the tree is in place.
	Extracted
	// Damaged means that the tree is in place without Extraction.DamagedPaths.
	Damaged
	// Superseded means that a newer install or build is at the destination, and is unchanged.
	Superseded
	// NeedsInstall means that pnpm's store lacks a file that was not stored. Nothing is extracted.
	NeedsInstall
)

// String returns the serialized name.
func (s Status) String() string {
	return [...]string{"failed", "unpacked", "damaged", "superseded", "needs_install"}[s]
}

// Extraction is the result for one artifact. Its paths are relative to the worktree's root.
type Extraction struct {
	Artifact record.Artifact
	Status   Status
	// AllocatedBytes is the estimated size of what was written.
	AllocatedBytes int64
	// IsLockfileChanged means that the extracted tree was installed from other lockfile content.
	IsLockfileChanged bool
	// DamagedPaths lists what the store could not supply. A directory ends in a slash.
	DamagedPaths []string
	// OverriddenPaths lists the stored entries that were not extracted, because the
	// destination had its own.
	OverriddenPaths []string
	// DisplacedPaths lists the new paths of existing files that a stored entry displaced.
	DisplacedPaths []string
	// Err is set if Status is Failed or Damaged.
	Err error
}

// Extractor extracts stored artifacts into one worktree. Each tree is built in Staging,
// and then renamed or exchanged with a stub, so it appears whole or not at all.
type Extractor struct {
	Store *store.Store
	// Root is the worktree's directory.
	Root    string
	Staging *removal.StagingDir
	// StoredAt separates leftovers from a newer build. The files of an existing directory
	// are merged with the stored tree if none has a later ctime. Those in a stub, or in a
	// cache directory, always are.
	StoredAt time.Time
	// ChecksDestination rejects a tree that git would not ignore, or whose project directory
	// is absent. It requires a worktree that git knows at Root.
	ChecksDestination bool
}

// Extract returns one result for each of artifacts. It overwrites nothing but the
// generated files of a stub, keeps the mtime of each parent directory, and syncs nothing.
func (e Extractor) Extract(ctx context.Context, artifacts []record.Artifact, reporter progress.Reporter) []Extraction {
	for _, artifact := range artifacts {
		reporter.AddTotalBytes(artifact.SizeBytes)
	}
	extractions := make([]Extraction, len(artifacts))
	for i, artifact := range artifacts {
		extractions[i] = e.extractArtifact(ctx, artifact, reporter)
	}
	return extractions
}

// extractArtifact starts again if the destination changed meanwhile, since a tool may be
// writing its cache into the stub.
func (e Extractor) extractArtifact(ctx context.Context, artifact record.Artifact, reporter progress.Reporter) Extraction {
	const maxAttemptCount = 3
	for attemptCount := 1; ; attemptCount++ {
		extraction, err := e.attemptExtraction(ctx, artifact, reporter)
		hasChanged := errors.Is(err, disk.ErrChanged) || errors.Is(err, os.ErrExist)
		switch {
		case err == nil:
			return extraction
		case !hasChanged || attemptCount == maxAttemptCount:
			return Extraction{Artifact: artifact, Status: Failed, Err: err}
		}
	}
}

func (e Extractor) attemptExtraction(ctx context.Context, artifact record.Artifact, reporter progress.Reporter) (Extraction, error) {
	target, err := e.inspectDestination(ctx, string(artifact.Path))
	if err != nil {
		return Extraction{}, err
	}
	if target.isOccupied {
		return Extraction{Artifact: artifact, Status: Superseded}, nil
	}
	if err := checkProjectDir(target); err != nil && e.ChecksDestination {
		return Extraction{}, err
	}
	tree, err := e.Store.ReadTree(artifact.Tree)
	if err != nil {
		return Extraction{}, record.PrefixDamagedPaths(err, target.relativePath)
	}
	merged := planMerge(tree, target)
	if !hasExternalFiles(merged.tree) {
		return Extraction{Artifact: artifact, Status: NeedsInstall}, nil
	}
	extraction := Extraction{
		Artifact:          artifact,
		Status:            Extracted,
		AllocatedBytes:    merged.tree.EstimateAllocatedBytes(),
		IsLockfileChanged: e.isLockfileChanged(artifact),
		OverriddenPaths:   merged.overriddenPaths,
		DisplacedPaths:    merged.displacedPaths,
	}
	if err := checkFreeSpace(e.Staging.Path(), extraction.AllocatedBytes); err != nil {
		return Extraction{}, err
	}

	stagedPath := e.Staging.NewPath()
	// This frees the space of a failed attempt early. Closing Staging reports any error.
	defer func() { _ = disk.RemoveTree(context.WithoutCancel(ctx), stagedPath) }()
	addFiles := func() error {
		return errors.Join(linkExternalFiles(merged.tree, stagedPath), merged.linkExistingFiles(stagedPath))
	}
	err = e.Store.Extract(ctx, merged.tree, stagedPath, store.ExtractOptions{BeforeFinalize: addFiles}, reporter)
	err = record.PrefixDamagedPaths(err, target.relativePath)
	if damage, isDamaged := errors.AsType[*store.DamageError](err); isDamaged {
		extraction.Status = Damaged
		extraction.DamagedPaths = damage.Paths
		extraction.Err = damage
	} else if err != nil {
		return Extraction{}, err
	}
	if e.ChecksDestination {
		if err := e.checkIgnored(ctx, merged.tree, stagedPath, target); err != nil {
			return Extraction{}, err
		}
	}
	removal.AfterStep("unpack-extracted")
	if err := e.publishTree(ctx, stagedPath, target, &merged.tree.Entries[0]); err != nil {
		return Extraction{}, err
	}
	removal.AfterStep("unpack-published")
	return extraction, nil
}

func checkFreeSpace(dir string, requiredBytes int64) error {
	filesystem, err := disk.StatFilesystem(dir)
	if err == nil && filesystem.FreeBytes < requiredBytes {
		return &InsufficientSpaceError{RequiredBytes: requiredBytes, FreeBytes: filesystem.FreeBytes}
	}
	return err
}

// isLockfileChanged counts a lockfile that can no longer be read as changed.
func (e Extractor) isLockfileChanged(artifact record.Artifact) bool {
	if artifact.LockfilePath == "" {
		return false
	}
	path := filepath.Join(e.Root, string(artifact.LockfilePath))
	checksum, err := record.ComputeChecksum(func(digest io.Writer) error { return copyRegularFile(digest, path) })
	return err != nil || checksum != artifact.LockfileSHA256
}

// copyRegularFile rejects any other file type, since opening a FIFO would block.
func copyRegularFile(w io.Writer, path string) error {
	info, err := disk.Lstat(path)
	if err != nil || !info.IsReadable() {
		return errors.Join(&os.PathError{Op: "read", Path: path, Err: os.ErrInvalid}, err)
	}
	handle, err := disk.Open(path)
	if err != nil {
		return err
	}
	defer handle.Close()
	return handle.CopyTo(w, info.Size)
}
