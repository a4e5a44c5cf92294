package disk

// IsImmovableOverlayDir reports false, since macOS has no overlayfs.
func IsImmovableOverlayDir(string) bool { return false }
