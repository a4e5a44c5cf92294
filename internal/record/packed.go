package record

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// Packs is a listing of a repository's pack records.
type Packs struct {
	gitDir string
	all    []Record
	// active omits the released artifacts, and the records that have no other.
	active []Record
}

// ListPacks reads the pack records of the repository at gitDir, and returns a
// *ReadError for each that cannot be read.
func ListPacks(gitDir string) (*Packs, []error) {
	records, errs := listDir(gitDir, filepath.Join(GetStateDir(gitDir), packedDir))
	packs := &Packs{gitDir: gitDir, all: records}
	for _, pack := range records {
		pack.Artifacts = pack.ListActiveArtifacts()
		if len(pack.Artifacts) > 0 {
			packs.active = append(packs.active, pack)
		}
	}
	return packs, errs
}

// ListAll returns every pack record with all of its artifacts, newest first.
func (p *Packs) ListAll() []Record { return p.all }

// ListActive returns the records with artifacts that are still packed, newest first.
// Record.Artifacts holds only those.
func (p *Packs) ListActive() []Record { return p.active }

// Find returns the part of ListActive that belongs to the directory at worktreePath.
func (p *Packs) Find(worktreePath string) []Record {
	if len(p.active) == 0 {
		return nil
	}
	current, _ := readOwner(p.gitDir, worktreePath)
	return p.findByOwner(current, worktreePath)
}

func (p *Packs) findByOwner(current Owner, worktreePath string) []Record {
	var found []Record
	for _, pack := range p.active {
		if pack.Owner.matches(current) {
			pack.Path = textfile.RawString(worktreePath)
			found = append(found, pack)
		}
	}
	return found
}

// listAbandoned returns the active records whose worktree no longer exists.
func (p *Packs) listAbandoned() []Record {
	if len(p.active) == 0 {
		return nil
	}
	registeredTokens := ReadRegisteredTokens(p.gitDir)
	return slices.DeleteFunc(slices.Clone(p.active), func(pack Record) bool {
		isRegistered := pack.Owner.Token != "" && registeredTokens[pack.Owner.Token]
		return pack.Owner.IsMain || isRegistered || pack.BelongsTo(string(pack.Path))
	})
}

// listFinished returns the records that have no active artifact.
func (p *Packs) listFinished() []Record {
	return slices.DeleteFunc(slices.Clone(p.all), func(pack Record) bool { return len(pack.ListActiveArtifacts()) > 0 })
}

// getKey returns a file name that distinguishes the artifact from the others of its record.
func (a Artifact) getKey() string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(a.Path))) }

// getMarkerPath returns the empty file whose existence means that the artifact is
// released: it was unpacked, or another record has taken it over.
func (r Record) getMarkerPath(artifact Artifact) string {
	return filepath.Join(r.Dir, "released-"+artifact.getKey())
}

// ListActiveArtifacts returns the artifacts of a strip or pack record that have been
// neither unpacked nor superseded.
func (r Record) ListActiveArtifacts() []Artifact {
	return slices.DeleteFunc(slices.Clone(r.Artifacts), func(artifact Artifact) bool {
		return disk.Exists(r.getMarkerPath(artifact))
	})
}

// MarkUnpacked records that artifact is back in its worktree. It syncs nothing: the
// tree stays in the store until CleanUpPacks has synced the extracted files. The
// caller holds the lock of the repository or of the worktree.
func (r Record) MarkUnpacked(artifact Artifact) error { return r.releaseArtifact(artifact) }

func (r Record) releaseArtifact(artifact Artifact) error {
	return os.WriteFile(r.getMarkerPath(artifact), nil, 0o600)
}

// IsPacked distinguishes a pack record from an ordinary one, such as a superseded pack.
func (r Record) IsPacked() bool { return filepath.Base(filepath.Dir(r.Dir)) == packedDir }

