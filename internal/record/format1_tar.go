package record

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wtjanitor/internal/disk"
)

// attributeKeyPrefix starts the PAX key of an extended attribute, as GNU tar and
// bsdtar write it. A key cannot contain "=", so GNU tar escapes that.
const attributeKeyPrefix = "SCHILY.xattr."

var attributeUnescaper = strings.NewReplacer("%25", "%", "%3D", "=")

// visitArchive calls visit for each entry, with a clean relative name. It fails
// at an entry whose name is outside the destination directory.
func visitArchive(r io.Reader, visit func(header *tar.Header, content io.Reader) error) error {
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		header.Name = path.Clean(header.Name)
		if !filepath.IsLocal(header.Name) || header.Name == "." {
			return fmt.Errorf("archive entry %q is outside the destination directory", header.Name)
		}
		if err := visit(header, archive); err != nil {
			return err
		}
	}
}

// extractArchive unpacks r into dir. It replaces no file and writes through no
// symlink that leaves dir.
func extractArchive(r io.Reader, dir string, options ExtractOptions) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	dirs := newDirStack(root)
	defer dirs.close()
	var dirHeaders []*tar.Header
	err = visitArchive(r, func(header *tar.Header, content io.Reader) error {
		if options.Skip != nil && options.Skip(header.Name) {
			return nil
		}
		parent, relativeHeader, err := dirs.openParentOf(header)
		switch {
		case err != nil:
			return err
		case header.Typeflag == tar.TypeDir:
			dirHeaders = append(dirHeaders, header)
			return parent.MkdirAll(relativeHeader.Name, 0o700)
		case header.Typeflag == tar.TypeLink:
			return extractEntry(root, header, nil) // Its target is relative to root.
		default:
			return extractEntry(parent, relativeHeader, newCopier(content))
		}
	})
	if err == nil && options.AfterFiles != nil {
		err = options.AfterFiles()
	}
	// Directory metadata is set last and deepest first, so that no new file changes
	// an mtime or inherits a default ACL, and no read-only mode blocks a write.
	for _, header := range slices.Backward(dirHeaders) {
		parent, relativeHeader, dirErr := dirs.openParentOf(header)
		if dirErr == nil {
			dirErr = setDirMetadata(parent, relativeHeader)
		}
		err = errors.Join(err, dirErr)
	}
	return err
}

// extractEntry creates one file, link or FIFO whose parent directory exists in root.
func extractEntry(root *os.Root, header *tar.Header, copyContent func(io.Writer) error) error {
	absolutePath := root.Name() + "/" + header.Name
	switch header.Typeflag {
	case tar.TypeSymlink:
		if err := root.Symlink(header.Linkname, header.Name); err != nil {
			return err
		}
		return disk.SetMtime(absolutePath, header.ModTime.UnixNano())
	case tar.TypeLink:
		return root.Link(header.Linkname, header.Name)
	case tar.TypeFifo:
		// The FIFO is created by path, so root must first confirm that its parent is inside.
		if _, err := root.Stat(path.Dir(header.Name)); err != nil {
			return err
		}
		if err := disk.MakeFIFO(absolutePath); err != nil {
			return err
		}
	case tar.TypeReg:
		if err := extractRegularFile(root, header, copyContent); err != nil {
			return err
		}
	default:
		return fmt.Errorf("archive entry %q has unsupported type %q", header.Name, header.Typeflag)
	}
	return setModeAndMtime(root, header)
}

func extractRegularFile(root *os.Root, header *tar.Header, copyContent func(io.Writer) error) error {
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = copyContent(file)
	setAttributes(file, header)
	return errors.Join(err, file.Close())
}

func setDirMetadata(root *os.Root, header *tar.Header) error {
	dir, err := root.Open(header.Name)
	if err != nil {
		return err
	}
	setAttributes(dir, header)
	return errors.Join(dir.Close(), setModeAndMtime(root, header))
}

func setAttributes(file *os.File, header *tar.Header) {
	for key, value := range header.PAXRecords {
		if name, isAttribute := strings.CutPrefix(key, attributeKeyPrefix); isAttribute {
			// Only the system may set some attributes, and some filesystems support none.
			_ = disk.Handle(file.Fd()).SetAttribute(attributeUnescaper.Replace(name), value)
		}
	}
}

func setModeAndMtime(root *os.Root, header *tar.Header) error {
	mode := header.FileInfo().Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
	return errors.Join(root.Chtimes(header.Name, time.Time{}, header.ModTime), root.Chmod(header.Name, mode))
}
