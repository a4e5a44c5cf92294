package record

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/store"
)

// The top-level directories of an exported record.
const (
	worktreePrefix = "worktree"
	editsPrefix    = "edits"
	adminPrefix    = "admin"
)

// part is an archive of format 1 or a tree of format 2, with its directory in an export.
type part struct {
	prefix      string
	archiveName string
	treeID      store.ID
}

func (r Record) listParts() []part {
	parts := []part{
		{prefix: worktreePrefix, archiveName: filesArchive, treeID: r.FilesTree},
		{prefix: editsPrefix, archiveName: editsArchive, treeID: r.EditsTree},
		{prefix: adminPrefix, archiveName: adminArchive, treeID: r.AdminTree},
	}
	for _, artifact := range r.Artifacts {
		parts = append(parts, part{prefix: path.Join(worktreePrefix, string(artifact.Path)), treeID: artifact.Tree})
	}
	return slices.DeleteFunc(parts, func(p part) bool { return !r.hasDataFile(p.archiveName) && p.treeID == store.ID{} })
}

// damageList merges the damage of several parts into one error.
type damageList struct {
	paths []string
}

// add records err if it is a *store.DamageError, and returns any other error. The
// recorded paths of a worktree's files are relative to its root.
func (d *damageList) add(err error, source part) error {
	damage, isDamaged := errors.AsType[*store.DamageError](PrefixDamagedPaths(err, source.prefix))
	if !isDamaged {
		return err
	}
	for _, damagedPath := range damage.Paths {
		d.paths = append(d.paths, cmp.Or(strings.TrimPrefix(damagedPath, worktreePrefix+"/"), "./"))
	}
	return nil
}

func (d *damageList) getError() error {
	if len(d.paths) == 0 {
		return nil
	}
	return &store.DamageError{Paths: slices.Sorted(slices.Values(d.paths))}
}

// Export writes the record as a tar archive, with record.json, worktree/, edits/, admin/,
// commits.pack and lfs/. A *store.DamageError means that the archive has every other file.
func (r Record) Export(ctx context.Context, w io.Writer) error {
	blobs := r.openStore()
	defer blobs.Close()
	archive := tar.NewWriter(w)
	if err := r.exportPlainFiles(archive); err != nil {
		return err
	}
	var damage damageList
	for _, source := range r.listParts() {
		if err := damage.add(r.exportPart(ctx, blobs, archive, source), source); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), damage.getError())
}

func (r Record) exportPart(ctx context.Context, blobs *store.Store, archive *tar.Writer, source part) error {
	if !r.hasDataFile(source.archiveName) {
		tree, err := blobs.ReadTree(source.treeID)
		if err != nil {
			return err
		}
		return blobs.WriteTar(ctx, archive, tree, source.prefix)
	}
	return r.readDataFile(source.archiveName, func(saved io.Reader) error {
		return visitArchive(saved, func(header *tar.Header, content io.Reader) error {
			header.Name = path.Join(source.prefix, header.Name)
			if header.Typeflag == tar.TypeLink {
				header.Linkname = path.Join(source.prefix, header.Linkname)
			}
			if err := cmp.Or(ctx.Err(), archive.WriteHeader(header)); err != nil {
				return err
			}
			return newCopier(content)(archive)
		})
	})
}

// exportPlainFiles writes the files of the record's directory that are not archives.
func (r Record) exportPlainFiles(archive *tar.Writer) error {
	names := []string{metadataFile}
	if r.hasDataFile(commitsPack) {
		if err := r.verifyDataFile(commitsPack); err != nil {
			return err
		}
		names = append(names, commitsPack)
	}
	for _, objectPath := range r.ListLFSObjects() {
		names = append(names, path.Join(lfsDir, filepath.Base(objectPath)))
	}
	for _, name := range names {
		if err := r.exportPlainFile(archive, name); err != nil {
			return err
		}
	}
	return nil
}

func (r Record) exportPlainFile(archive *tar.Writer, name string) error {
	file, err := os.Open(filepath.Join(r.Dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: r.Time, Uid: os.Getuid(), Gid: os.Getgid()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	return newCopier(file)(archive)
}

// Verify checks everything that the record refers to. The error joins one for each
// damaged file in the record's directory, and a *store.DamageError for its trees.
func (r Record) Verify(verification *store.Verification) error {
	var errs []error
	for _, name := range dataFiles {
		if r.hasDataFile(name) {
			errs = append(errs, r.verifyDataFile(name))
		}
	}
	for _, objectPath := range r.ListLFSObjects() {
		errs = append(errs, readVerifiedFile(objectPath, filepath.Base(objectPath), ignoreContent))
	}
	var damage damageList
	for _, source := range r.listParts() {
		if source.treeID != (store.ID{}) {
			errs = append(errs, damage.add(verification.CheckTree(source.treeID), source))
		}
	}
	return errors.Join(append(errs, damage.getError())...)
}

func (r Record) verifyDataFile(name string) error { return r.readDataFile(name, ignoreContent) }

func ignoreContent(io.Reader) error { return nil }