// Supersede records that artifact will not be unpacked. A packed one becomes an
// ordinary record. The caller holds the lock of the repository or of the worktree.
func (r Record) Supersede(artifact Artifact) error {
	if r.IsPacked() {
		if err := r.copyToOrdinaryRecord(artifact); err != nil {
			return err
		}
	}
	return r.releaseArtifact(artifact)
}

// copyToOrdinaryRecord derives the new ID from the old, so that it can be repeated after a kill.
func (r Record) copyToOrdinaryRecord(artifact Artifact) error {
	r.ID += "-" + artifact.getKey()
	r.Artifacts = []Artifact{artifact}
	r.PriorPackIDs = nil
	destination := filepath.Join(r.getStateDir(), recordsDir, r.ID)
	if disk.Exists(destination) {
		return nil
	}
	text, err := r.encodeMetadata()
	if err != nil {
		return err
	}
	temporaryDir := filepath.Join(r.Dir, r.ID)
	if err := errors.Join(os.MkdirAll(temporaryDir, 0o700), os.MkdirAll(filepath.Dir(destination), 0o700)); err != nil {
		return err
	}
	if err := disk.WriteDurably(filepath.Join(temporaryDir, metadataFile), text); err != nil {
		return err
	}
	if err := disk.Rename(temporaryDir, destination); err != nil {
		return err
	}
	return errors.Join(disk.Sync(filepath.Dir(destination)), disk.Sync(r.getStateDir()))
}

// updatePriorPacks releases the packed artifacts that r, a committed draft, has
// carried over, and supersedes those that it displaces.
func (r Record) updatePriorPacks(stateDir string) error {
	for _, id := range r.PriorPackIDs {
		pack, err := readRecord(filepath.Join(stateDir, packedDir, filepath.Base(id)))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return &ReadError{ID: id, Err: err}
		}
		pack.Path = r.Path
		for _, artifact := range pack.ListActiveArtifacts() {
			index := r.findArtifact(artifact.Path)
			switch {
			case index >= 0 && r.Artifacts[index].Tree == artifact.Tree:
				err = pack.releaseArtifact(artifact)
			case index >= 0:
				err = pack.Supersede(artifact)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// findArtifact returns the index of the artifact at path, or -1.
func (r Record) findArtifact(path textfile.RawString) int {
	return slices.IndexFunc(r.Artifacts, func(artifact Artifact) bool { return artifact.Path == path })
}

// HasPackCleanup reports whether CleanUpPacks would change anything. It needs no lock.
func HasPackCleanup(gitDir string) bool {
	packs, _ := ListPacks(gitDir) // An unreadable record is left alone.
	return len(packs.listFinished()) > 0 || len(packs.listAbandoned()) > 0
}

// CleanUpPacks turns the packs of deleted worktrees into ordinary records, and
// deletes the pack records that have no active artifact. It returns how many it
// deleted. The caller holds the repository's lock.
func CleanUpPacks(ctx context.Context, gitDir string) (deletedCount int, err error) {
	packs, _ := ListPacks(gitDir) // An unreadable record is left alone, and CollectGarbage reports it.
	for _, pack := range packs.listAbandoned() {
		for _, artifact := range pack.Artifacts {
			err = errors.Join(err, pack.Supersede(artifact))
		}
	}
	finished := packs.listFinished()
	if len(finished) == 0 {
		return 0, err
	}
	// Unpacking syncs nothing, so until now the store has had the only durable copy.
	dirs := []string{gitDir}
	for _, pack := range finished {
		dirs = append(dirs, disk.FindExistingAncestor(string(pack.Path)))
	}
	if syncErr := disk.FlushFilesystems(dirs); syncErr != nil {
		return 0, errors.Join(err, syncErr)
	}
	if keepErr := keepTruncatedArtifacts(gitDir, finished); keepErr != nil {
		return 0, errors.Join(err, keepErr)
	}
	for _, pack := range finished {
		err = errors.Join(err, pack.deleteDir(ctx))
	}
	return len(finished), err
}
