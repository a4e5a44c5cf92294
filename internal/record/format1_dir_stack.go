package record

import (
	"archive/tar"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// dirStack keeps a directory and its ancestors open. An archive lists neighbouring
// entries together, so moving to the next one resolves few names, however deep it is.
type dirStack struct {
	// roots starts with the destination. paths holds their relative paths, each with a final slash but the first.
	roots []*os.Root
	paths []string
}

func newDirStack(destination *os.Root) *dirStack {
	return &dirStack{roots: []*os.Root{destination}, paths: []string{""}}
}

// openParentOf returns the directory that contains the entry, creating it if necessary,
// and a copy of header whose name is relative to that directory.
func (s *dirStack) openParentOf(header *tar.Header) (*os.Root, *tar.Header, error) {
	relativePath := header.Name
	for !strings.HasPrefix(relativePath, s.paths[len(s.paths)-1]) {
		s.popDir()
	}
	for {
		parent := s.roots[len(s.roots)-1]
		parentPath := s.paths[len(s.paths)-1]
		name, _, isAncestor := strings.Cut(relativePath[len(parentPath):], "/")
		if !isAncestor {
			relativeHeader := *header
			relativeHeader.Name = name
			return parent, &relativeHeader, nil
		}
		if err := parent.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, nil, err
		}
		child, err := parent.OpenRoot(name)
		if err != nil {
			return nil, nil, err
		}
		s.roots = append(s.roots, child)
		s.paths = append(s.paths, relativePath[:len(parentPath)+len(name)+1])
	}
}

func (s *dirStack) popDir() {
	last := len(s.roots) - 1
	_ = s.roots[last].Close() // Nothing is written through a directory's descriptor.
	s.roots = s.roots[:last]
	s.paths = s.paths[:last]
}

// close releases every directory but the destination.
func (s *dirStack) close() {
	for len(s.roots) > 1 {
		s.popDir()
	}
}
