package pkgmgr

import (
	"slices"

	"wtjanitor/internal/disk"
)

// localPodspecsDir has a file for each pod that comes from a path or a repository.
const localPodspecsDir = "Local Podspecs"

var (
	pod = &Manager{Name: "pod", InstallCommand: "pod install", lockfileNames: []string{"Podfile.lock"}}
	// podSupportDirs are the children of Pods that are not pods.
	podSupportDirs = []string{"Headers", localPodspecsDir, "Pods.xcodeproj", "Target Support Files"}
)

// CocoaPods is the Pods tree. A pod has no manifest, so its reference time is
// the mtime of the install marker.
var CocoaPods = Ecosystem{
	DirName:            "Pods",
	ProjectFile:        "Podfile",
	DefaultCommand:     pod.InstallCommand,
	managers:           []*Manager{pod},
	installMarkers:     []string{"Manifest.lock"},
	isPackage:          isPod,
	findSymlinkBlocker: findPodsSymlinkBlocker,
}

func isPod(root, dir *disk.Dir) bool {
	return dir.Parent == root && !slices.Contains(podSupportDirs, dir.Name)
}

func findPodsSymlinkBlocker(root *disk.Dir) SymlinkBlocker {
	if specs := root.Child(localPodspecsDir); specs != nil && specs.FileCount() > 0 {
		return ResolvesRealPath
	}
	return NoSymlinkBlocker
}
