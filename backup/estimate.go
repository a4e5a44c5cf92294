package backup

import (
	"context"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

const (
	blockBytes = 4 << 10
	// recordBytes covers a record's directory, its record.json and the last block of a pack file.
	recordBytes = 3 * blockBytes
	// maxEntryBytes is an upper bound on the stored metadata of one file, without its name.
	maxEntryBytes = 96
	// repeatedEntryBytes is the metadata of a file in a tree that the store already has.
	repeatedEntryBytes = 3
	// unsampledBytes is the raw size up to which a source is assumed not to shrink.
	unsampledBytes = 16 << 10
	// minRepeatedFileCount keeps small trees from counting as equal by coincidence.
	minRepeatedFileCount = 1000
)

// Estimate is the predicted growth of the store and the records for one plan.
type Estimate struct {
	// TotalBytes includes the other fields and the record's own files.
	TotalBytes int64
	// FileBytes is for the files outside artifacts.
	FileBytes int64
	// ArtifactBytes is parallel to Plan.Artifacts.
	ArtifactBytes []int64
}

// treeSignature identifies the trees that a quick estimate assumes to be equal.
type treeSignature struct {
	relativePath string
	fileCount    int
	rawBytes     int64
}

// storeSampler collects the sources of one repository.
type storeSampler struct {
	sources []store.Source
	// destinations is parallel to sources, and receives their estimates.
	destinations []*int64
	// signatures is nil unless the estimate is quick.
	signatures map[treeSignature]bool
	// pnpmSignatures covers only the files that are left to pnpm's store.
	pnpmSignatures map[treeSignature]bool
}

// EstimateStoredBytes predicts what each of plans adds to its repository, if they are
// applied in order. With store.Quick, large dependency trees with the same number of files
// and bytes count as equal, and are not compared file by file.
func EstimateStoredBytes(ctx context.Context, plans []*Plan, effort store.Effort) ([]Estimate, error) {
	estimates := make([]Estimate, len(plans))
	samplers := map[string]*storeSampler{}
	for i, plan := range plans {
		gitDir := plan.Worktree.Repo.Git.GitDir
		if samplers[gitDir] == nil {
			samplers[gitDir] = &storeSampler{pnpmSignatures: map[treeSignature]bool{}}
			if effort == store.Quick {
				samplers[gitDir].signatures = map[treeSignature]bool{}
			}
		}
		samplers[gitDir].addPlan(plan, &estimates[i])
	}
	for gitDir, sampler := range samplers {
		addedBytes, err := estimateAddedBytes(ctx, gitDir, sampler.sources, effort)
		if err != nil {
			return nil, err
		}
		for i, destination := range sampler.destinations {
			*destination += addedBytes[i]
		}
	}
	for i, plan := range plans {
		estimate := &estimates[i]
		estimate.TotalBytes = estimate.FileBytes
		for _, artifactBytes := range estimate.ArtifactBytes {
			estimate.TotalBytes += artifactBytes
		}
		if plan.isWholeWorktree || !plan.IsEmpty() {
			estimate.TotalBytes += recordBytes
		}
	}
	return estimates, nil
}

func estimateAddedBytes(ctx context.Context, gitDir string, sources []store.Source, effort store.Effort) ([]int64, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	blobs := record.OpenStore(gitDir)
	defer blobs.Close()
	return blobs.EstimateAddedBytes(ctx, sources, effort)
}

func (s *storeSampler) addPlan(plan *Plan, estimate *Estimate) {
	if maxBytes := getMaxStoredBytes(plan.Files); maxBytes <= unsampledBytes {
		estimate.FileBytes = maxBytes
	} else {
		s.addSource(newSelectionSource(plan.Worktree.Tree, newFileSet(plan.Files)), &estimate.FileBytes)
	}
	if modules := plan.Worktree.Admin.Child("modules"); modules != nil && plan.isWholeWorktree {
		// The submodules' git directories move into the store. That costs space only for
		// the files that stay on disk through another hard link.
		s.addSource(store.Source{Root: modules, IncludeFile: func(file disk.File) bool { return file.LinkCount > 1 }}, &estimate.FileBytes)
	}
	estimate.ArtifactBytes = make([]int64, len(plan.Artifacts))
	for i, artifact := range plan.Artifacts {
		s.addArtifact(artifact, &estimate.ArtifactBytes[i])
	}
}

func (s *storeSampler) addArtifact(artifact ArtifactPlan, destination *int64) {
	fileCount := int64(artifact.StoredFileCount + len(artifact.pnpmFiles))
	if maxBytes := artifact.StoredRawBytes + fileCount*maxEntryBytes; maxBytes <= unsampledBytes {
		*destination = maxBytes
		return
	}
	if s.signatures != nil && artifact.IsDependencyTree() && fileCount >= minRepeatedFileCount {
		signature := treeSignature{relativePath: artifact.RelativePath, fileCount: artifact.StoredFileCount, rawBytes: artifact.StoredRawBytes}
		if s.signatures[signature] {
			*destination = fileCount * repeatedEntryBytes
			return
		}
		s.signatures[signature] = true
	}
	source := artifact.newSource()
	if len(artifact.pnpmFiles) > 0 {
		source.IncludeFile = func(file disk.File) bool { return !artifact.pnpmFiles[file] }
		*destination = s.estimatePnpmEntryBytes(artifact)
	}
	s.addSource(source, destination)
}

// estimatePnpmEntryBytes returns the stored metadata of artifact.pnpmFiles. A large set with the
// same path, count and size as an earlier one counts as equal to it, and shares its manifests.
func (s *storeSampler) estimatePnpmEntryBytes(artifact ArtifactPlan) int64 {
	signature := treeSignature{relativePath: artifact.RelativePath, fileCount: len(artifact.pnpmFiles)}
	for file := range artifact.pnpmFiles {
		signature.rawBytes += file.Size
	}
	if s.pnpmSignatures[signature] && signature.fileCount >= minRepeatedFileCount {
		return int64(signature.fileCount) * repeatedEntryBytes
	}
	s.pnpmSignatures[signature] = true
	return int64(signature.fileCount) * maxEntryBytes
}

func (s *storeSampler) addSource(source store.Source, destination *int64) {
	s.sources = append(s.sources, source)
	s.destinations = append(s.destinations, destination)
}

// getMaxStoredBytes returns the cost of files if they neither deduplicate nor compress.
func getMaxStoredBytes(files []disk.File) int64 {
	var maxBytes int64
	for _, file := range files {
		maxBytes += file.Size + maxEntryBytes + int64(len(file.Name()))
	}
	return maxBytes
}

// Gain is the predicted change in free space.
type Gain struct {
	// WorktreeBytes is the change on the worktree's filesystem.
	WorktreeBytes int64
	// StoreBytes is the change on the store's filesystem if that is another one, and never positive.
	StoreBytes int64
}

// GetTotal returns the sum over both filesystems.
func (g Gain) GetTotal() int64 { return g.WorktreeBytes + g.StoreBytes }

// GetNetGain charges the estimate of plan to storeVolume, and credits freedBytes to the worktree's volume.
func (e Estimate) GetNetGain(plan *Plan, freedBytes int64, storeVolume *scan.Volume) Gain {
	if plan.Worktree.Rest.Volume.PoolID == storeVolume.PoolID {
		return Gain{WorktreeBytes: freedBytes - e.TotalBytes}
	}
	return Gain{WorktreeBytes: freedBytes, StoreBytes: -e.TotalBytes}
}
