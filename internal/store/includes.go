package store

import "wtjanitor/internal/disk"

// Includes reports whether WriteTree would store file.
func (s *Source) Includes(file disk.File) bool {
	for dir := file.Dir; dir != s.Root; dir = dir.Parent {
		if dir == nil || !s.includesDir(dir) {
			return false
		}
	}
	return s.IncludeFile == nil || s.IncludeFile(file)
}
