package scan

import (
	"slices"
	"sync"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
)

// Artifact is a directory that git ignores and a tool can rebuild.
type Artifact struct {
	Part
	Kind *artifact.Kind
	// RelativePath is the path from the worktree root.
	RelativePath string
	// Submodule is the innermost submodule that contains the artifact, or nil.
	Submodule *Submodule
	// IsStub is true for the node_modules that stands in for a packed tree.
	IsStub bool

	cloneIgnoredFiles []disk.File // ignored files of the clones inside the artifact
	// Edits are computed on first use, since that reads files and few commands need it.
	editsOnce sync.Once
	edits     []disk.File
}

// ListArtifactParts returns the part of each of artifacts.
func ListArtifactParts(artifacts []*Artifact) Parts {
	parts := make(Parts, len(artifacts))
	for i, a := range artifacts {
		parts[i] = &a.Part
	}
	return parts
}

// ListEdits returns the files that appear to have been edited after installation.
func (a *Artifact) ListEdits() []disk.File {
	a.editsOnce.Do(func() { a.edits = a.Kind.Ecosystem.ListEdits(a.Root, pkgmgr.SinglyLinked) })
	return slices.Clone(a.edits)
}

// ListSecrets returns the files that no rebuild recreates, and the .gitignore files
// above them in the artifact, without which git add -A could commit a secret.
func (a *Artifact) ListSecrets() []disk.File {
	secrets := slices.Concat(a.Kind.ListSecrets(a.Root), a.cloneIgnoredFiles)
	visited := map[*disk.Dir]bool{a.Root.Parent: true}
	for _, secret := range secrets {
		for dir := secret.Dir; !visited[dir]; dir = dir.Parent {
			visited[dir] = true
			if ignoreFile, found := dir.File(".gitignore"); found && !slices.Contains(secrets, ignoreFile) {
				secrets = append(secrets, ignoreFile)
			}
		}
	}
	return secrets
}

// findArtifacts sets Artifacts to the untracked directories that match table and isIgnored.
func (b snapshotBuilder) findArtifacts(table artifact.Table, isIgnored func(*disk.Dir) (bool, error)) error {
	// In a submodule, custom patterns are still relative to the outermost worktree.
	root := b.Tree
	for root.Parent != nil {
		root = root.Parent
	}
	var err error
	b.Tree.Visit(func(dir *disk.Dir) bool {
		if dir == b.Tree || err != nil {
			return err == nil
		}
		var kind *artifact.Kind
		// Another user's empty directory frees nothing, and cannot be renamed into quarantine.
		isMountPoint := dir.Has(disk.OtherOwner) && dir.Err == nil && isEmptyDir(dir)
		if !IsTracked(&dir.Entry) && dir.WasEntered() && !isMountPoint {
			kind = table.FindKind(root, dir.Parent, dir.Name)
		}
		isArtifact := false
		if kind != nil {
			isArtifact, err = isIgnored(dir)
		}
		if isArtifact {
			b.addArtifact(dir, kind)
			return false
		}
		// A nested repository can track what this one ignores.
		return !dir.Contains(".git") && dir.Name != ".git"
	})
	return err
}

func (b snapshotBuilder) addArtifact(root *disk.Dir, kind *artifact.Kind) {
	a := &Artifact{Kind: kind, RelativePath: root.Rel(b.Tree), IsStub: pkgmgr.IsStub(root)}
	a.Part = Part{Root: root, Volume: b.Rest.Volume, Worktree: b.WorktreeSnapshot, Artifact: a}
	b.Artifacts = append(b.Artifacts, a)
	b.Rest.subparts[root] = &a.Part
}
