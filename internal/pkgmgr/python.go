package pkgmgr

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"regexp"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

const (
	// VenvConfig marks a virtual environment, and is written when it is created.
	VenvConfig = "pyvenv.cfg"

	sitePackages = "site-packages"
	// pythonRecord and pythonManifest are in a distribution's .dist-info directory.
	pythonRecord   = "RECORD"
	pythonManifest = "METADATA"
)

// Every Python manager installs the same tree, so they differ only in these fields.
var (
	uv     = &Manager{Name: "uv", InstallCommand: "uv sync", lockfileNames: []string{"uv.lock"}, usesStore: true}
	poetry = &Manager{Name: "poetry", InstallCommand: "poetry install", lockfileNames: []string{"poetry.lock"}}
	pipenv = &Manager{Name: "pipenv", InstallCommand: "pipenv sync", lockfileNames: []string{"Pipfile.lock"}}
)

// PythonEnvironments is a directory of virtual environments, as tox and nox create.
var PythonEnvironments = Ecosystem{visitFiles: visitPythonFiles}

// NewVenv returns the ecosystem of a virtual environment in a directory named dirName.
func NewVenv(dirName string) Ecosystem {
	pipInstall := "python3 -m venv " + dirName + " && " + dirName + "/bin/pip install "
	pip := &Manager{Name: "pip", InstallCommand: pipInstall + "-r requirements.txt", lockfileNames: []string{"requirements.txt"}}
	return Ecosystem{
		DirName:        dirName,
		DefaultCommand: pipInstall + "-e .",
		managers:       []*Manager{uv, poetry, pipenv, pip},
		visitFiles:     visitPythonFiles,
	}
}

var (
	// pathFilePattern matches the names of the files that an editable install writes.
	pathFilePattern = regexp.MustCompile(`\.pth$|\.egg-link$|^__editable__.*\.py$`)
	// importPathPattern matches an absolute path on its own line, or in single quotes.
	importPathPattern = regexp.MustCompile(`(?m)^/.*$|'/[^'\n]*'`)
)

// IsSitePackages reports whether dir is where Python packages are installed.
func IsSitePackages(dir *disk.Dir) bool { return dir.Name == sitePackages }

// ListImportPaths returns the absolute source paths that an editable install
// lists in file, a child of site-packages. It returns nil for any other file.
func ListImportPaths(file disk.File) []string {
	if !file.IsReadable() || !pathFilePattern.MatchString(file.Name()) {
		return nil
	}
	text, _ := textfile.Read(file.Path()) // Python cannot use an unreadable file either.
	var paths []string
	for _, match := range importPathPattern.FindAllString(string(text), -1) {
		paths = append(paths, strings.Trim(match, "' "))
	}
	return paths
}

func visitPythonFiles(root *disk.Dir, visit func(packageFile)) {
	// No package owns pip.conf, sitecustomize.py or the activate scripts, in
	// which users export secrets. Their reference time is the venv's creation.
	config, isVenv := root.File(VenvConfig)
	visitUnowned := func(file disk.File) {
		if isVenv {
			visit(packageFile{file: file, manifest: config, installTime: config.Mtime})
		}
	}
	root.Visit(func(dir *disk.Dir) bool {
		if IsSitePackages(dir) {
			visitSitePackages(dir, visit, visitUnowned)
			return false
		}
		for file := range dir.Files() {
			if dir == root || dir.Parent == root && strings.Contains(file.Name(), "activate") {
				visitUnowned(file)
			}
		}
		return true
	})
}

func visitSitePackages(site *disk.Dir, visit func(packageFile), visitUnowned func(disk.File)) {
	records := indexPythonRecords(site)
	site.Visit(func(dir *disk.Dir) bool {
		if IsCache(dir) {
			return false
		}
		for file := range dir.Files() {
			// A manually added file belongs to the distribution of its top-level directory.
			relativePath := file.Rel(site)
			topLevelName, _, _ := strings.Cut(relativePath, "/")
			record := cmp.Or(records[relativePath], records[topLevelName])
			if record.Entry != nil {
				manifest, _ := record.Dir.File(pythonManifest)
				visit(packageFile{file: file, manifest: cmp.Or(manifest, record), installTime: record.Mtime})
			} else if dir == site {
				visitUnowned(file)
			}
		}
		return true
	})
}

// indexPythonRecords maps each path that a RECORD lists to that RECORD. Several
// distributions can share a top-level directory, which maps to the oldest RECORD.
func indexPythonRecords(site *disk.Dir) map[string]disk.File {
	records := map[string]disk.File{}
	for _, dir := range site.Dirs {
		record, found := dir.File(pythonRecord)
		if !found || !record.IsReadable() {
			continue
		}
		text, _ := textfile.Read(record.Path()) // An unreadable RECORD lists no path.
		reader := csv.NewReader(bytes.NewReader(text))
		reader.FieldsPerRecord = -1
		rows, _ := reader.ReadAll()
		for _, row := range rows {
			records[row[0]] = record
			topLevelName, _, _ := strings.Cut(row[0], "/")
			if oldest, found := records[topLevelName]; !found || record.Mtime < oldest.Mtime {
				records[topLevelName] = record
			}
		}
	}
	return records
}
