package record

import (
	"errors"
	"path/filepath"
	"time"

	"wtjanitor/internal/disk"
)

// FindUnreadable returns a placeholder for the record or pack record called id, if its
// metadata is damaged. The placeholder can only be deleted. A record of a later format is not damaged.
func FindUnreadable(gitDir, id string) (placeholder Record, isFound bool) {
	if !filepath.IsLocal(id) || filepath.Base(id) != id || id == "." {
		return Record{}, false
	}
	for _, parentName := range []string{recordsDir, packedDir} {
		dir := filepath.Join(GetStateDir(gitDir), parentName, id)
		info, err := disk.Lstat(dir)
		if err != nil || !info.IsDir() {
			continue
		}
		_, err = readRecord(dir)
		if _, isLaterFormat := errors.AsType[*UnsupportedFormatError](err); err == nil || isLaterFormat {
			continue
		}
		placeholder = Record{ID: id, Dir: dir, Time: time.Unix(0, info.Mtime), IsUnreadable: true}
		placeholder.AllocatedBytes = placeholder.sumAllocatedBytes()
		return placeholder, true
	}
	return Record{}, false
}
