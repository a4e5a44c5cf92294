package report

import (
	"context"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep"
)

// Savings estimates what each command would free.
type Savings struct {
	// ReflinkBytes is the duplicate data that dedupe can share by reflink.
	ReflinkBytes int64
	// HardlinkBytes is what hard links would free in dependency trees on filesystems without reflinks.
	HardlinkBytes int64
	// Sweep is what a sweep without flags removes.
	Sweep sweep.Estimate
	// Recommended is the effect of sweep --recommended, whose deduplication adds RecommendedReflinkBytes.
	Recommended             sweep.Estimate
	RecommendedReflinkBytes int64
	// UsesPnpmStore means that deleting an artifact leaves its packages in pnpm's store.
	UsesPnpmStore bool
}

func estimateSavings(ctx context.Context, evaluations []*sweep.RepositoryEvaluation, measured *usage.Usage) Savings {
	savings := Savings{
		Sweep:       sweep.EstimateSweep(ctx, measured, evaluations, nil),
		Recommended: sweep.EstimateSweep(ctx, measured, evaluations, sweep.RecommendedFlags()),
	}
	isDeleted := map[*scan.Part]bool{}
	for _, part := range savings.Recommended.DeletedParts {
		isDeleted[part] = true
	}
	for _, evaluation := range evaluations {
		for _, part := range evaluation.Snapshot.ListParts() {
			isArtifact := part.Artifact != nil
			if isArtifact && part.Artifact.IsStub {
				continue
			}
			isPnpmTree := isArtifact && pkgmgr.IsPnpmTree(part.Root)
			if part.Volume.Sharing == disk.SharingDedupe || part.Volume.MayReflink() && isArtifact {
				savings.ReflinkBytes += measured.GetDuplicateBytes(part)
				if !isDeleted[part] {
					savings.RecommendedReflinkBytes += measured.GetDuplicateBytes(part)
				}
			}
			savings.UsesPnpmStore = savings.UsesPnpmStore || isPnpmTree
		}
	}
	return savings
}
