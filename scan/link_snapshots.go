package scan

import (
	"maps"
	"path/filepath"
	"slices"
)

// LinkSnapshots returns copies of snapshots in which ListReferencesInto also reports the
// references from the other repositories. Extend keeps those references.
func LinkSnapshots(snapshots []*Snapshot) []*Snapshot {
	if len(snapshots) < 2 {
		return snapshots
	}
	worktreesByPath := map[string]*Worktree{}
	for _, snapshot := range snapshots {
		for _, orphan := range snapshot.Orphans {
			worktreesByPath[orphan.Path] = orphan.Worktree
		}
	}
	for _, snapshot := range snapshots {
		maps.Copy(worktreesByPath, snapshot.Repo.worktreesByPath)
		for _, w := range snapshot.Repo.Worktrees {
			if !w.IsMain {
				worktreesByPath[w.getModulesPath()] = w
			}
		}
	}
	incoming := map[*Worktree][]CrossReference{}
	for _, snapshot := range snapshots {
		for _, reference := range snapshot.listOutgoingReferences() {
			target := findInnermostWorktree(worktreesByPath, reference.TargetPath)
			// Configuration names another repository's main checkout as a remote, which needs no artifact.
			if target != nil && target.Repo != snapshot.Repo && (reference.Source != nil || !target.IsMain) {
				reference.Target = target
				incoming[target] = appendDistinctReference(incoming[target], reference)
			}
		}
	}
	linked := make([]*Snapshot, len(snapshots))
	for i, snapshot := range snapshots {
		linked[i] = new(*snapshot)
		linked[i].foreignReferences = incoming
	}
	return linked
}

// listOutgoingReferences returns the references that may end in another repository. They have no Target.
func (s *Snapshot) listOutgoingReferences() []CrossReference {
	references := slices.Clone(s.sharedReferences.outgoing)
	for _, w := range s.listReferenceSources() {
		references = append(references, w.references.outgoing...)
	}
	return references
}

func findInnermostWorktree(worktreesByPath map[string]*Worktree, path string) *Worktree {
	for ; len(path) > 1; path = filepath.Dir(path) {
		if w := worktreesByPath[path]; w != nil {
			return w
		}
	}
	return nil
}
