package backup

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/store"
	"wtjanitor/scan"
)

// minBatchBytes covers the journal, the ref and the filesystem's own metadata.
const minBatchBytes = 1 << 20

// reclamation is the state of one job on a full filesystem.
type reclamation struct {
	lock *repolock.Lock
	plan *Plan
	job  removal.Job
	// nextGroup returns the next files that may be deleted.
	nextGroup func() (reclaimGroup, bool)
	// linkCounts counts the names of each inode that have been taken from nextGroup.
	linkCounts map[uint64]uint16
	// files are in the order of their deletion.
	files       []disk.File
	substitutes map[disk.File]disk.File
	markers     markerSet
}

// discardReclaimingSpace runs job. If the filesystem is too full for the record, it
// deletes reproducible files in batches of doubling size, and retries after each batch.
func discardReclaimingSpace(ctx context.Context, lock *repolock.Lock, plan *Plan, job removal.Job) removal.Result {
	result := discardJob(ctx, lock, job)
	if !plan.isOutOfSpace(result) {
		return result
	}
	refusal, missingBytes, err := plan.measureMissingBytes(ctx, result.Err)
	if err != nil {
		return removal.Result{Err: err}
	}
	nextGroup, stop := iter.Pull(plan.listReclaimGroups(job.Items))
	defer stop()
	r := &reclamation{
		lock:        lock,
		plan:        plan,
		job:         job,
		nextGroup:   nextGroup,
		linkCounts:  map[uint64]uint16{},
		substitutes: map[disk.File]disk.File{},
	}
	defer r.markers.deleteCopies(ctx)
	batchBytes := missingBytes + missingBytes/4 + minBatchBytes
	batch, freedBytes := r.takeBatch(batchBytes)
	if freedBytes == 0 || freedBytes < missingBytes {
		return removal.Result{Err: refusal}
	}
	for len(batch) > 0 {
		result = r.deleteAndRetry(ctx, batch)
		if !plan.isOutOfSpace(result) {
			break
		}
		batchBytes *= 2
		batch, _ = r.takeBatch(batchBytes)
	}
	if result.Committed {
		return result
	}
	if plan.isOutOfSpace(result) {
		result.Err = refusal
	}
	if !r.rollBack(context.WithoutCancel(ctx)) {
		result.Err = &PartialDeletionError{Err: result.Err}
	}
	return result
}

func discardJob(ctx context.Context, lock *repolock.Lock, job removal.Job) removal.Result {
	outcome, err := lock.Discard(ctx, job)
	return removal.Result{Outcome: outcome, Err: err}
}

// measureMissingBytes returns how much must be freed on the worktree's filesystem, and
// the error to report if that fails. It fails at once if only another filesystem is full.
func (p *Plan) measureMissingBytes(ctx context.Context, cause error) (*OutOfSpaceError, int64, error) {
	gitDir := p.Worktree.Repo.Git.GitDir
	estimates, estimateErr := EstimateStoredBytes(ctx, []*Plan{p}, store.Thorough)
	storeFilesystem, storeErr := disk.StatFilesystem(gitDir)
	worktreeFilesystem, worktreeErr := disk.StatFilesystem(p.Worktree.Path)
	if err := errors.Join(estimateErr, storeErr, worktreeErr); err != nil {
		return nil, 0, errors.Join(cause, err)
	}
	refusal := &OutOfSpaceError{
		Path:                gitDir,
		RequiredBytes:       estimates[0].TotalBytes,
		CanDiscardArtifacts: p.Mode == StoreUnreproducible && slices.ContainsFunc(p.Artifacts, func(a ArtifactPlan) bool { return a.hasTree }),
		Err:                 cause,
	}
	missingBytes := max(0, refusal.RequiredBytes-storeFilesystem.FreeBytes)
	if storeFilesystem.PoolID == worktreeFilesystem.PoolID {
		return refusal, missingBytes, nil
	}
	if missingBytes > 0 || worktreeFilesystem.FreeBytes > storeFilesystem.FreeBytes {
		return nil, 0, refusal
	}
	refusal.Path = p.Worktree.Path // It has no space for the quarantine directory.
	return refusal, 0, nil
}

