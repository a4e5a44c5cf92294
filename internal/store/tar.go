package store

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"time"
)

// A PAX record key cannot hold "=", so GNU tar escapes it in an attribute's name.
var attributeNameEscaper = strings.NewReplacer("%", "%25", "=", "%3D")

// WriteTar appends a tree to archive, below the directory prefix. A DamageError
// means that every other entry was written and the damaged ones are absent.
func (s *Store) WriteTar(ctx context.Context, archive *tar.Writer, tree *Tree, prefix string) error {
	damagedPaths := append([]string(nil), tree.LostDirectories...)
	for index := range tree.Entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry := &tree.Entries[index]
		if entry.Kind == External {
			continue
		}
		// A header promises the content, so the content is verified first.
		err := s.CopyFile(io.Discard, entry)
		if errors.Is(err, ErrDamaged) {
			damagedPaths = append(damagedPaths, entry.Path)
			continue
		}
		if err != nil {
			return err
		}
		header := NewTarHeader(entry, prefix)
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		if err := s.CopyFile(archive, entry); err != nil {
			return err
		}
	}
	return newDamageError(damagedPaths)
}

// NewTarHeader describes entry as a member of an archive, below the directory prefix.
func NewTarHeader(entry *Entry, prefix string) *tar.Header {
	header := &tar.Header{
		Name:       path.Join(prefix, entry.Path),
		Mode:       int64(entry.Perm),
		ModTime:    time.Unix(0, entry.Mtime),
		Uid:        os.Getuid(),
		Gid:        os.Getgid(),
		Format:     tar.FormatPAX,
		PAXRecords: map[string]string{},
	}
	for name, value := range entry.Attributes {
		header.PAXRecords["SCHILY.xattr."+attributeNameEscaper.Replace(name)] = value
	}
	switch {
	case entry.Kind == Directory:
		header.Typeflag = tar.TypeDir
		header.Name += "/"
	case entry.Kind == Symlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname = entry.Target
	case entry.Kind == FIFO:
		header.Typeflag = tar.TypeFifo
	case entry.HardLinkTo != "":
		header.Typeflag = tar.TypeLink
		header.Linkname = path.Join(prefix, entry.HardLinkTo)
	default:
		header.Typeflag = tar.TypeReg
		header.Size = entry.Size
	}
	return header
}
