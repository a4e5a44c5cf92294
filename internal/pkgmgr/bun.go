package pkgmgr

import "wtjanitor/internal/disk"

// Bun is Bun's package manager. It writes no install marker.
var Bun = &Manager{Name: "bun", InstallCommand: "bun install", lockfileNames: []string{"bun.lock", "bun.lockb"}, usesStore: true}

// isBunIsolatedTree reports whether Bun's isolated linker installed the tree at root.
func isBunIsolatedTree(root *disk.Dir) bool { return root.Contains(".bun") }
