package git

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"wtjanitor/internal/disk"
)

// The modes of index entries.
const (
	ModeFile       = 0o100644
	ModeExecutable = 0o100755
	ModeSymlink    = 0o120000
	ModeSubmodule  = 0o160000
	modeTree       = 0o40000
)

// IndexEntry is one path of the index.
type IndexEntry struct {
	Path string
	ID   string // raw bytes, not hex
	// The file's times and size when git last saw it clean; zero if not known.
	Mtime, Ctime    int64
	Size            uint32
	Mode            uint32
	SkipWorktree    bool
	AssumeUnchanged bool
	// IsUnmergedOrIntentToAdd marks a conflict or a path added with --intent-to-add.
	IsUnmergedOrIntentToAdd bool
}

// Index is a work tree's index. It is read directly, because the walk already
// has the file times to compare it with and git would stat everything again.
type Index struct {
	Entries []IndexEntry
	// Mtime is the index's mtime. A file as new as that may have changed without its stat data changing.
	Mtime int64

	folding Folding
	// getFoldedPaths returns the paths sorted by key. It is nil unless WithFolding set it.
	getFoldedPaths func() []foldedPath
}

type foldedPath struct{ key, path string }

// WithFolding returns an index whose FindPathWithin compares paths under folding.
func (x Index) WithFolding(folding Folding) Index {
	if folding == (Folding{}) {
		return x
	}
	x.folding = folding
	x.getFoldedPaths = sync.OnceValue(func() []foldedPath {
		paths := make([]foldedPath, len(x.Entries))
		for i, entry := range x.Entries {
			paths[i] = foldedPath{key: folding.Fold(entry.Path), path: entry.Path}
		}
		slices.SortFunc(paths, func(a, b foldedPath) int { return strings.Compare(a.key, b.key) })
		return paths
	})
	return x
}

// FindPathWithin returns the path of the entry at relativePath, or of the first one below it, or "".
func (x Index) FindPathWithin(relativePath string) string {
	getPath := func(i int) foldedPath { return foldedPath{key: x.Entries[i].Path, path: x.Entries[i].Path} }
	if x.getFoldedPaths != nil {
		getPath = func(i int) foldedPath { return x.getFoldedPaths()[i] }
	}
	key := x.folding.Fold(relativePath)
	for _, prefix := range []string{key, key + "/"} {
		i := sort.Search(len(x.Entries), func(i int) bool { return getPath(i).key >= prefix })
		if i < len(x.Entries) && disk.IsWithin(getPath(i).key, key) {
			return getPath(i).path
		}
	}
	return ""
}

var errUnsupportedIndex = errors.New("unsupported or corrupt index format")

func (g Client) getIndexPath() string {
	if g.usesDraftIndex {
		return filepath.Join(g.GitDir, "index.draft")
	}
	return filepath.Join(g.GitDir, "index")
}

// WithDraftIndex runs checkOut with a client whose index becomes the real one only if
// that succeeds. A killed checkout then has no index, so it never appears complete.
func (g Client) WithDraftIndex(checkOut func(draft Client) error) error {
	draft := g
	draft.usesDraftIndex = true
	if err := checkOut(draft); err != nil {
		return err
	}
	return os.Rename(draft.getIndexPath(), g.getIndexPath())
}

// ReadIndex returns the index. For a split, sparse or corrupt one it runs git ls-files,
// which reports no file times.
func (g Client) ReadIndex(ctx context.Context, format ObjectFormat) (Index, error) {
	path := g.getIndexPath()
	info, err := disk.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Index{}, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Index{}, err
	}
	entries, err := parseIndex(data, format)
	if err != nil {
		entries, err = g.listIndex(ctx)
	}
	return Index{Entries: entries, Mtime: info.Mtime}, err
}

