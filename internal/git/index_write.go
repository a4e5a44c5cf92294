package git

import (
	"context"
	"encoding/binary"
	"os"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// ListUnconvertedFiles returns the files of HEAD that a checkout writes exactly as their
// blobs are. It replaces the index, so it is only for a work tree that is still empty.
func (g Client) ListUnconvertedFiles(ctx context.Context) ([]IndexEntry, error) {
	config, err := g.ReadConfig(ctx)
	eol, _ := config.Get("core.eol")
	if err != nil || config.IsTrue("core.autocrlf", false) || strings.EqualFold(eol, "crlf") {
		return nil, err
	}
	if err := g.buildCommand(ctx, "read-tree", "HEAD").run(); err != nil {
		return nil, err
	}
	index, err := g.ReadIndex(ctx, config.GetObjectFormat())
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(index.Entries))
	for i, entry := range index.Entries {
		paths[i] = entry.Path
	}
	fields, err := g.buildCommand(ctx, "check-attr", "--cached", "--all", "--stdin", "-z").
		withInput(joinTerminated("", paths, "\x00")).
		readRecords("\x00")
	converted := map[string]bool{}
	for ; len(fields) >= 3; fields = fields[3:] {
		path := fields[0]
		attribute := fields[1]
		value := fields[2]
		isConversion := slices.Contains([]string{"filter", "ident", "working-tree-encoding"}, attribute)
		if isConversion && value != "unset" || attribute == "eol" && value == "crlf" {
			converted[path] = true
		}
	}
	return slices.DeleteFunc(index.Entries, func(e IndexEntry) bool {
		return converted[e.Path] || e.Mode != ModeFile && e.Mode != ModeExecutable
	}), err
}

// CheckedOutFile is an entry from ListUnconvertedFiles that the caller has written to the work tree.
type CheckedOutFile struct {
	IndexEntry
	Info disk.Info
}

// WriteIndex replaces the index with one that contains only files, which must be in index
// order. CheckOutHead then skips, without reading it, each file whose stat data still matches.
func (g Client) WriteIndex(format ObjectFormat, files []CheckedOutFile) error {
	const version = 2
	const maxNameLength = 0xfff // the length field saturates for longer paths
	data := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("DIRC"), version), uint32(len(files)))
	for _, file := range files {
		start := len(data)
		info := &file.Info
		for _, word := range []uint32{
			uint32(info.Ctime / 1e9), uint32(info.Ctime % 1e9), uint32(info.Mtime / 1e9), uint32(info.Mtime % 1e9),
			uint32(info.Dev), uint32(info.Ino), file.Mode, info.UID, info.GID, uint32(info.Size),
		} {
			data = binary.BigEndian.AppendUint32(data, word)
		}
		data = append(data, file.ID...)
		data = binary.BigEndian.AppendUint16(data, uint16(min(len(file.Path), maxNameLength)))
		data = append(data, file.Path...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	digest := format.newHash()
	digest.Write(data)
	return os.WriteFile(g.getIndexPath(), digest.Sum(data), 0o666)
}