// takeBatch returns groups until they free requiredBytes, or none is left.
func (r *reclamation) takeBatch(requiredBytes int64) (batch []reclaimGroup, freedBytes int64) {
	for freedBytes < requiredBytes {
		group, found := r.nextGroup()
		if !found {
			break
		}
		batch = append(batch, group)
		for _, file := range group.files {
			r.linkCounts[file.Ino]++
			if r.linkCounts[file.Ino] == file.LinkCount {
				freedBytes += r.plan.getExclusiveBytes(file)
			}
		}
	}
	return batch, freedBytes
}

// getExclusiveBytes returns the allocated bytes of file that no reflink shares.
func (p *Plan) getExclusiveBytes(file disk.File) int64 {
	if !p.Worktree.Rest.Volume.MayReflink() || !file.IsReadable() {
		return file.GetAllocatedBytes()
	}
	handle, err := file.Open()
	if err != nil {
		return 0
	}
	defer handle.Close()
	layout, _ := handle.ReadLayout(file.Entry) // A filesystem without layouts shares nothing.
	return max(0, file.GetAllocatedBytes()-layout.SharedBytes)
}

// deleteAndRetry deletes install markers first, so that a partial tree never appears installed.
func (r *reclamation) deleteAndRetry(ctx context.Context, batch []reclaimGroup) removal.Result {
	var markers, files []disk.File
	for _, group := range batch {
		newMarkers, err := r.markers.readMarkers(group.artifact)
		if err != nil {
			return removal.Result{Err: err}
		}
		markers = append(markers, newMarkers...)
		files = append(files, group.files...)
		maps.Copy(r.substitutes, group.substitutes)
	}
	files = slices.Concat(markers, files)
	r.files = append(r.files, files...)
	// No copy of a marker can be written until some space is free.
	if err := r.lock.MakeRoom(ctx, r.newJob(markers), files); err != nil {
		return removal.Result{Err: err}
	}
	disk.SyncFilesystem(r.plan.Worktree.Path)
	if err := r.markers.writeCopies(ctx, r.substitutes); err != nil {
		return removal.Result{Err: err}
	}
	return discardJob(ctx, r.lock, r.newJob(nil))
}

// newJob returns the job with the current substitutes. It does not store omittedFiles.
func (r *reclamation) newJob(omittedFiles []disk.File) removal.Job {
	job := r.job
	if job.Save == nil {
		return job
	}
	contents := *job.Save
	contents.ArtifactSources = make([]record.ArtifactSource, len(job.Save.ArtifactSources))
	for i, artifact := range job.Save.ArtifactSources {
		isIncluded := artifact.Source.IncludeFile
		artifact.Source.Substitutes = r.substitutes
		artifact.Source.IncludeFile = func(file disk.File) bool {
			return !slices.Contains(omittedFiles, file) && (isIncluded == nil || isIncluded(file))
		}
		contents.ArtifactSources[i] = artifact
	}
	job.Save = &contents
	return job
}

// rollBack copies the deleted files back in reverse order, so that a manifest or marker
// returns only after the files that it stands for. It reports whether none is missing.
func (r *reclamation) rollBack(ctx context.Context) (isComplete bool) {
	// The failed job may have committed content to the store, in the space that the files need.
	_ = r.lock.CollectGarbage(ctx) // If it fails, so does a copy that lacks space.
	record.RemoveEmptyStore(r.plan.Worktree.Repo.Git.GitDir)
	disk.SyncFilesystem(r.plan.Worktree.Path)
	partialArtifacts := map[*scan.Artifact]bool{}
	for _, file := range slices.Backward(r.files) {
		artifact := r.plan.Worktree.FindArtifactContaining(file.Dir)
		if r.lock.WasDeleted(file) && !partialArtifacts[artifact] && !r.restoreFile(file) {
			partialArtifacts[artifact] = true
		}
	}
	return len(partialArtifacts) == 0
}

func (r *reclamation) restoreFile(file disk.File) bool {
	writeContent := r.markers.getWriter(file)
	if substitute, found := r.substitutes[file]; found && writeContent == nil {
		writeContent = func(path string) error { return new(disk.Copier).CopyFile(substitute, path) }
	}
	path := file.Path()
	if writeContent == nil || disk.Exists(path) {
		return false
	}
	err := disk.PreserveMtime(file.Dir.Path(), func() error {
		if err := writeContent(path); err != nil {
			return errors.Join(err, disk.Unlink(path))
		}
		return errors.Join(disk.SetPerm(path, file.Perm()), disk.SetMtime(path, file.Mtime))
	})
	return err == nil
}
