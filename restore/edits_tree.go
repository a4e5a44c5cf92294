package restore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
)

// extractionMargin is how long, in nanoseconds, an installer may take to unpack one package.
const extractionMargin = int64(5 * time.Second)

func listDependencyTrees(source record.Record) []record.Artifact {
	return slices.DeleteFunc(slices.Clone(source.Artifacts), func(stored record.Artifact) bool {
		return artifact.FindDependencyKind(stored.Kind) == nil
	})
}

// treeComparison compares one stored dependency tree with the install at the same path.
type treeComparison struct {
	*editPlanner
	recordID string
	// rootPath is relative to the worktree.
	rootPath string
	entries  map[string]*store.Entry
	origins  *pkgmgr.OriginIndex
	// hasNewLockfile means that a package of the same version may come from another source, such as another git commit.
	hasNewLockfile bool
	// patchedPaths is relative to the project. The install applies the current patches to them.
	patchedPaths map[string]bool
	// installEndTime is the mtime of the install marker, or math.MaxInt64 if there is none.
	installEndTime int64
	// sameVersions caches hasSameVersion.
	sameVersions map[string]bool
}

// addTree plans the files of stored that differ from the install, or that it lacks.
func (p *editPlanner) addTree(ctx context.Context, source record.Record, stored record.Artifact) error {
	rootPath := string(stored.Path)
	tree, err := p.blobs.ReadTree(stored.Tree)
	if errors.Is(err, store.ErrDamaged) {
		tree = &store.Tree{LostDirectories: []string{"./"}}
	} else if err != nil {
		return err
	}
	if len(tree.LostDirectories) > 0 {
		lostPaths := joinDamagedPaths(rootPath, tree.LostDirectories)
		p.plan.Errors = append(p.plan.Errors, &DamagedFilesError{RecordID: source.ID, RelativePaths: lostPaths})
	}
	comparison := &treeComparison{
		editPlanner:    p,
		recordID:       source.ID,
		rootPath:       rootPath,
		hasNewLockfile: stored.LockfilePath != "" && !p.checker.hasChecksum(string(stored.LockfilePath), stored.LockfileSHA256),
		installEndTime: math.MaxInt64,
		sameVersions:   map[string]bool{},
	}
	if install := p.plan.Worktree.FindArtifactAt(rootPath); isInstalled(install) {
		p.hasInstall = true
		comparison.patchedPaths = pkgmgr.ReadPatchTargets(install.Root.Parent).Paths
		if marker, hasMarker := install.Kind.Ecosystem.FindInstallMarker(install.Root); hasMarker {
			comparison.installEndTime = marker.Mtime
		}
	}
	comparison.indexEntries(tree, &artifact.FindDependencyKind(stored.Kind).Ecosystem)
	for index := range tree.Entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if entry := &tree.Entries[index]; entry.Kind == store.RegularFile || entry.Kind == store.Symlink {
			comparison.addEntry(entry)
			p.reporter.AddFiles(1)
		}
	}
	return nil
}

func (c *treeComparison) indexEntries(tree *store.Tree, ecosystem *pkgmgr.Ecosystem) {
	c.entries = map[string]*store.Entry{}
	listing := pkgmgr.StoredTree{FileMtimes: map[string]int64{}, OldestDirMtime: math.MaxInt64, ReadFile: c.readStoredFile}
	for index := range tree.Entries {
		entry := &tree.Entries[index]
		if entry.Kind == store.Directory {
			listing.OldestDirMtime = min(listing.OldestDirMtime, entry.Mtime)
			continue
		}
		c.entries[entry.Path] = entry
		listing.FileMtimes[entry.Path] = entry.Mtime
	}
	c.origins = ecosystem.NewOriginIndex(listing)
}

func (c *treeComparison) readStoredFile(entryPath string) []byte {
	var content bytes.Buffer
	entry := c.entries[entryPath]
	if entry == nil || entry.Size > textfile.MaxBytes || c.blobs.CopyFile(&content, entry) != nil {
		return nil
	}
	return content.Bytes()
}

func (c *treeComparison) addEntry(entry *store.Entry) {
	relativePath := path.Join(c.rootPath, entry.Path)
	if c.decidedPaths[relativePath] {
		return
	}
	origin := c.origins.FindOrigin(entry.Path, entry.Kind == store.Symlink)
	if origin.Kind == pkgmgr.Generated {
		return
	}
	if c.matchesInstalledFile(entry) {
		// An unmodified file does not hide the edit in an older record.
		c.decidedPaths[relativePath] = origin.IsModified
		return
	}
	if c.patchedPaths[path.Join(path.Base(c.rootPath), entry.Path)] && !c.isMuchNewerThanManifest(entry, origin) {
		return
	}
	reason := c.checker.findBlocker(relativePath)
	if reason == nil {
		reason = c.findVersionBlocker(relativePath, origin)
	}
	switch {
	case reason == nil && c.isEdit(relativePath, origin):
		c.plan.Edits = append(c.plan.Edits, PlannedEdit{RelativePath: relativePath, RecordID: c.recordID, Entry: entry})
	case reason != nil && origin.IsModified:
		c.addRefusal(relativePath, reason)
	default:
		return // The install has changed, and nothing indicates that the stored file was edited.
	}
	c.decidedPaths[relativePath] = true
}

