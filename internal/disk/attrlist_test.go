package disk

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

// encodeRecord packs masks and fields, and pads to 8 bytes as the kernel does.
// A string field is a reference to a name after the fixed fields.
func encodeRecord(commonMask, fileMask, extendedMask uint32, fields ...any) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, []uint32{0, commonMask, 0, 0, fileMask, extendedMask})
	var name string
	var referenceOffset int
	for _, field := range fields {
		if text, isName := field.(string); isName {
			name = text + "\x00"
			referenceOffset = len(data)
			field = []uint32{0, uint32(len(name))}
		}
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	if name != "" {
		binary.LittleEndian.PutUint32(data[referenceOffset:], uint32(len(data)-referenceOffset))
	}
	data = append(data, name...)
	data = append(data, make([]byte, -len(data)&7)...)
	binary.LittleEndian.PutUint32(data, uint32(len(data)))
	return data
}

func encodeFileRecord(name string, flags uint32) []byte {
	return encodeRecord(commonAttributes, fileAttributes, 0, name, uint32(objectTypeRegular), []int64{3, 4, 5, 6},
		[]uint32{effectiveUID, 0o100644, flags}, uint64(1<<40), uint32(2), []int64{8192, 5000})
}

// readBatches lists a directory whose replies are batches, each with recordCount records.
func readBatches(recordCount int, batches ...[]byte) (*listing, error) {
	l := &listing{}
	return l, l.readBulkEntries(func(buffer []byte) (int, error) {
		if len(batches) == 0 {
			return 0, nil
		}
		copy(buffer, batches[0])
		batches = batches[1:]
		return recordCount, nil
	})
}

func TestBulkRepliesGiveNamesAndExactMetadata(t *testing.T) {
	l, err := readBatches(3,
		slices.Concat(
			encodeFileRecord("é file", 0),
			encodeFileRecord("compressed", flagCompressed),
			encodeRecord(nameAttributes, 0, 0, "dir", uint32(objectTypeDirectory))),
		slices.Concat(
			encodeRecord(attrReturnedMasks|attrError|attrName, 0, 0, uint32(unix.EACCES), "denied"),
			encodeRecord(nameAttributes|attrError, 0, 0, uint32(0), "link", uint32(objectTypeSymlink)),
			encodeRecord(nameAttributes, attrLinkCount, 0, "partial", uint32(objectTypeRegular), uint32(1))))
	if err != nil {
		t.Fatal(err)
	}
	type result struct {
		Name     string
		FileType uint8
		Entry    Entry
	}
	var actual []result
	for _, e := range l.entries {
		actual = append(actual, result{Name: string(l.getName(e)), FileType: e.fileType, Entry: l.metadata[e.offset]})
	}
	entry := Entry{Ino: 1 << 40, Size: 5000, blockCountLow: 16, Mtime: 3e9 + 4, Ctime: 5e9 + 6, mode: 0o100644, LinkCount: 2}
	expected := []result{
		{Name: "é file", FileType: unix.DT_REG, Entry: entry},
		{Name: "compressed", FileType: unix.DT_REG},
		{Name: "dir", FileType: unix.DT_DIR},
		{Name: "denied", FileType: unix.DT_UNKNOWN},
		{Name: "link", FileType: unix.DT_LNK},
		{Name: "partial", FileType: unix.DT_REG},
	}
	if diff := cmp.Diff(expected, actual, cmp.AllowUnexported(Entry{})); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	if _, err := readBatches(2, encodeFileRecord("only", 0)); err == nil {
		t.Error("accepted a batch that lacks a record")
	}
}

func FuzzBulkReply(f *testing.F) {
	f.Add(slices.Concat(encodeFileRecord("a", 0), encodeFileRecord("b", flagDataless)), uint8(2))
	f.Add(encodeFileRecord("a/b", 0), uint8(1))
	f.Add(encodeFileRecord("..", 0)[:40], uint8(1))
	f.Fuzz(func(t *testing.T, reply []byte, recordCount uint8) {
		l, _ := readBatches(int(recordCount), reply)
		for _, e := range l.entries {
			name := l.getName(e)
			if len(name) == 0 || bytes.ContainsAny(name, "/\x00") || string(name) == ".." || l.getCName(e)[len(name)] != 0 {
				t.Errorf("got the name %q, expected one terminated path component", l.getCName(e))
			}
		}
		if layout, err := parseCloneAttributes(reply, 4096); err == nil && (layout.SharedBytes < 0 || layout.SharedBytes > 4096) {
			t.Errorf("got %d shared bytes of 4096", layout.SharedBytes)
		}
	})
}

func TestCloneAttributes(t *testing.T) {
	const requiredMask = attrPrivateSize | attrCloneID
	encodeReply := func(mask uint32, fields ...any) []byte { return encodeRecord(attrReturnedMasks, 0, mask, fields...) }
	const fullMask = requiredMask | attrExtendedFlags | attrCloneCount
	key := MixHash(0, 7)
	for expected, reply := range map[Layout][]byte{
		{}:                            encodeReply(requiredMask, []uint64{12288, 7}),
		{Key: key, SharedBytes: 8192}: encodeReply(requiredMask, []uint64{4096, 7}),
		{Key: key, SharedBytes: 12288, CloneCount: 3}:                       encodeReply(fullMask, []uint64{0, 7, flagMayShareBlocks}, uint32(3)),
		{Key: key, SharedBytes: 12288, CloneCount: 1, IsSnapshotOnly: true}: encodeReply(fullMask, []uint64{0, 7, 0}, uint32(1)),
	} {
		if actual, err := parseCloneAttributes(reply, 12288); actual != expected || err != nil {
			t.Errorf("got %+v and error %v, expected %+v", actual, err, expected)
		}
	}
	for _, invalidReply := range [][]byte{nil, encodeReply(requiredMask, []uint64{0, 7})[:30], encodeReply(attrCloneID, []uint64{0, 7})} {
		if _, err := parseCloneAttributes(invalidReply, 4096); err == nil {
			t.Errorf("accepted %x", invalidReply)
		}
	}
}

func TestAttributeChangesSkipEqualAndProtectedValues(t *testing.T) {
	current := map[string]string{"equal": "1", "changed": "1", "extra": "1", "com.apple.provenance": "1"}
	expected := map[string]string{"equal": "1", "changed": "2", "empty": "", "com.apple.macl": "1"}
	namesToRemove, namesToSet := diffAttributes(current, expected)
	if diff := cmp.Diff([][]string{{"extra"}, {"changed", "empty"}}, [][]string{namesToRemove, namesToSet}); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}
