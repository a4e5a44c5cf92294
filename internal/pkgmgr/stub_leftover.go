package pkgmgr

import (
	"bytes"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// IsStubTool reports whether file is a stub's script in .bin. An install over a stub
// leaves those for which it has no tool of its own.
func IsStubTool(file disk.File) bool {
	if file.Dir.Name != ".bin" || !file.IsReadable() {
		return false
	}
	header, _, _ := strings.Cut(stubToolScript, "%s")
	content, _ := textfile.Read(file.Path()) // An unreadable file is not a stub's.
	return bytes.HasPrefix(content, []byte(header))
}