// parseIndex reads versions 2 to 4 of gitformat-index(5). The entries keep data alive.
func parseIndex(data []byte, format ObjectFormat) ([]IndexEntry, error) {
	const (
		headerSize = 12
		statSize   = 40

		// Bits of an entry's flags field.
		assumeUnchangedFlag = 0x8000
		extendedFlag        = 0x4000
		stageMask           = 0x3000

		// Bits of its extended flags field.
		skipWorktreeFlag = 0x4000
		intentToAddFlag  = 0x2000
	)
	end := len(data) - int(format)
	fixedEntrySize := statSize + int(format) + 2
	if end < headerSize || string(data[:4]) != "DIRC" {
		return nil, errUnsupportedIndex
	}
	readUint32 := func(offset int) uint32 { return binary.BigEndian.Uint32(data[offset:]) }
	version := readUint32(4)
	entryCount := int(readUint32(8))
	if version < 2 || version > 4 || entryCount > end/fixedEntrySize {
		return nil, errUnsupportedIndex
	}
	text := unsafe.String(&data[0], end)
	entries := make([]IndexEntry, entryCount)
	offset := headerSize
	path := "" // version 4 encodes each path relative to the previous one
	for i := range entries {
		start := offset
		offset += fixedEntrySize
		if offset+2 > end {
			return nil, errUnsupportedIndex
		}
		flags := binary.BigEndian.Uint16(data[offset-2:])
		var extendedFlags uint16
		if flags&extendedFlag != 0 {
			extendedFlags = binary.BigEndian.Uint16(data[offset:])
			offset += 2
		}
		commonPrefix := ""
		if version == 4 {
			stripLength, width := decodeOffsetVarint(text[offset:])
			if width == 0 || stripLength > len(path) {
				return nil, errUnsupportedIndex
			}
			commonPrefix = path[:len(path)-stripLength]
			offset += width
		}
		length := strings.IndexByte(text[offset:], 0)
		if length < 0 {
			return nil, errUnsupportedIndex
		}
		path = commonPrefix + text[offset:offset+length]
		offset += length + 1
		if version < 4 {
			offset = start + (offset-start+7)&^7
		}
		entries[i] = IndexEntry{
			Path:                    path,
			ID:                      text[start+statSize:][:format],
			Ctime:                   int64(readUint32(start))*1e9 + int64(readUint32(start+4)),
			Mtime:                   int64(readUint32(start+8))*1e9 + int64(readUint32(start+12)),
			Mode:                    readUint32(start + 24),
			Size:                    readUint32(start + 36),
			SkipWorktree:            extendedFlags&skipWorktreeFlag != 0,
			AssumeUnchanged:         flags&assumeUnchangedFlag != 0,
			IsUnmergedOrIntentToAdd: flags&stageMask != 0 || extendedFlags&intentToAddFlag != 0,
		}
	}
	// An extension may be skipped only if its name starts with an uppercase letter.
	for offset+8 <= end && data[offset] >= 'A' && data[offset] <= 'Z' {
		offset += 8 + int(readUint32(offset+4))
	}
	if offset != end {
		return nil, errUnsupportedIndex
	}
	return entries, nil
}

// decodeOffsetVarint decodes git's offset encoding. A width of zero means malformed.
func decodeOffsetVarint(text string) (value, width int) {
	for i := range min(len(text), 4) {
		value |= int(text[i] & 0x7f)
		if text[i]&0x80 == 0 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}

func (g Client) listIndex(ctx context.Context) ([]IndexEntry, error) {
	lines, err := g.buildCommand(ctx, "ls-files", "--stage", "-v", "-z").readRecords("\x00")
	entries := make([]IndexEntry, len(lines))
	for i, line := range lines {
		metadata, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(metadata)
		if len(fields) != 4 {
			return nil, fmt.Errorf("git ls-files: unexpected record %q, expected 4 fields before the path", line)
		}
		mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
		id, idErr := hex.DecodeString(fields[2])
		err = errors.Join(err, modeErr, idErr)
		entries[i] = IndexEntry{
			Path:                    path,
			ID:                      string(id),
			Mode:                    uint32(mode),
			SkipWorktree:            strings.EqualFold(fields[0], "S"),
			AssumeUnchanged:         fields[0] == strings.ToLower(fields[0]),
			IsUnmergedOrIntentToAdd: fields[3] != "0",
		}
	}
	return entries, err
}

// ComputeTreeID returns the id of the tree that committing the index would write, or
// "" if an entry is unmerged or intent-to-add. Equality with HEAD's tree
// proves both that nothing is staged and that the index was read correctly.
func (x Index) ComputeTreeID(format ObjectFormat) string {
	for i := range x.Entries {
		if x.Entries[i].IsUnmergedOrIntentToAdd {
			return ""
		}
	}
	builder := treeBuilder{format: format, entries: x.Entries}
	return hex.EncodeToString(builder.buildTree(""))
}

type treeBuilder struct {
	format  ObjectFormat
	entries []IndexEntry
	content []byte // the unfinished trees, outermost first
}

// buildTree consumes the entries below prefix. The index sorts as trees do.
func (b *treeBuilder) buildTree(prefix string) []byte {
	start := len(b.content)
	for len(b.entries) > 0 && strings.HasPrefix(b.entries[0].Path, prefix) {
		entry := &b.entries[0]
		name, _, isTree := strings.Cut(entry.Path[len(prefix):], "/")
		mode := entry.Mode
		id := entry.ID
		if isTree {
			mode = modeTree
			id = string(b.buildTree(entry.Path[:len(prefix)+len(name)+1]))
		} else {
			b.entries = b.entries[1:]
		}
		b.content = append(strconv.AppendUint(b.content, uint64(mode), 8), ' ')
		b.content = append(append(append(b.content, name...), 0), id...)
	}
	digest := b.format.NewObject("tree", int64(len(b.content)-start))
	digest.Write(b.content[start:])
	b.content = b.content[:start]
	return digest.Sum(nil)
}

// ListStagedPaths returns the paths where the index differs from commit.
func (g Client) ListStagedPaths(ctx context.Context, commit string) ([]string, error) {
	return g.buildCommand(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none",
		"-z", commit, "--").readRecords("\x00")
}
