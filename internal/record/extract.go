package record

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
)

// ExtractOptions adjusts an extraction. The zero value extracts everything.
type ExtractOptions struct {
	// Skip, if set, excludes entries by relative path.
	Skip func(relativePath string) bool
	// AfterFiles, if set, runs once the files exist, while every directory is still writable.
	AfterFiles func() error
	// Reporter, if set, receives the bytes that are read from the store.
	Reporter progress.Reporter
}

// ExtractFiles writes the saved files into dir, with their modes and mtimes. It
// replaces no file and writes through no symlink that leaves dir. A *store.DamageError
// means that every other file was written.
func (r Record) ExtractFiles(dir string, options ExtractOptions) error {
	return r.extractPart(filesArchive, r.FilesTree, dir, options)
}

// ExtractAdmin is ExtractFiles for the saved admin directory.
func (r Record) ExtractAdmin(dir string, options ExtractOptions) error {
	return r.extractPart(adminArchive, r.AdminTree, dir, options)
}

// extractPart extracts the archive of format 1, or else the tree of format 2.
func (r Record) extractPart(archiveName string, treeID store.ID, dir string, options ExtractOptions) error {
	if r.hasDataFile(archiveName) {
		return r.extractDataFile(archiveName, dir, options)
	}
	blobs := r.openStore()
	defer blobs.Close()
	tree := &store.Tree{Entries: []store.Entry{{Path: ".", Kind: store.Directory}}}
	if treeID != (store.ID{}) {
		stored, err := blobs.ReadTree(treeID)
		if damage, isDamaged := errors.AsType[*store.DamageError](err); isDamaged {
			tree.LostDirectories = damage.Paths // AfterFiles still runs.
		} else if err != nil {
			return err
		} else {
			tree = stored
		}
	}
	if options.Skip != nil {
		tree = tree.Filter(func(entry *store.Entry) bool { return !options.Skip(entry.Path) })
	}
	storeOptions := store.ExtractOptions{KeepRootMetadata: true, BeforeFinalize: options.AfterFiles}
	return blobs.Extract(context.Background(), tree, dir, storeOptions, cmp.Or(options.Reporter, progress.Discard))
}

// Extract writes the artifact to destination, as store.Store.Extract does. The
// paths of a *store.DamageError are relative to the worktree's root.
func (a Artifact) Extract(ctx context.Context, blobs *store.Store, destination string, reporter progress.Reporter) error {
	tree, err := blobs.ReadTree(a.Tree)
	if err == nil {
		err = blobs.Extract(ctx, tree, destination, store.ExtractOptions{}, reporter)
	}
	return PrefixDamagedPaths(err, string(a.Path))
}

// PrefixDamagedPaths returns err, with each path below prefix if it is a *store.DamageError.
func PrefixDamagedPaths(err error, prefix string) error {
	damage, isDamaged := errors.AsType[*store.DamageError](err)
	if !isDamaged {
		return err
	}
	prefixed := &store.DamageError{}
	for _, damagedPath := range damage.Paths {
		joined := path.Join(prefix, damagedPath)
		if strings.HasSuffix(damagedPath, "/") {
			joined += "/"
		}
		prefixed.Paths = append(prefixed.Paths, joined)
	}
	return prefixed
}

// ImportCommits adds the saved commits, if any, to the repository's object database.
func (r Record) ImportCommits(ctx context.Context, client git.Client) error {
	if !r.hasDataFile(commitsPack) {
		return nil
	}
	return r.readDataFile(commitsPack, func(pack io.Reader) error {
		return client.ReadPack(ctx, pack, r.Shallow)
	})
}
