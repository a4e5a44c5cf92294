package scan

import (
	"context"
	"path/filepath"
	"slices"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// readOrphanState is readState for an orphan. Its artifacts are recognized by name and
// marker, except where an index that may describe the orphan lists a path in them.
func (b snapshotBuilder) readOrphanState(ctx context.Context) {
	b.recordError(b.Tree.FirstError())
	if b.Tree.Err != nil {
		return
	}
	indexes, err := readOrphanIndexes(ctx, b.Worktree)
	if err == nil {
		err = b.findArtifacts(artifact.NewTable(b.Repo.Settings.Artifacts), func(dir *disk.Dir) (bool, error) {
			return indexes.findPathWithin(dir.Rel(b.Tree)) == "", nil
		})
	}
	b.recordError(err)
	b.findNested(ctx)
	b.Artifacts = slices.DeleteFunc(b.Artifacts, func(a *Artifact) bool {
		_, containsNested := a.findNested()
		if containsNested {
			delete(b.Rest.subparts, a.Root)
		}
		return containsNested
	})
	b.findLastActivity()
	b.IsComplete = err == nil
}

// prefixedIndex is an index that lists a directory's paths below prefix.
type prefixedIndex struct {
	git.Index
	prefix string
}

type prefixedIndexes []prefixedIndex

// findPathWithin returns a path at or below relativePath that any index lists, or "".
func (p prefixedIndexes) findPathWithin(relativePath string) string {
	for _, index := range p {
		if path := index.FindPathWithin(filepath.Join(index.prefix, relativePath)); path != "" {
			return path
		}
	}
	return ""
}

// readOrphanIndexes returns the indexes that can show that a directory of orphan is
// source code: those of the primary checkout, of the checkout around the orphan, and of
// the admin directory that remains if the worktree was moved or lost its .git file.
func readOrphanIndexes(ctx context.Context, orphan *Worktree) (prefixedIndexes, error) {
	repo := orphan.Repo
	formerAdminDir, _ := git.ReadGitFile(filepath.Join(orphan.Path, ".git")) // an orphan need not have one
	primary := repo.GetPrimary()
	enclosing, relativePath := repo.FindEnclosingCheckout(orphan.Path)
	var indexes prefixedIndexes
	for _, w := range repo.Worktrees {
		var prefixes []string
		if w == primary || w.Path == orphan.Path || w.AdminDir == formerAdminDir {
			prefixes = append(prefixes, "")
		}
		if w == enclosing {
			prefixes = append(prefixes, relativePath)
		}
		if len(prefixes) == 0 {
			continue
		}
		client := git.Client{GitDir: w.AdminDir, WorkTree: orphan.Path}
		index, err := client.ReadIndex(ctx, repo.Config.GetObjectFormat())
		if err != nil {
			return nil, err
		}
		for _, prefix := range prefixes {
			indexes = append(indexes, prefixedIndex{Index: index.WithFolding(repo.Config.GetFolding()), prefix: prefix})
		}
	}
	return indexes, nil
}
