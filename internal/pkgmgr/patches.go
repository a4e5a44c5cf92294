package pkgmgr

import (
	"path"
	"regexp"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

var (
	// patchNamePattern matches name+1.0.0 and @scope+name+1.0.0 (patch-package),
	// @scope__name@1.0.0 (pnpm), @scope%2Fname@1.0.0 (Bun) and name-npm-1.0.0 (Yarn).
	patchNamePattern   = regexp.MustCompile(`^(?:(@[^+]+?)(?:\+|__|%2F))?([^@+]+?)(?:\+\d.*|@.*|-npm-.*)?\.patch$`)
	patchTargetPattern = regexp.MustCompile(`(?m)^\+\+\+ b/(.*node_modules/((?:@[^/\n]+/)?[^/\n]+)/[^\t\n]*)`)
)

// PatchTargets is what a project's patches modify.
type PatchTargets struct {
	Packages PackageSet
	// Paths are relative to the project. Only some patch formats include them.
	Paths map[string]bool
}

// ListPatchFiles returns the patches that an install in project applies.
func ListPatchFiles(project *disk.Dir) []disk.File {
	var patches []disk.File
	for _, relativePath := range []string{"patches", yarnPatchDir} {
		dir := project.DirAtPath(relativePath)
		if dir == nil {
			continue
		}
		for file := range dir.AllFiles() {
			if path.Ext(file.Name()) == ".patch" {
				patches = append(patches, file)
			}
		}
	}
	return patches
}

// ReadPatchTargets returns the packages and files that the patches of project modify.
func ReadPatchTargets(project *disk.Dir) PatchTargets {
	targets := PatchTargets{Packages: PackageSet{}, Paths: map[string]bool{}}
	for _, patch := range ListPatchFiles(project) {
		// patch-package names a nested package parent++child.
		nestedNames := strings.Split(patch.Name(), "++")
		if match := patchNamePattern.FindStringSubmatch(nestedNames[len(nestedNames)-1]); match != nil {
			targets.Packages[path.Join(match[1], match[2])] = true
		}
		text, _ := textfile.Read(patch.Path()) // For an unreadable patch, only its name is used.
		for _, match := range patchTargetPattern.FindAllSubmatch(text, -1) {
			targets.Paths[string(match[1])] = true
			targets.Packages[string(match[2])] = true
		}
	}
	return targets
}
