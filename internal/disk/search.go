package disk

import (
	"context"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Search calls visit, concurrently, with root and each directory below it, along
// with the names that it holds. It does not descend where visit returns false.
// It stats no file, follows no symlink, enters no mount, and skips directories that it
// cannot read. It does not even open one of skippedDirs, unless that is root.
func Search(ctx context.Context, root string, skippedDirs []string, visit func(dir string, names []string) bool) {
	disableDatalessDownloads()
	rootInfo, err := Lstat(root)
	if err != nil {
		return
	}
	traverse(ctx, WorkerCount(), []string{root}, func(dir string) (children []string) {
		info, err := Lstat(dir)
		// Without mount IDs, as on macOS, only the device number reveals a mount.
		isOtherDevice := info.MountID == 0 && info.Dev != rootInfo.Dev
		if err != nil || dir != root && (info.Has(Mount|Dataless) || isOtherDevice) {
			return nil
		}
		h, err := openPath(dir, openDirFlags)
		if err != nil {
			return nil
		}
		defer h.Close()
		l := listingPool.Get().(*listing)
		defer listingPool.Put(l)
		if err := l.readEntries(int(h)); err != nil {
			return nil
		}
		names := make([]string, len(l.entries))
		for i, e := range l.entries {
			names[i] = string(l.getName(e))
			if slices.Contains([]uint8{unix.DT_DIR, unix.DT_UNKNOWN}, e.fileType) {
				children = append(children, filepath.Join(dir, names[i]))
			}
		}
		if !visit(dir, names) {
			return nil
		}
		return slices.DeleteFunc(children, func(child string) bool { return slices.Contains(skippedDirs, child) })
	}, func(string) {})
}
