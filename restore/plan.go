package restore

import (
	"cmp"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/pack"
	"wtjanitor/scan"
)

// Plan is the restoration of one removed worktree.
type Plan struct {
	Repo   *scan.Repository
	Record record.Record
	// Path is the absolute destination.
	Path string
	// Artifacts, Rebuilds and EditCount cover Record and the strips that preceded the removal.
	Artifacts []pack.Combination
	// Rebuilds omits the artifacts that are stored whole.
	Rebuilds  []record.Rebuild
	EditCount int
	// SkipArtifacts leaves Artifacts packed.
	SkipArtifacts bool
	// Recovered is the worktree at Path, if recovery has just finished creating it.
	Recovered *scan.Worktree

	// replacedInstalls are stored, but are not restored.
	replacedInstalls []pack.StoredTree
	// allRebuilds has an entry for every artifact that the worktree had.
	allRebuilds []record.Rebuild
}

// NewPlan selects the newest removal that request names. It fails with a
// *DestinationExistsError unless the destination is absent or an empty directory,
// and with an *InsufficientSpaceError if the stored files do not fit there.
func NewPlan(repo *scan.Repository, request Request) (*Plan, error) {
	selected, err := selectRecords(repo, request.Name)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(selected.matches, record.Record.HasWorktree)
	if index < 0 {
		newest := selected.matches[0]
		return nil, &EditsOnlyError{RecordID: newest.ID, WorktreePath: string(newest.Path), HasArtifacts: len(newest.Artifacts) > 0}
	}
	removed := selected.matches[index]
	plan := &Plan{
		Repo:          repo,
		Record:        removed,
		Path:          disk.ResolvePath(cmp.Or(request.Destination, string(removed.Path))),
		SkipArtifacts: request.SkipArtifacts,
	}
	plan.Recovered = findRecoveredWorktree(repo, request.Recoveries, plan.Path)
	if err := plan.verifyDestination(); err != nil {
		return nil, err
	}
	records := append([]record.Record{removed}, removed.ListPriorStrips(selected.all)...)
	for _, source := range records {
		plan.EditCount += source.EditCount
		for _, rebuild := range source.Rebuilds {
			if !slices.Contains(plan.allRebuilds, rebuild) {
				plan.allRebuilds = append(plan.allRebuilds, rebuild)
			}
		}
	}
	blobs := record.OpenStore(repo.Git.GitDir)
	defer blobs.Close()
	plan.Artifacts, plan.replacedInstalls, err = pack.CombineTrees(blobs, records)
	if err != nil {
		return nil, err
	}
	plan.Rebuilds = plan.listRebuilds(func(int) bool { return true })
	return plan, plan.verifyFreeSpace()
}

func findRecoveredWorktree(repo *scan.Repository, recoveries []Recovery, path string) *scan.Worktree {
	for _, recovery := range recoveries {
		if recovery.Err == nil && recovery.IsCreation && recovery.Committed && slices.Contains(recovery.Paths, path) {
			return repo.FindWorktreeContaining(path)
		}
	}
	return nil
}

func (p *Plan) verifyDestination() error {
	if p.Recovered == nil && !disk.IsAbsentOrEmpty(p.Path) {
		return &DestinationExistsError{Path: p.Path}
	}
	return nil
}

// verifyFreeSpace leaves out the tracked files, whose size depends on filters and sparse paths.
func (p *Plan) verifyFreeSpace() error {
	if p.Recovered != nil {
		return nil
	}
	var artifactBytes int64
	if !p.SkipArtifacts {
		for _, planned := range p.Artifacts {
			artifactBytes += planned.RequiredBytes
		}
	}
	blobs := record.OpenStore(p.Repo.Git.GitDir)
	defer blobs.Close()
	requiredBytes := artifactBytes
	if files, err := blobs.ReadTree(p.Record.FilesTree); err == nil { // Apply reports damage.
		requiredBytes += files.EstimateAllocatedBytes()
	}
	filesystem, err := disk.StatFilesystem(disk.FindExistingAncestor(p.Path))
	if err != nil || requiredBytes <= filesystem.FreeBytes {
		return err
	}
	return &InsufficientSpaceError{
		Path:          p.Path,
		RequiredBytes: requiredBytes,
		FreeBytes:     filesystem.FreeBytes,
		ArtifactBytes: artifactBytes,
	}
}

// listRebuilds returns the rebuilds that remain if the elements of Artifacts whose index isRestored accepts are in place.
func (p *Plan) listRebuilds(isRestored func(index int) bool) []record.Rebuild {
	isMoved := p.Path != string(p.Record.Path)
	isUsable := map[string]bool{}
	for index, planned := range p.Artifacts {
		isUsable[string(planned.Path)] = planned.IsWhole && isRestored(index) && (!isMoved || !planned.EmbedsOwnPath)
	}
	return slices.DeleteFunc(slices.Clone(p.allRebuilds), func(rebuild record.Rebuild) bool { return isUsable[rebuild.Artifact] })
}
