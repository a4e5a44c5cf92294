package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
	"wtjanitor/pack"
)

// extractArtifacts writes Artifacts below root, which has its saved and tracked files.
// The extractions are parallel to Artifacts.
func (p *Plan) extractArtifacts(
	ctx context.Context, lock *repolock.Lock, root string, reporter progress.Reporter,
) (extractions []pack.Extraction, err error) {
	if p.SkipArtifacts || len(p.Artifacts) == 0 {
		return nil, nil
	}
	staging, err := lock.NewStagingDir(ctx, disk.FindExistingAncestor(p.Path))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, staging.Close(ctx)) }()
	blobs := record.OpenStore(p.Repo.Git.GitDir)
	defer blobs.Close()
	extractor := pack.Extractor{Store: blobs, Root: root, Staging: staging, StoredAt: time.Now()}
	for index, planned := range p.Artifacts {
		// The ignore rules can have changed between an earlier pack or strip and the removal.
		isFromEarlierRecord := planned.WasPacked || planned.Record.ID != p.Record.ID
		extractor.ChecksDestination = isFromEarlierRecord && !p.isInSubmodule(string(planned.Path))
		extractions = append(extractions, extractor.Extract(ctx, []record.Artifact{planned.Artifact}, reporter)...)
		extraction := &extractions[index]
		if pack.IsDestinationError(extraction.Err) {
			*extraction = pack.Extraction{Artifact: planned.Artifact, Status: pack.Superseded} // listOmissions names its files.
			continue
		}
		if damage, isDamaged := errors.AsType[*store.DamageError](extraction.Err); isDamaged {
			extraction.DamagedPaths = damage.Paths // The whole tree is lost if its status is Failed.
		} else if extraction.Status == pack.Failed {
			return nil, fmt.Errorf("%s: %w", planned.Path, extraction.Err)
		}
		for _, addition := range planned.Additions {
			err := addition.ExtractAbsentFiles(ctx, blobs, root)
			if damage, isDamaged := errors.AsType[*store.DamageError](err); isDamaged {
				extraction.DamagedPaths = append(extraction.DamagedPaths, damage.Paths...)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return extractions, nil
}

// isInSubmodule reports a path that git cannot be asked about yet: a submodule's .git file
// names its git directory relative to the worktree's final path.
func (p *Plan) isInSubmodule(relativePath string) bool {
	return slices.ContainsFunc(p.Record.Submodules, func(submodule record.Submodule) bool {
		return strings.HasPrefix(relativePath, string(submodule.Path)+"/")
	})
}

// Omission lists the files of one stored tree that the restored worktree lacks, or has
// with other content. They stay in the record.
type Omission struct {
	RecordID string
	// RelativePaths are relative to the worktree's root.
	RelativePaths []string
}

// listOmissions compares the restored worktree with the trees that were not extracted whole.
func (p *Plan) listOmissions(extractions []pack.Extraction) []Omission {
	blobs := record.OpenStore(p.Repo.Git.GitDir)
	defer blobs.Close()
	var trees []pack.StoredTree
	for index, extraction := range extractions {
		if extraction.Status == pack.Superseded || len(extraction.OverriddenPaths) > 0 {
			trees = append(trees, p.Artifacts[index].StoredTree)
		}
		trees = append(trees, p.Artifacts[index].Additions...)
	}
	var omissions []Omission
	for _, stored := range append(trees, p.replacedInstalls...) {
		if paths := stored.ListOmittedPaths(blobs, p.Path); len(paths) > 0 {
			omissions = append(omissions, Omission{RecordID: stored.Record.ID, RelativePaths: paths})
		}
	}
	return omissions
}

// packArtifacts makes Artifacts the pack of the restored worktree, and their additions
// its strips, so that an unpack finds them.
func (p *Plan) packArtifacts() error {
	if !p.SkipArtifacts || len(p.Artifacts) == 0 {
		return nil
	}
	packed := record.Record{Operation: record.Pack, Path: textfile.RawString(p.Path), Branch: p.Record.Branch, Rebuilds: p.allRebuilds}
	for _, planned := range p.Artifacts {
		packed.Artifacts = append(packed.Artifacts, planned.Artifact)
		for _, addition := range slices.Backward(planned.Additions) {
			strip := record.Record{Operation: record.Strip, Path: packed.Path, Branch: packed.Branch}
			strip.Artifacts = []record.Artifact{addition.Artifact}
			if err := record.WriteUnextracted(p.Repo.Git, strip); err != nil {
				return err
			}
		}
	}
	return record.WriteUnextracted(p.Repo.Git, packed)
}
