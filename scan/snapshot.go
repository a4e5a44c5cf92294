package scan

import "slices"

// Snapshot is the state of a repository's files at the time of Inspect. It is
// immutable. With only Repo set, it is a valid empty snapshot for Extend.
type Snapshot struct {
	Repo *Repository
	// Worktrees lists the worktrees that were walked, in the order of Repo.Worktrees.
	Worktrees []*WorktreeSnapshot
	// Orphans lists the orphans that were walked. No part of a worktree includes their bytes.
	Orphans []*WorktreeSnapshot
	// GitPart is the common git directory.
	GitPart *Part
	// Errors lists the failures that belong to no single worktree.
	Errors []error

	byWorktree         map[*Worktree]*WorktreeSnapshot
	histories          map[*Worktree]History
	historyErr         error
	sharedReferences   referenceSet
	siblings           siblingSet
	foreignReferences  map[*Worktree][]CrossReference // from other repositories, by target
	referencesByTarget map[*Worktree][]CrossReference
}

// Get returns the snapshot of w, or nil if w is missing or was not walked.
func (s *Snapshot) Get(w *Worktree) *WorktreeSnapshot { return s.byWorktree[w] }

// GetHistory returns the history of w, even if w is missing or was not walked.
// It returns the zero value if history was skipped or could not be read.
func (s *Snapshot) GetHistory(w *Worktree) History { return s.histories[w] }

// ListReferencesInto returns the cross-references whose Target is w. It omits
// those from worktrees that Scope.Only excluded, and from repositories that were not linked
// by InspectAll or LinkSnapshots.
func (s *Snapshot) ListReferencesInto(w *Worktree) []CrossReference {
	return slices.Concat(s.referencesByTarget[w], s.foreignReferences[w])
}

// ListReferencesFrom returns the cross-references whose Source is w.
func (s *Snapshot) ListReferencesFrom(w *Worktree) []CrossReference {
	if source := s.Get(w); source != nil {
		return slices.Clone(source.references.resolved)
	}
	return nil
}

// ListParts returns the parts of every walked worktree, then the git directory. It omits Orphans.
func (s *Snapshot) ListParts() Parts {
	var parts Parts
	for _, w := range s.Worktrees {
		parts = append(parts, w.ListParts()...)
	}
	if s.GitPart != nil {
		parts = append(parts, s.GitPart)
	}
	return parts
}

// ListErrors returns the errors of the repository, then those of each worktree.
func (s *Snapshot) ListErrors() []error {
	errs := slices.Clone(s.Errors)
	for _, w := range s.Worktrees {
		errs = append(errs, w.Errors...)
	}
	return errs
}

// ListAllParts returns the parts of all snapshots.
func ListAllParts(snapshots []*Snapshot) Parts {
	var parts Parts
	for _, snapshot := range snapshots {
		parts = append(parts, snapshot.ListParts()...)
	}
	return parts
}

// ListPartsToMeasure returns the parts of ListAllParts, with a partial part in the place of each
// worktree that Scope.Targets left unwalked, and then the parts of the orphans.
func ListPartsToMeasure(snapshots []*Snapshot) Parts {
	var parts, orphanParts Parts
	for _, snapshot := range snapshots {
		for _, w := range snapshot.Repo.Worktrees {
			if walked := snapshot.Get(w); walked != nil {
				parts = append(parts, walked.ListParts()...)
			} else if partial := snapshot.siblings.parts[w]; partial != nil {
				parts = append(parts, partial)
			}
		}
		if snapshot.GitPart != nil {
			parts = append(parts, snapshot.GitPart)
		}
		for _, orphan := range snapshot.Orphans {
			orphanParts = append(orphanParts, orphan.ListParts()...)
		}
	}
	return append(parts, orphanParts...)
}
