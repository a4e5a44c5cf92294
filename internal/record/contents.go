package record

import (
	"context"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
)

// Contents is the input of a new record.
type Contents struct {
	// Record supplies Path, Branch, Head, Pin, Rebuilds, Manifests, Checkout and
	// Submodules, and Operation if it is Pack. The other fields are computed.
	Record
	// Root is the walked worktree, or nil if its directory no longer exists.
	Root *disk.Dir
	// Dirs and Files are restored with the worktree, as are their ancestors below Root.
	Dirs  []*disk.Dir
	Files []disk.File
	// Edits are edited files of dependency trees that are not stored. They are restored after an install.
	Edits           []disk.File
	ArtifactSources []ArtifactSource
	// Commits are saved in a pack. Under a ref, git push --mirror would publish them.
	Commits []string
	// LFSObjectPaths lists the Git LFS objects that Head points to.
	LFSObjectPaths []string
}

// ArtifactSource is an artifact to store.
type ArtifactSource struct {
	// Artifact supplies Path, Kind, IsComplete and the lockfile. The other fields are computed.
	Artifact
	Source store.Source
}

// selectEntries returns the source of dirs, files and their ancestors below root, or nil if there are none.
func selectEntries(root *disk.Dir, dirs []*disk.Dir, files []disk.File) *store.Source {
	if len(dirs)+len(files) == 0 {
		return nil
	}
	selectedDirs := map[*disk.Dir]bool{}
	selectWithAncestors := func(dir *disk.Dir) {
		for ; dir != nil && !selectedDirs[dir]; dir = dir.Parent {
			selectedDirs[dir] = true
		}
	}
	for _, dir := range dirs {
		selectWithAncestors(dir)
	}
	selectedFiles := make(map[disk.File]bool, len(files))
	for _, file := range files {
		selectedFiles[file] = true
		selectWithAncestors(file.Dir)
	}
	return &store.Source{
		Root:        root,
		IncludeDir:  func(dir *disk.Dir) bool { return selectedDirs[dir] },
		IncludeFile: func(file disk.File) bool { return selectedFiles[file] },
	}
}

func (c *Contents) getFileSource() *store.Source {
	return selectEntries(c.Root, c.Dirs, c.Files)
}

func (c *Contents) getEditSource() *store.Source { return selectEntries(c.Root, nil, c.Edits) }

// ListSources returns the sources of everything that is stored from the worktree.
func (c *Contents) ListSources() []*store.Source {
	sources := []*store.Source{c.getFileSource(), c.getEditSource()}
	for index := range c.ArtifactSources {
		sources = append(sources, &c.ArtifactSources[index].Source)
	}
	return slices.DeleteFunc(sources, func(source *store.Source) bool { return source == nil })
}

// getAdminSource omits the indexes of the worktree and its submodules, which a restore
// rebuilds from Head and Checkout, and whose stat data would be unique in every record.
func getAdminSource(admin *disk.Dir) *store.Source {
	if admin == nil {
		return nil
	}
	return &store.Source{Root: admin, IncludeFile: func(file disk.File) bool {
		name := file.Name()
		isOmittedName := name == "index" || name == TokenFile || disk.IsSharedIndex(name)
		return !isOmittedName || !IsGitDir(file.Dir, admin)
	}}
}

// IsGitDir reports whether dir, which is admin or below it or in a later walk of it, is the
// admin directory itself or the git directory of a submodule.
func IsGitDir(dir, admin *disk.Dir) bool {
	if dir == admin || dir.Parent == nil {
		return true
	}
	if !dir.Contains("HEAD") || dir.Child("objects") == nil {
		return false
	}
	// A directory of refs can have the same entries, but is not below modules/.
	for !IsGitDir(dir.Parent, admin) {
		dir = dir.Parent
	}
	return dir.Name == "modules"
}

// WriteTrees stores the contents from where they were walked, and returns the record
// that names them, which may be written once writer has committed. admin is the
// worktree's walked admin directory, or nil if the worktree stays. The record of a
// removal also takes over the worktree's artifacts in packs.
func (c *Contents) WriteTrees(
	ctx context.Context, writer *store.Writer, admin *disk.Dir, packs *Packs, reporter progress.Reporter,
) (Record, error) {
	var err error
	writeTree := func(source *store.Source, reporter progress.Reporter) (summary store.Summary) {
		if source != nil && err == nil {
			summary, err = writer.WriteTree(ctx, *source, reporter)
		}
		return summary
	}
	record := c.Record
	files := writeTree(c.getFileSource(), reporter)
	record.FilesTree = files.ID
	record.FileCount = files.FileCount
	record.FileBytes = files.SizeBytes
	record.EditsTree = writeTree(c.getEditSource(), reporter).ID
	record.EditCount = len(c.Edits)
	record.AdminTree = writeTree(getAdminSource(admin), progress.Discard).ID
	record.Artifacts = nil
	for _, source := range c.ArtifactSources {
		summary := writeTree(&source.Source, reporter)
		source.Tree = summary.ID
		source.FileCount = summary.FileCount
		source.SizeBytes = summary.SizeBytes
		source.AllocatedBytes = source.Source.Root.SumAllocatedBytes()
		record.Artifacts = append(record.Artifacts, source.Artifact)
	}
	if c.Root != nil {
		record.Mode = c.Root.Perm()
	}
	// Draft.Write assigns the Owner of a strip or a pack again, since it may have to create a token.
	record.Owner, _ = readOwner(packs.gitDir, string(record.Path))
	if admin != nil {
		record.Owner.Token = readToken(filepath.Join(admin.Path(), TokenFile)) // The worktree's directory may be gone.
	}
	record.addPriorPacks(packs, admin)
	return record, err
}

func (r *Record) addPriorPacks(packs *Packs, admin *disk.Dir) {
	for _, pack := range packs.findByOwner(r.Owner, string(r.Path)) {
		r.PriorPackIDs = append(r.PriorPackIDs, pack.ID)
		for _, artifact := range pack.Artifacts {
			if admin != nil && r.findArtifact(artifact.Path) < 0 {
				artifact.WasPacked = true
				r.Artifacts = append(r.Artifacts, artifact)
			}
		}
	}
}
