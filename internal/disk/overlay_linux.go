package disk

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// IsImmovableOverlayDir reports whether renaming the directory path, which is on
// overlayfs, fails with EXDEV because a lower layer has it. It changes nothing.
func IsImmovableOverlayDir(path string) bool {
	info, err := Lstat(path)
	return err == nil && hasLowerLayer(path, info) && !hasDirectoryRedirects(info.MountID)
}

func hasLowerLayer(path string, info Info) bool {
	// From fs/overlayfs/overlayfs.h: OVL_FILEID_V1, the offset of ovl_fh.fb.flags and OVL_FH_FLAG_PATH_UPPER.
	const (
		overlayHandleType = 0xf8
		flagsOffset       = 6
		upperFlag         = 1 << 2
	)
	handle, _, err := unix.NameToHandleAt(unix.AT_FDCWD, path, unix.AT_HANDLE_FID)
	if err == nil && handle.Type() == overlayHandleType && handle.Size() > flagsOffset {
		return handle.Bytes()[flagsOffset]&upperFlag == 0
	}
	// Linux before 6.6 gives no handle. It shows only that a directory is in several layers.
	return info.LinkCount == 1
}

// hasDirectoryRedirects reads the mount's redirect_dir option, which the kernel lists only if it is not the default.
func hasDirectoryRedirects(mountID uint64) bool {
	mounts, _ := os.ReadFile("/proc/self/mountinfo") // without it, the default applies
	pattern := regexp.MustCompile(`(?m)^` + strconv.FormatUint(mountID, 10) + ` .*,redirect_dir=(\w+)`)
	if match := pattern.FindSubmatch(mounts); match != nil {
		return string(match[1]) == "on"
	}
	defaultValue, _ := os.ReadFile("/sys/module/overlay/parameters/redirect_dir") // absent means off
	return strings.TrimSpace(string(defaultValue)) == "Y"
}
