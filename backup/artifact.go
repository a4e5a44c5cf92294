package backup

import (
	"cmp"
	"iter"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

// Disposition says how much of an artifact is stored.
type Disposition uint8

// The dispositions.
const (
	Stored Disposition = iota
	PartlyStored
	Deleted
)

// String returns the serialized name.
func (d Disposition) String() string { return [...]string{"stored", "partly_stored", "deleted"}[d] }

// ArtifactPlan describes what is stored of one artifact.
type ArtifactPlan struct {
	*scan.Artifact
	Disposition Disposition
	// StoredFileCount and StoredRawBytes assume that pnpm's store has every file that pnpm imported.
	StoredFileCount int
	StoredRawBytes  int64

	// selection is nil if the whole tree is stored.
	selection fileSet
	// hasTree is false if the selection is stored as looseFiles and edits, or is empty.
	hasTree bool
	// looseFiles are stored with the files outside artifacts.
	looseFiles []disk.File
	edits      []disk.File
	// stubFiles are the unmodified files of a stub, which are stored with looseFiles.
	stubFiles []disk.File
	// retainedFiles are not deleted.
	retainedFiles []disk.File
	// pnpmFiles are omitted if pnpmStore proves to have their content.
	pnpmFiles fileSet
	pnpmStore pkgmgr.PnpmStore
}

type fileSet map[disk.File]bool

func newFileSet(files []disk.File) fileSet {
	set := make(fileSet, len(files))
	for _, file := range files {
		set[file] = true
	}
	return set
}

func (p *Plan) planArtifact(artifact *scan.Artifact) ArtifactPlan {
	plan := ArtifactPlan{Artifact: artifact}
	secrets := artifact.ListSecrets()
	if !p.isWholeWorktree && p.Mode != StoreAll {
		plan.retainedFiles = secrets
		secrets = nil
	}
	switch {
	case artifact.IsStub:
		plan.selectAddedFiles()
	case p.Mode == StoreAll:
		plan.hasTree = true
	case p.Mode == StoreCaches:
		plan.selectCaches()
	case p.Mode == DiscardArtifacts || artifact.Kind.IsCustom:
		plan.looseFiles = secrets
		plan.edits = artifact.ListEdits()
		plan.selection = newFileSet(slices.Concat(plan.looseFiles, plan.edits))
	default:
		plan.selectUnknownFiles(secrets)
		plan.selectPnpmFiles()
	}
	plan.countStoredFiles()
	return plan
}

// countStoredFiles sets the totals and the disposition from the selection.
func (a *ArtifactPlan) countStoredFiles() {
	if a.selection == nil && len(a.pnpmFiles) == 0 {
		a.Disposition = Stored
		a.StoredFileCount, a.StoredRawBytes = a.Root.SumFileSizes()
		return
	}
	a.Disposition = Deleted
	for file := range a.selectStored(a.Root.AllFiles()) {
		a.Disposition = PartlyStored
		a.StoredFileCount++
		a.StoredRawBytes += file.Size
	}
}

// selectAddedFiles selects what a user or a tool has put into a stub. A tree at the
// stub's path would supersede the packed one, so they are loose files.
func (a *ArtifactPlan) selectAddedFiles() {
	a.looseFiles = slices.Collect(a.Root.AllFiles())
	if stub := pkgmgr.ReadStub(a.Root); stub != nil {
		a.looseFiles = stub.ListAddedFiles()
		// A restore tells an edited stub file or another package from the packed one only in a whole stub.
		if slices.ContainsFunc(a.looseFiles, stub.IsGeneratedPath) || len(stub.ListInstalledPackages()) > 0 {
			a.stubFiles = slices.DeleteFunc(slices.Collect(a.Root.AllFiles()), func(file disk.File) bool { return !stub.OwnsFile(file) })
		}
	}
	a.selection = newFileSet(slices.Concat(a.looseFiles, a.stubFiles))
}

func (a *ArtifactPlan) selectCaches() {
	var files []disk.File
	a.Root.Visit(func(dir *disk.Dir) bool {
		if pkgmgr.IsCache(dir) {
			files = slices.AppendSeq(files, dir.AllFiles())
		}
		return !pkgmgr.IsCache(dir)
	})
	a.selection = newFileSet(files)
	a.hasTree = len(files) > 0
}

// selectUnknownFiles selects secrets, and every file that the artifact's tool is not known to write.
func (a *ArtifactPlan) selectUnknownFiles(secrets []disk.File) {
	knownOutput := a.Kind.FindKnownOutput(a.Root)
	if len(knownOutput) == 0 {
		a.hasTree = true
		return
	}
	a.selection = newFileSet(secrets)
	retainedFiles := newFileSet(a.retainedFiles)
	for file := range a.Root.AllFiles() {
		if !knownOutput[file] && !retainedFiles[file] {
			a.selection[file] = true
		}
	}
	a.hasTree = len(a.selection) > 0
	// Without its markers, the restored directory might be neither ignored nor an artifact.
	for file := range a.Root.Files() {
		if a.hasTree && a.Kind.IsMetadata(file) {
			a.selection[file] = true
		}
	}
}

func (a *ArtifactPlan) selectPnpmFiles() {
	pnpmStore, found := pkgmgr.FindPnpmStore(a.Root)
	// A store inside a checkout is itself an artifact, which can be deleted or packed.
	if !found || a.Worktree.Repo.FindWorktreeContaining(disk.ResolvePath(string(pnpmStore))) != nil {
		return
	}
	a.pnpmStore = pnpmStore
	a.pnpmFiles = newFileSet(pkgmgr.ListPnpmPackageFiles(a.Root))
	// An install would not put other content at an edited path, even if the store has that content.
	for _, file := range a.ListEdits() {
		delete(a.pnpmFiles, file)
	}
}

func (a ArtifactPlan) isSelected(file disk.File) bool { return a.selection == nil || a.selection[file] }

// selectStored yields those of files whose content is expected to be stored.
func (a ArtifactPlan) selectStored(files iter.Seq[disk.File]) iter.Seq[disk.File] {
	return func(yield func(disk.File) bool) {
		for file := range files {
			if a.isSelected(file) && !a.pnpmFiles[file] && !yield(file) {
				return
			}
		}
	}
}

// newSource returns the selection, including the files that pnpm's store may have.
func (a ArtifactPlan) newSource() store.Source {
	if a.selection == nil {
		return store.Source{Root: a.Root}
	}
	source := newSelectionSource(a.Root, a.selection)
	// Git does not recognize a repository without its empty directories.
	isAncestor := source.IncludeDir
	source.IncludeDir = func(dir *disk.Dir) bool { return isAncestor(dir) || isInRepository(dir, a.Root) }
	return source
}

func isInRepository(dir, root *disk.Dir) bool {
	for ; dir != root; dir = dir.Parent {
		if dir.Contains("HEAD") && dir.Contains("objects") {
			return true
		}
	}
	return false
}

// newSelectionSource returns a source of files and their ancestors.
func newSelectionSource(root *disk.Dir, files fileSet) store.Source {
	dirs := map[*disk.Dir]bool{root: true}
	for file := range files {
		addWithAncestors(dirs, file.Dir)
	}
	return store.Source{
		Root:        root,
		IncludeDir:  func(dir *disk.Dir) bool { return dirs[dir] },
		IncludeFile: func(file disk.File) bool { return files[file] },
	}
}

// addWithAncestors requires that dirs contains an ancestor of dir.
func addWithAncestors(dirs map[*disk.Dir]bool, dir *disk.Dir) {
	for ; !dirs[dir]; dir = dir.Parent {
		dirs[dir] = true
	}
}

// FindBlocker returns the reason why the artifact cannot be stored as planned, or deleted.
func (a ArtifactPlan) FindBlocker() error {
	return cmp.Or(a.Artifact.FindBlocker(), findUnstorableFile(a.selectStored(a.Root.AllUnusualFiles())))
}

func findUnstorableFile(files iter.Seq[disk.File]) error {
	for file := range files {
		switch {
		case file.Has(disk.OtherOwner):
			return &scan.BlockerError{Kind: scan.BlockerOtherOwner, Path: file.Path()}
		case file.Has(disk.Dataless):
			return &scan.BlockerError{Kind: scan.BlockerCloudPlaceholder, Path: file.Path()}
		case file.IsRegular() && file.Perm()&0o400 == 0:
			return &UnreadableFileError{Path: file.Path()}
		}
	}
	return nil
}
