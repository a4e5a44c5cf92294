package backup

import (
	"context"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

// ListRebuilds returns how each of the artifacts is rebuilt.
func ListRebuilds(artifacts []*scan.Artifact) []record.Rebuild {
	rebuilds := make([]record.Rebuild, len(artifacts))
	for i, artifact := range artifacts {
		rebuild := artifact.Kind.FindRebuild(artifact.Root.Parent, artifact.Worktree.Tree)
		rebuilds[i] = record.Rebuild{Artifact: artifact.RelativePath, Command: rebuild.Command, Dir: rebuild.Dir}
	}
	return rebuilds
}

// NewRecordContents returns the part of a record that all operations have in common.
// It hashes every file that pnpm's store may have, so call it only to apply the plan.
func (p *Plan) NewRecordContents(ctx context.Context) (*record.Contents, error) {
	contents := &record.Contents{
		Path:      textfile.RawString(p.Worktree.Path),
		Branch:    textfile.RawString(p.Worktree.Branch),
		Manifests: map[string]record.Manifest{},
		Root:      p.Worktree.Tree,
		Files:     slices.Clone(p.Files),
	}
	var artifacts []*scan.Artifact
	for _, artifact := range p.Artifacts {
		artifacts = append(artifacts, artifact.Artifact)
		contents.Files = append(contents.Files, artifact.looseFiles...)
		contents.Files = append(contents.Files, artifact.stubFiles...)
		contents.Edits = append(contents.Edits, artifact.edits...)
		if err := artifact.addEditManifests(contents.Manifests); err != nil {
			return nil, err
		}
		if !artifact.hasTree {
			continue
		}
		source, err := artifact.newArtifactSource(ctx)
		if err != nil {
			return nil, err
		}
		contents.ArtifactSources = append(contents.ArtifactSources, source)
	}
	contents.Rebuilds = ListRebuilds(artifacts)
	if p.isWholeWorktree {
		contents.Dirs = p.listDirs(contents.Files)
	}
	return contents, ctx.Err()
}

// NewJob returns job with the record of the plan, unless the plan stores nothing.
func (p *Plan) NewJob(ctx context.Context, job removal.Job) (Job, error) {
	var err error
	if !p.IsEmpty() {
		job.Save, err = p.NewRecordContents(ctx)
	}
	return Job{Job: job, Plan: p}, err
}

func (a ArtifactPlan) newArtifactSource(ctx context.Context) (record.ArtifactSource, error) {
	source := a.newSource()
	source.ExternalPaths = a.findPnpmCopies(ctx)
	artifact := record.Artifact{
		Path:       textfile.RawString(a.RelativePath),
		Kind:       a.Kind.Name,
		IsComplete: a.selection == nil && len(source.ExternalPaths) == 0,
	}
	if lockfile, found := a.Kind.Ecosystem.FindLockfile(a.Root.Parent, a.Worktree.Tree); found && lockfile.File.IsReadable() {
		checksum, err := record.ComputeChecksum(lockfile.File.CopyTo)
		if err != nil {
			return record.ArtifactSource{}, err
		}
		artifact.LockfilePath = textfile.RawString(lockfile.File.Rel(a.Worktree.Tree))
		artifact.LockfileSHA256 = checksum
	}
	return record.ArtifactSource{Artifact: artifact, Source: source}, nil
}

// findPnpmCopies maps each file whose content pnpm's store has to its path there.
func (a ArtifactPlan) findPnpmCopies(ctx context.Context) map[disk.File]string {
	files := slices.Collect(maps.Keys(a.pnpmFiles))
	paths := iter.Map(files, func(file *disk.File) string {
		if ctx.Err() != nil {
			return ""
		}
		if path, found := a.Worktree.Repo.PnpmCopies.Find(a.pnpmStore, *file); found {
			return path
		}
		return ""
	})
	pathByFile := map[disk.File]string{}
	for i, path := range paths {
		if path != "" {
			pathByFile[files[i]] = path
		}
	}
	return pathByFile
}

// addEditManifests maps the relative path of each edited file to its package's manifest.
func (a ArtifactPlan) addEditManifests(manifestByPath map[string]record.Manifest) error {
	cache := map[disk.File]record.Manifest{}
	root := a.Worktree.Tree
	manifestFileByEdit := a.Kind.Ecosystem.FindManifests(a.Root, a.edits)
	for edit, manifestFile := range manifestFileByEdit {
		manifest, isCached := cache[manifestFile]
		if !isCached {
			checksum, err := record.ComputeChecksum(manifestFile.CopyTo)
			if err != nil {
				return err
			}
			manifest = record.Manifest{Path: manifestFile.Rel(root), SHA256: checksum}
			if _, isEdited := manifestFileByEdit[manifestFile]; isEdited {
				manifest.Version = pkgmgr.ReadVersion(manifestFile.Path())
			}
			cache[manifestFile] = manifest
		}
		manifestByPath[edit.Rel(root)] = manifest
	}
	return nil
}

// listDirs returns the ignored directories and the ancestors of files, parents
// first. A directory of secrets may have a private mode while its files do not.
func (p *Plan) listDirs(files []disk.File) []*disk.Dir {
	root := p.Worktree.Tree
	selected := map[*disk.Dir]bool{root: true}
	for dir := range p.Worktree.Rest.Dirs() {
		if !scan.IsTracked(&dir.Entry) {
			addWithAncestors(selected, dir)
		}
	}
	// Git does not recognize a repository that was cloned into a stub without its empty directories.
	for _, artifact := range p.Artifacts {
		if !artifact.IsStub {
			continue
		}
		for dir := range artifact.Root.AllDirs() {
			if isInRepository(dir, artifact.Root) {
				addWithAncestors(selected, dir)
			}
		}
	}
	for _, file := range files {
		addWithAncestors(selected, file.Dir)
	}
	var dirs []*disk.Dir
	root.Visit(func(dir *disk.Dir) bool {
		if selected[dir] && dir != root {
			dirs = append(dirs, dir)
		}
		return selected[dir]
	})
	return dirs
}
