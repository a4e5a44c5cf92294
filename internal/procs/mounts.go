package procs

import (
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
)

// mount is one line of /proc/PID/mountinfo.
type mount struct {
	device string
	// root is the mounted directory, relative to the root of its filesystem.
	root       string
	mountPoint string
}

var mountInfoUnescaper = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// parseMountInfo parses the mountinfo of a process whose root directory is processRoot.
// The mount points are relative to that root, unlike the paths of the process's files.
func parseMountInfo(text, processRoot string) []mount {
	var mounts []mount
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
			mounts = append(mounts, mount{
				device:     fields[2],
				root:       mountInfoUnescaper.Replace(fields[3]),
				mountPoint: filepath.Join(processRoot, mountInfoUnescaper.Replace(fields[4])),
			})
		}
	}
	return mounts
}

// mountView translates the paths of one mount namespace into those of the current process.
type mountView struct {
	// byMountPoint includes covered mounts, because a process keeps the files that it opened through them.
	byMountPoint map[string][]mount
	ownMounts    []mount
}

func newMountView(mounts, ownMounts []mount) *mountView {
	view := &mountView{byMountPoint: map[string][]mount{}, ownMounts: ownMounts}
	for _, entry := range mounts {
		view.byMountPoint[entry.mountPoint] = append(view.byMountPoint[entry.mountPoint], entry)
	}
	return view
}

// ListAliases returns the other paths at which the current process reaches the file that p
// names path. They exist if p is in another mount namespace, or either uses a bind mount.
func (p Process) ListAliases(path string) []string {
	if p.mounts == nil || !filepath.IsAbs(path) {
		return nil
	}
	path = filepath.Clean(path)
	mountPoint := path
	for len(mountPoint) > 1 && p.mounts.byMountPoint[mountPoint] == nil {
		mountPoint = mountPoint[:max(1, strings.LastIndexByte(mountPoint, '/'))]
	}
	var aliases []string
	for _, source := range p.mounts.byMountPoint[mountPoint] {
		for _, own := range p.mounts.ownMounts {
			if own.device != source.device || own == source {
				continue
			}
			pathInFilesystem := filepath.Join(source.root, path[len(mountPoint):])
			if disk.IsWithin(pathInFilesystem, own.root) {
				aliases = append(aliases, filepath.Join(own.mountPoint, pathInFilesystem[len(own.root):]))
			}
		}
	}
	return aliases
}
