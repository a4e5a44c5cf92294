package pkgmgr

import "wtjanitor/internal/disk"

var composer = &Manager{Name: "composer", InstallCommand: "composer install", lockfileNames: []string{"composer.lock"}}

// Composer is PHP's vendor tree, in which a package is at VENDOR/NAME.
var Composer = Ecosystem{
	DirName:        "vendor",
	ProjectFile:    "composer.json",
	Manifest:       "composer.json",
	DefaultCommand: composer.InstallCommand,
	managers:       []*Manager{composer},
	installMarkers: []string{"autoload.php"},
	isPackage:      func(root, dir *disk.Dir) bool { return dir.Parent.Parent == root },
	isNamespace:    func(*disk.Dir) bool { return true },
	// The autoloader locates the project's classes relative to its own real path.
	findSymlinkBlocker: func(*disk.Dir) SymlinkBlocker { return ResolvesRealPath },
}
