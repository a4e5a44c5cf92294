package pack

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
)

// StoredTree is an artifact and the record that names it.
type StoredTree struct {
	record.Artifact
	Record record.Record
}

// Combination is what several records of one worktree hold of one artifact directory.
type Combination struct {
	// StoredTree is the tree that the directory is extracted from.
	StoredTree
	// Additions are the directory's trees in other records, newest first, such as the
	// user's files in build output that an earlier strip stored. They supply only absent files.
	Additions []StoredTree
	// IsWhole means that nothing has to be rebuilt, provided that pnpm's store has the files that the tree omits.
	IsWhole bool
	// EmbedsOwnPath means that the tree works only at its original path.
	EmbedsOwnPath bool
	RequiredBytes int64

	isInstall bool
}

// CombineTrees groups the active artifacts of records, which are newest first, by their paths.
// Two installs are never mixed: replaced lists those that a later install made obsolete.
func CombineTrees(blobs *store.Store, records []record.Record) (combinations []Combination, replaced []StoredTree, err error) {
	indexByPath := map[textfile.RawString]int{}
	hasNewerInstall := map[textfile.RawString]bool{}
	for _, source := range records {
		for _, stored := range source.ListActiveArtifacts() {
			current, err := inspectTree(blobs, StoredTree{Artifact: stored, Record: source})
			if err != nil {
				return nil, nil, err
			}
			index, hasNewer := indexByPath[stored.Path]
			switch {
			case current.isInstall && hasNewerInstall[stored.Path]:
				replaced = append(replaced, current.StoredTree)
			case hasNewer:
				combinations[index] = combinations[index].addOlder(current)
			default:
				indexByPath[stored.Path] = len(combinations)
				combinations = append(combinations, current)
			}
			hasNewerInstall[stored.Path] = hasNewerInstall[stored.Path] || current.isInstall
		}
		// Under --discard-artifacts a record holds the edits of an install that replaced any older one.
		for editedPath := range source.Manifests {
			for dir := path.Dir(editedPath); dir != "." && dir != "/"; dir = path.Dir(dir) {
				hasNewerInstall[textfile.RawString(dir)] = true
			}
		}
	}
	return combinations, replaced, nil
}

// addOlder returns c combined with the single tree of older. At most one of them is an install.
func (c Combination) addOlder(older Combination) Combination {
	if older.isInstall {
		older.Additions = append([]StoredTree{c.StoredTree}, c.Additions...)
		older.RequiredBytes += c.RequiredBytes
		return older
	}
	c.Additions = append(c.Additions, older.StoredTree)
	c.RequiredBytes += older.RequiredBytes
	c.IsWhole = c.isInstall || c.IsWhole && older.IsWhole
	return c
}

func inspectTree(blobs *store.Store, stored StoredTree) (Combination, error) {
	kind := artifact.FindDependencyKind(stored.Kind)
	single := Combination{StoredTree: stored, IsWhole: stored.IsComplete, isInstall: stored.IsComplete && kind != nil}
	tree, err := blobs.ReadTree(stored.Tree)
	if errors.Is(err, store.ErrDamaged) {
		return single, nil // The extraction reports it.
	}
	if err != nil {
		return single, err
	}
	single.RequiredBytes = tree.EstimateAllocatedBytes()
	if kind == nil {
		return single, nil
	}
	usesPnpmStore := slices.ContainsFunc(tree.Entries, func(entry store.Entry) bool { return entry.Kind == store.External })
	hasInstall := slices.ContainsFunc(tree.Entries, func(entry store.Entry) bool {
		return entry.Kind != store.Directory && kind.Ecosystem.IsInstallEvidence(entry.Path, entry.Kind == store.Symlink)
	})
	single.isInstall = usesPnpmStore || stored.IsComplete && hasInstall
	single.IsWhole = single.isInstall
	single.EmbedsOwnPath = kind.Class == artifact.PathBound
	return single, nil
}

// ExtractAbsentFiles writes the entries of the tree that the worktree at root lacks.
// The paths of a *store.DamageError are relative to root.
func (s StoredTree) ExtractAbsentFiles(ctx context.Context, blobs *store.Store, root string) error {
	destination := filepath.Join(root, string(s.Path))
	tree, err := blobs.ReadTree(s.Tree)
	// A checked-out symlink among the parents could lead outside the worktree.
	if err == nil && disk.ResolvePath(destination) == destination {
		absent := tree.Filter(func(entry *store.Entry) bool {
			info, err := disk.Lstat(filepath.Join(destination, entry.Path))
			return err != nil || entry.Kind == store.Directory && info.IsDir() && info.Perm()&0o200 != 0
		})
		err = blobs.Extract(ctx, absent, destination, store.ExtractOptions{KeepRootMetadata: disk.Exists(destination)}, progress.Discard)
	}
	return record.PrefixDamagedPaths(err, string(s.Path))
}

// ListOmittedPaths returns the stored files that the worktree at root lacks, or has with
// other content, relative to root. A tree that cannot be read completely is omitted as a whole.
func (s StoredTree) ListOmittedPaths(blobs *store.Store, root string) []string {
	tree, err := blobs.ReadTree(s.Tree)
	if err != nil || len(tree.LostDirectories) > 0 {
		return []string{string(s.Path)}
	}
	var omittedPaths []string
	for _, entry := range tree.Entries {
		relativePath := path.Join(string(s.Path), entry.Path)
		if !matchesEntry(filepath.Join(root, relativePath), &entry) {
			omittedPaths = append(omittedPaths, relativePath)
		}
	}
	return omittedPaths
}

// matchesEntry accepts any entry whose content is not in the store.
func matchesEntry(filePath string, entry *store.Entry) bool {
	switch entry.Kind {
	case store.Symlink:
		target, err := os.Readlink(filePath)
		return err == nil && target == entry.Target
	case store.RegularFile:
		if info, err := disk.Lstat(filePath); err != nil || !info.IsReadable() || info.Size != entry.Size {
			return false
		}
		handle, err := disk.Open(filePath)
		if err != nil {
			return false
		}
		defer handle.Close()
		return entry.MatchesContent(handle)
	default:
		return true
	}
}
