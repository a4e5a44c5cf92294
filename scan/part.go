package scan

import (
	"iter"
	"path/filepath"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
)

// Volume is a filesystem that contains at least one part.
type Volume struct {
	disk.Filesystem
	// Sharing is the result of a read-only probe, so it can be disk.SharingUnknown.
	Sharing disk.Sharing
	// Path is a directory on the filesystem.
	Path string
}

// MayReflink reports whether reflinks are supported or their support is unknown.
func (v *Volume) MayReflink() bool { return v.Sharing != disk.SharingNone }

type volumesByDevice map[uint64]*Volume

// probeVolume returns the volume of tree. probeName is an entry of tree that always
// has content: a file, or a git directory.
func (v volumesByDevice) probeVolume(tree *disk.Dir, probeName string) *Volume {
	volume := v[tree.Dev]
	if volume == nil {
		filesystem, _ := disk.StatFilesystem(tree.Name) // the walk reports an unreadable root
		volume = &Volume{Filesystem: filesystem, Path: tree.Name}
		v[tree.Dev] = volume
	}
	if volume.Sharing == disk.SharingUnknown {
		probePath := filepath.Join(tree.Name, probeName)
		if tree.Child(probeName) != nil {
			probePath = filepath.Join(probePath, "HEAD")
		}
		volume.Sharing = disk.ProbeSharing(probePath)
	}
	return volume
}

// Part is the unit that package usage measures: an artifact, the rest of a
// worktree, or a git directory.
type Part struct {
	Root     *disk.Dir
	Volume   *Volume
	Worktree *WorktreeSnapshot // nil for a git directory
	Artifact *Artifact         // nil unless the part is an artifact
	// IsPartial marks a worktree outside Scope.Targets. Root lists its directories but
	// few of its files, so the part has no size and only supplies files to compare with.
	IsPartial bool

	subparts map[*disk.Dir]*Part // directories that are the roots of other parts
}

// Parts is a set of disjoint parts.
type Parts []*Part

// Dirs yields the directories of the part, parents first. A partial part has none.
func (p *Part) Dirs() iter.Seq[*disk.Dir] {
	return func(yield func(*disk.Dir) bool) {
		shouldContinue := true
		p.Root.Visit(func(dir *disk.Dir) bool {
			if p.IsPartial || !dir.WasEntered() || dir != p.Root && p.subparts[dir] != nil {
				return false
			}
			shouldContinue = shouldContinue && yield(dir)
			return shouldContinue
		})
	}
}

// IsDependencyTree reports whether the part is an artifact other than build output.
func (p *Part) IsDependencyTree() bool {
	return p.Artifact != nil && p.Artifact.Kind.Class != artifact.Build
}
