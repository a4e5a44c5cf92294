package pkgmgr

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"path"
	"strings"
)

const distInfoSuffix = ".dist-info"

// readPythonRecords fills pythonRecords. Several distributions can share a
// top-level directory, which maps to the first RECORD by path.
func (x *OriginIndex) readPythonRecords() {
	x.pythonRecords = map[string]string{}
	for recordPath := range x.tree.FileMtimes {
		sitePath := path.Dir(path.Dir(recordPath))
		if path.Base(recordPath) != pythonRecord || path.Base(sitePath) != sitePackages {
			continue
		}
		reader := csv.NewReader(bytes.NewReader(x.tree.ReadFile(recordPath)))
		reader.FieldsPerRecord = -1
		rows, _ := reader.ReadAll() // An invalid RECORD lists no path.
		for _, row := range rows {
			x.pythonRecords[path.Join(sitePath, row[0])] = recordPath
			topLevelPath := getTopLevelPath(path.Join(sitePath, row[0]))
			x.pythonRecords[topLevelPath] = min(recordPath, cmp.Or(x.pythonRecords[topLevelPath], recordPath))
		}
	}
}

// getTopLevelPath returns the child of site-packages that contains relativePath, or else relativePath.
func getTopLevelPath(relativePath string) string {
	prefix, remainder, isInSite := strings.Cut(relativePath, sitePackages+"/")
	if !isInSite {
		return relativePath
	}
	topLevelName, _, _ := strings.Cut(remainder, "/")
	return prefix + sitePackages + "/" + topLevelName
}

func (x *OriginIndex) findPythonOrigin(relativePath string) Origin {
	topLevelPath := getTopLevelPath(relativePath)
	if strings.HasSuffix(topLevelPath, distInfoSuffix) || path.Base(relativePath) == VenvConfig {
		return Origin{Kind: Generated}
	}
	// A manually added file belongs to the distribution of its top-level directory.
	recordPath := cmp.Or(x.pythonRecords[relativePath], x.pythonRecords[topLevelPath])
	if recordPath == "" {
		creationTime := cmp.Or(x.tree.FileMtimes[VenvConfig], x.tree.OldestDirMtime)
		return x.newOrigin(UserContent, relativePath, VenvConfig, creationTime, creationTime+EditMargin)
	}
	manifestPath := path.Join(path.Dir(recordPath), pythonManifest)
	if !x.hasFile(manifestPath) {
		manifestPath = recordPath
	}
	installTime := x.tree.FileMtimes[recordPath]
	origin := x.newOrigin(PackageContent, relativePath, manifestPath, installTime, installTime)
	// Entry point scripts and the files of an editable install embed absolute paths.
	embedsPath := !strings.Contains(relativePath, sitePackages+"/") || pathFilePattern.MatchString(path.Base(relativePath))
	if embedsPath && !origin.IsModified {
		return Origin{Kind: Generated}
	}
	return origin
}
