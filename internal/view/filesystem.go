package view

import (
	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// Filesystem describes the filesystem of a repository or a plan.
type Filesystem struct {
	Type string `json:"type"`
	// SupportsReflinks is nil if only writing a file would tell.
	SupportsReflinks *bool `json:"reflink"`
	FreeBytes        int64 `json:"free_bytes"`
	TotalBytes       int64 `json:"total_bytes"`
}

// newFilesystem takes sharing separately, because a plan may have probed what volume leaves unknown.
func newFilesystem(volume *scan.Volume, sharing disk.Sharing) Filesystem {
	filesystem := Filesystem{Type: volume.Type, FreeBytes: volume.FreeBytes, TotalBytes: volume.TotalBytes}
	if sharing != disk.SharingUnknown {
		filesystem.SupportsReflinks = new(sharing.SupportsReflinks())
	}
	return filesystem
}

func (f Filesystem) lacksReflinks() bool { return f.SupportsReflinks != nil && !*f.SupportsReflinks }