// isMuchNewerThanManifest distinguishes a manual edit from a patch, which a script applies just after the install.
func (c *treeComparison) isMuchNewerThanManifest(entry *store.Entry, origin pkgmgr.Origin) bool {
	manifest := c.entries[origin.ManifestPath]
	return manifest != nil && entry.Mtime > manifest.Mtime+pkgmgr.EditMargin
}

// findInstalledFile treats what is left of a stub as absent.
func (c *treeComparison) findInstalledFile(relativePath string) (disk.File, bool) {
	file, exists := c.plan.Worktree.Tree.FileAtPath(relativePath)
	return file, exists && !pkgmgr.IsStubTool(file)
}

// findVersionBlocker lets the user's own file or package be added to any install, but replace nothing of another version.
func (c *treeComparison) findVersionBlocker(relativePath string, origin pkgmgr.Origin) error {
	_, exists := c.findInstalledFile(relativePath)
	_, hasManifest := c.plan.Worktree.Tree.FileAtPath(path.Join(c.rootPath, origin.ManifestPath))
	isInPackage := path.Dir(origin.ManifestPath) != "."
	switch {
	case origin.Kind == pkgmgr.UserContent && !exists && (!isInPackage || !hasManifest):
		return nil
	case origin.ManifestPath == "":
		return ErrEditedAgain
	case !c.hasSameVersion(origin.ManifestPath):
		return ErrVersionMismatch
	default:
		return nil
	}
}

// isEdit decides whether a difference within one version comes from the stored file, and not from the installed one.
func (c *treeComparison) isEdit(relativePath string, origin pkgmgr.Origin) bool {
	current, exists := c.findInstalledFile(relativePath)
	switch {
	case origin.IsModified:
		return true
	case origin.Kind == pkgmgr.UserContent:
		return !exists
	case c.hasNewLockfile && !origin.MayBeModified:
		return false
	}
	if exists && current.Mtime > c.installEndTime {
		return false
	}
	// A later install moves the install marker past an edit of the installed file, but not the package's manifest.
	manifest, _ := c.plan.Worktree.Tree.FileAtPath(path.Join(c.rootPath, origin.ManifestPath))
	return !exists || current.Mtime <= manifest.Mtime+extractionMargin
}

func (c *treeComparison) hasSameVersion(manifestPath string) bool {
	isSame, isCached := c.sameVersions[manifestPath]
	if isCached {
		return isSame
	}
	if entry := c.entries[manifestPath]; entry != nil {
		var manifest struct{ Version string }
		_ = json.Unmarshal(c.readStoredFile(manifestPath), &manifest) // An invalid manifest declares no version.
		installed, exists := c.plan.Worktree.Tree.FileAtPath(path.Join(c.rootPath, manifestPath))
		hasEqualVersion := exists && manifest.Version != "" && manifest.Version == pkgmgr.ReadVersion(installed.Path())
		isSame = hasEqualVersion || c.matchesInstalledFile(entry)
	}
	c.sameVersions[manifestPath] = isSame
	return isSame
}

func (c *treeComparison) matchesInstalledFile(entry *store.Entry) bool {
	relativePath := path.Join(c.rootPath, entry.Path)
	file, exists := c.plan.Worktree.Tree.FileAtPath(relativePath)
	switch {
	case !exists:
		return false
	case entry.Kind == store.Symlink:
		return file.IsSymlink() && file.Target() == entry.Target
	case !file.IsReadable() || file.Size != entry.Size:
		return false
	}
	if matched := c.matchedEntries[relativePath]; matched != nil && matched.HasSameBlobs(entry) {
		return true
	}
	if !hasEntryContent(file, entry) {
		return false
	}
	c.matchedEntries[relativePath] = entry
	return true
}

func hasEntryContent(file disk.File, entry *store.Entry) bool {
	handle, err := file.Open()
	if err != nil {
		return false
	}
	defer handle.Close()
	return entry.MatchesContent(handle)
}

// joinDamagedPaths returns the paths of a store.DamageError below prefix. A directory keeps its final slash.
func joinDamagedPaths(prefix string, damagedPaths []string) []string {
	joined := make([]string, len(damagedPaths))
	for index, damagedPath := range damagedPaths {
		joined[index] = path.Join(prefix, damagedPath)
		if strings.HasSuffix(damagedPath, "/") {
			joined[index] += "/"
		}
	}
	return joined
}
