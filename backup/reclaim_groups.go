package backup

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/removal"
)

// reclaimGroup is files of one artifact that may be deleted, in order, before the record exists.
type reclaimGroup struct {
	artifact *ArtifactPlan
	files    []disk.File
	// substitutes maps each file that must be stored to an equal file in another checkout.
	substitutes map[disk.File]disk.File
}

// listReclaimGroups yields the reproducible files within items, least disruptive first.
// Files are compared with other checkouts only as far as the sequence is consumed.
func (p *Plan) listReclaimGroups(items []removal.Item) iter.Seq[reclaimGroup] {
	return func(yield func(reclaimGroup) bool) {
		for i := range p.Artifacts {
			artifact := &p.Artifacts[i]
			for _, file := range artifact.listUnstoredFiles(items) {
				if !yield(reclaimGroup{artifact: artifact, files: []disk.File{file}}) {
					return
				}
			}
		}
		var editedPackages []reclaimGroup
		for _, candidate := range p.listDuplicateCandidates(items) {
			group := p.findSubstitutes(candidate.artifact, candidate.files)
			switch {
			case len(group.files) == 0:
			case len(group.files) < len(candidate.files):
				editedPackages = append(editedPackages, group)
			case !yield(group):
				return
			}
		}
		// An edited package keeps its manifest, so that an install does not overwrite the
		// edit. Only a missing install marker then shows that the tree is partial.
		for _, group := range editedPackages {
			ecosystem := &group.artifact.Kind.Ecosystem
			group.files = slices.DeleteFunc(group.files, ecosystem.IsManifest)
			_, hasMarker := ecosystem.FindInstallMarker(group.artifact.Root)
			if hasMarker && len(group.files) > 0 && !yield(group) {
				return
			}
		}
	}
}

func (a *ArtifactPlan) isInstallMarker(file disk.File) bool {
	return file.IsReadable() && a.Kind.Ecosystem.IsInstallMarker(a.Root, file)
}

// listReclaimableFiles returns the regular files within items, except install markers. It also
// omits clones and retained files, which a later run needs to reach the same evaluation.
func (a *ArtifactPlan) listReclaimableFiles(items []removal.Item) []disk.File {
	if a.IsStub {
		return nil
	}
	var files []disk.File
	a.Root.Visit(func(dir *disk.Dir) bool {
		if dir.Contains(".git") || isInRepository(dir, a.Root) {
			return false
		}
		if !slices.ContainsFunc(items, func(item removal.Item) bool { return item.Dir != nil && dir.IsWithin(item.Dir) }) {
			return true
		}
		for file := range dir.Files() {
			if file.IsReadable() && !a.isInstallMarker(file) {
				files = append(files, file)
			}
		}
		return true
	})
	return files
}

// listUnstoredFiles returns the files that the plan deletes without storing, except
// those that are needed to recognize the artifact or to find the edits in it.
func (a *ArtifactPlan) listUnstoredFiles(items []removal.Item) []disk.File {
	if a.selection == nil || a.Kind.Ecosystem.NeedsMarkerToFindEdits(a.Root, a.edits) {
		return nil
	}
	return slices.DeleteFunc(a.listReclaimableFiles(items), func(file disk.File) bool {
		return a.selection[file] || a.Kind.IsMetadata(file)
	})
}

// listDuplicateCandidates returns the stored files of each package, its manifest first, and
// each other stored file alone. The largest come first, so that few files are touched.
func (p *Plan) listDuplicateCandidates(items []removal.Item) []reclaimGroup {
	var candidates []reclaimGroup
	for i := range p.Artifacts {
		artifact := &p.Artifacts[i]
		if !artifact.hasTree || artifact.Kind.IsOpaqueInstall {
			continue
		}
		files := artifact.listReclaimableFiles(items)
		manifests := artifact.Kind.Ecosystem.FindManifests(artifact.Root, files)
		filesByManifest := map[disk.File][]disk.File{}
		for _, file := range files {
			manifest := manifests[file]
			switch {
			case !artifact.isSelected(file), file.Name() == ".gitignore":
			case manifest == file && manifest.Dir != artifact.Root:
				filesByManifest[manifest] = slices.Insert(filesByManifest[manifest], 0, file)
			case manifest.Entry != nil && manifest.Dir != artifact.Root:
				filesByManifest[manifest] = append(filesByManifest[manifest], file)
			case !artifact.Kind.IsMetadata(file):
				candidates = append(candidates, reclaimGroup{artifact: artifact, files: []disk.File{file}})
			}
		}
		for _, packageFiles := range filesByManifest {
			candidates = append(candidates, reclaimGroup{artifact: artifact, files: packageFiles})
		}
	}
	sizeByFirstFile := map[disk.File]int64{}
	for _, candidate := range candidates {
		sizeByFirstFile[candidate.files[0]] = sumSizes(candidate.files)
	}
	slices.SortFunc(candidates, func(left, right reclaimGroup) int {
		return cmp.Compare(sizeByFirstFile[right.files[0]], sizeByFirstFile[left.files[0]])
	})
	return candidates
}

// findSubstitutes returns those of files that another checkout has at the same path. A
// hard-linked file is omitted: deleting it frees nothing, and a copy would not replace it.
func (p *Plan) findSubstitutes(artifact *ArtifactPlan, files []disk.File) reclaimGroup {
	group := reclaimGroup{artifact: artifact, substitutes: map[disk.File]disk.File{}}
	if p.snapshot == nil {
		return group
	}
	trees := p.snapshot.ListTrees()
	for _, file := range files {
		relativePath := file.Rel(p.Worktree.Tree)
		for _, tree := range trees {
			substitute, found := tree.FileAtPath(relativePath)
			if found && file.LinkCount == 1 && isEqualCopy(file, substitute) {
				group.files = append(group.files, file)
				group.substitutes[file] = substitute
				break
			}
		}
	}
	return group
}

// isEqualCopy reports whether other is another inode with the content and extended attributes of file.
func isEqualCopy(file, other disk.File) bool {
	if file.ID() == other.ID() || file.Size != other.Size || !other.IsReadable() {
		return false
	}
	handle, err := file.Open()
	if err != nil {
		return false
	}
	defer handle.Close()
	otherHandle, err := other.Open()
	if err != nil {
		return false
	}
	defer otherHandle.Close()
	attributes, err := handle.ReadAttributes()
	otherAttributes, otherErr := otherHandle.ReadAttributes()
	return err == nil && otherErr == nil && maps.Equal(attributes, otherAttributes) && disk.Compare(handle, otherHandle, file.Size) == nil
}
