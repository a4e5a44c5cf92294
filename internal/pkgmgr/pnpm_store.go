package pkgmgr

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// pnpmStoreDirPattern matches the key in pnpm's install marker, which is YAML or indented JSON.
var pnpmStoreDirPattern = regexp.MustCompile(`(?m)^(?:storeDir|  "storeDir"): (.+?),?$`)

// PnpmStore is the absolute path of pnpm's content-addressed store, including its version directory.
type PnpmStore string

// FindPnpmStore returns the existing store from which pnpm installed the tree at root.
func FindPnpmStore(root *disk.Dir) (store PnpmStore, found bool) {
	marker, hasMarker := root.File(pnpmMarker)
	if !hasMarker || !marker.IsReadable() {
		return "", false
	}
	text, _ := textfile.Read(marker.Path()) // An unreadable marker names no store.
	match := pnpmStoreDirPattern.FindSubmatch(text)
	if match == nil {
		return "", false
	}
	path := strings.Trim(string(match[1]), "'")
	if unquoted, err := strconv.Unquote(path); err == nil {
		path = unquoted
	}
	return PnpmStore(path), filepath.IsAbs(path) && disk.Exists(filepath.Join(path, "files"))
}

// ListPnpmPackageFiles returns the files of the tree at root that pnpm may have
// imported from its store. It omits empty files and package manifests.
func ListPnpmPackageFiles(root *disk.Dir) []disk.File {
	virtualStore := root.Child(".pnpm")
	if virtualStore == nil {
		return nil
	}
	var files []disk.File
	for _, pkg := range Node.ListPackages(virtualStore) {
		if pkg.Contains(".git") {
			continue
		}
		for _, dir := range ListPackageDirs(pkg) {
			for file := range dir.Files() {
				if IsLinkableFile(file) && !Node.IsManifest(file) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}
