package seed

import (
	"context"
	"path"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"
)

// SkipReason identifies why a path that .worktreeinclude matches is never copied.
type SkipReason uint8

const (
	// SkipArtifact means that the path is a dependency tree or build output.
	SkipArtifact SkipReason = iota
	// SkipSpecialFile means that the path is a socket, a FIFO or a device.
	SkipSpecialFile
	// SkipMissingParent means that the destination's branch or sparse cone lacks a tracked directory above the path.
	SkipMissingParent
)

// SkippedPath is a SkipReason and its path, which is relative to the worktree root.
type SkippedPath struct {
	Path   string
	Reason SkipReason
}

// listSkipped returns the artifacts and the ignored files of source that match
// rules and that copying the included files does not create.
func (p *planner) listSkipped(ctx context.Context, source *scan.WorktreeSnapshot, rules []byte, ignoredFiles []disk.File) ([]SkippedPath, error) {
	var candidates []SkippedPath
	var probePaths []string
	for _, tree := range source.Artifacts {
		candidates = append(candidates, SkippedPath{Path: tree.RelativePath, Reason: SkipArtifact})
		// A path inside the artifact matches both DIR/ and DIR/*, and no rule for particular files.
		probePaths = append(probePaths, path.Join(tree.RelativePath, "\x01"))
	}
	for _, file := range ignoredFiles {
		relativePath := file.Rel(source.Tree)
		switch {
		case !file.IsRegular() && !file.IsSymlink():
			candidates = append(candidates, SkippedPath{Path: relativePath, Reason: SkipSpecialFile})
		case !p.canCreate(relativePath, file.Dir) && p.index.FindPathWithin(relativePath) == "":
			candidates = append(candidates, SkippedPath{Path: relativePath, Reason: SkipMissingParent})
		default:
			continue
		}
		probePaths = append(probePaths, relativePath)
	}
	isMatch, err := git.MatchIgnoreRules(ctx, rules, probePaths)
	if err != nil {
		return nil, err
	}
	var skipped []SkippedPath
	for i, candidate := range candidates {
		if isMatch[i] {
			skipped = append(skipped, candidate)
		}
	}
	return skipped, nil
}
