package seed

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

// StoredSource is an install in the store, from a worktree that was packed, stripped or removed.
type StoredSource struct {
	RecordID     string
	WorktreePath string
	// Artifacts are the trees that the lockfile governs. The one beside the lockfile is last.
	Artifacts []record.Artifact
}

// listStoredSources returns the newest stored installs whose lockfile and other inputs
// equal those of install. Their content is verified once Apply has extracted it.
func (p *planner) listStoredSources(ctx context.Context, install *Install) []StoredSource {
	// Only these managers' markers show, by content, which lockfile a tree came from.
	// An extracted pnpm tree would also lack its hard links to pnpm's store.
	isSupported := install.Lockfile.Manager == pkgmgr.Npm || install.Lockfile.Manager == pkgmgr.Yarn
	if !isSupported || install.project.Contains(install.Kind.Name) || install.checkCopyable() != nil {
		return nil
	}
	content, err := os.ReadFile(install.Lockfile.File.Path())
	if err != nil {
		return nil
	}
	checksum := sha256.Sum256(content)
	var sources []StoredSource
	attemptCount := 0
	for _, candidate := range p.listRecords() {
		artifacts := p.selectStoredArtifacts(install, candidate, hex.EncodeToString(checksum[:]))
		isRepeated := func(source StoredSource) bool { return slices.Equal(source.Artifacts, artifacts) }
		if artifacts == nil || slices.ContainsFunc(sources, isRepeated) {
			continue
		}
		if p.checkStoredInputs(ctx, install, candidate) == nil {
			sources = append(sources, StoredSource{RecordID: candidate.ID, WorktreePath: string(candidate.Path), Artifacts: artifacts})
		}
		attemptCount++
		if len(sources) == maxSourceAttempts || attemptCount == maxStoredCandidates {
			break
		}
	}
	return sources
}

// maxStoredCandidates bounds the git commands that planning runs, however many records there are.
const maxStoredCandidates = 20

// listRecords returns the active pack records, then the others. It reads them once.
func (p *planner) listRecords() []record.Record {
	if !p.hasReadRecords {
		// An unreadable record is no source. The restore command reports it.
		gitDir := p.destination.Repo.Git.GitDir
		packs, _ := record.ListPacks(gitDir)
		records, _ := record.List(gitDir)
		p.records = slices.Concat(packs.ListActive(), records)
		p.hasReadRecords = true
	}
	return p.records
}

// selectStoredArtifacts returns the trees of candidate that belong to install, or nil
// unless all are complete and the lockfile had the SHA-256 lockfileChecksum.
func (p *planner) selectStoredArtifacts(install *Install, candidate record.Record, lockfileChecksum string) []record.Artifact {
	rootIndex := slices.IndexFunc(candidate.Artifacts, func(artifact record.Artifact) bool {
		return string(artifact.Path) == install.getRootTreePath() && artifact.IsComplete && artifact.LockfileSHA256 == lockfileChecksum
	})
	if rootIndex < 0 {
		return nil
	}
	var artifacts []record.Artifact
	for index, artifact := range candidate.Artifacts {
		parentPath, name := path.Split(string(artifact.Path))
		if index == rootIndex || name != install.Kind.Name || !filepath.IsLocal(parentPath) {
			continue
		}
		parent, _ := p.destination.Tree.FindDeepestDir(path.Clean(parentPath))
		if install.Kind.Ecosystem.FindInstallDir(parent, p.destination.Tree) != install.project {
			continue
		}
		if !artifact.IsComplete {
			return nil
		}
		artifacts = append(artifacts, artifact)
	}
	return append(artifacts, candidate.Artifacts[rootIndex])
}

// checkStoredInputs compares the inputs of install with those of the worktree that candidate came from.
func (p *planner) checkStoredInputs(ctx context.Context, install *Install, candidate record.Record) error {
	repo := p.destination.Repo
	commit := candidate.Head
	var live *scan.Worktree
	if !candidate.HasWorktree() {
		live = repo.FindWorktreeContaining(string(candidate.Path))
		if live == nil || live.Path != string(candidate.Path) {
			return fs.ErrNotExist
		}
		commit = live.Head
	}
	configNames := install.Kind.Ecosystem.ConfigFiles
	paths := slices.Concat(configNames, install.listInputs())
	revisions := make([]string, len(paths))
	for i, relativePath := range paths {
		revisions[i] = commit + ":" + path.Join(install.Dir, relativePath)
	}
	blobs, err := repo.Git.ReadBlobs(ctx, revisions, textfile.MaxBytes)
	if err != nil {
		return err
	}
	contents := map[string][]byte{}
	for i, relativePath := range paths {
		contents[relativePath] = blobs[i]
	}
	trackedConfigs := slices.DeleteFunc(slices.Clone(configNames), func(name string) bool { return contents[name] == nil })
	if live != nil {
		return install.compareInputs(trackedConfigs, readFileIn(filepath.Join(live.Path, install.Dir)))
	}
	// A worktree is removed only without changes, so its commit has the files that it had.
	return install.compareInputs(trackedConfigs, func(relativePath string) ([]byte, error) {
		if contents[relativePath] == nil {
			return nil, fs.ErrNotExist
		}
		return contents[relativePath], nil
	})
}
