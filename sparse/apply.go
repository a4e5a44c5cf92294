package sparse

import (
	"context"
	"fmt"
	"path"
	"path/filepath"

	"wtjanitor/backup"
	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/units"
	"wtjanitor/scan/inuse"
)

// Result is what Apply did.
type Result struct {
	// Attempts has one element for each of Plan.Changes, in the same order.
	Attempts []Attempt
	// FreedBytes is the measured change in free space.
	FreedBytes int64
}

// Attempt is the outcome of one change.
type Attempt struct {
	Change *Change
	// Err matches disk.ErrChanged if the worktree is no longer as planned.
	Err error
}

// Apply executes each change and appends it to the audit log. A change fails if locks
// lacks its repository. One failure never stops the other changes.
func (p *Plan) Apply(ctx context.Context, locks *repolock.Set, reporter progress.Reporter) Result {
	var paths []string
	for _, change := range p.Changes {
		paths = append(paths, change.Worktree.Path)
	}
	meter := disk.NewFreeSpaceMeter(paths...)
	var result Result
	for _, change := range p.Changes {
		lock, err := locks.Get(change.Worktree.Repo.Git.GitDir)
		if err == nil {
			err = change.apply(ctx, lock)
		}
		if err == nil {
			lock.Log(change.newAuditEntry())
			reporter.AddFiles(int64(change.Removed.FileCount + change.Added.FileCount))
		}
		result.Attempts = append(result.Attempts, Attempt{Change: change, Err: err})
	}
	result.FreedBytes = meter.MeasureGain()
	return result
}

func (c *Change) newAuditEntry() auditlog.Entry {
	gainBytes := c.Removed.Bytes - c.Added.Bytes - c.Stored.TotalBytes
	return auditlog.Entry{Action: "sparse", Path: c.Worktree.Path, Bytes: gainBytes, Detail: units.FormatList(c.To.Dirs, ", ")}
}

// apply quarantines and verifies the removed directories before it switches
// the cone, so that git finds none of their files to delete.
func (c *Change) apply(ctx context.Context, lock *repolock.Lock) error {
	if len(c.removedDirs) == 0 {
		return c.switchCone(ctx)
	}
	w := c.Worktree
	for _, part := range c.removedParts {
		if part.HoldsLastActivity() {
			if err := lock.RecordLastActivity(w.AdminDir, w.LastActive); err != nil {
				return err
			}
		}
	}
	job := removal.Job{
		IsArtifact: func(dir *disk.Dir) bool { return w.FindArtifactContaining(dir) != nil },
		Check: func(quarantinedPaths []string) error {
			return inuse.Recheck(ctx, inuse.Target{Worktree: w, Dirs: c.removedDirs, Caller: inuse.Explicit}, quarantinedPaths)
		},
		BeforeCommit: func() error { return c.switchCone(ctx) },
	}
	for _, dir := range c.removedDirs {
		job.Items = append(job.Items, removal.Item{Dir: dir})
	}
	backupJob, err := c.Backup.NewJob(ctx, job)
	if err != nil {
		return err
	}
	return backup.Discard(ctx, lock, []backup.Job{backupJob}, removal.Options{})[0].Err
}

func (c *Change) switchCone(ctx context.Context) error {
	if err := c.revalidate(ctx); err != nil {
		return err
	}
	if err := c.To.Write(ctx, c.Worktree.Git()); err != nil {
		return err
	}
	c.restoreMtimes()
	if len(c.addedFiles) == 0 {
		return nil
	}
	return c.Worktree.Git().RefreshIndex(ctx)
}

// revalidate fails if a new commit, a staged file or a new directory may contain files that the plan did not check.
func (c *Change) revalidate(ctx context.Context) error {
	w := c.Worktree
	if err := w.VerifyHead(ctx); err != nil {
		return fmt.Errorf("%w: %w", disk.ErrChanged, err)
	}
	stagedPaths, err := w.Git().ListStagedPaths(ctx, w.Head)
	if err != nil {
		return err
	}
	for _, file := range stagedPaths {
		if !c.To.ContainsFile(file) {
			return fmt.Errorf("%w: %s has been staged", disk.ErrChanged, file)
		}
	}
	for _, dir := range c.excludedPaths {
		if disk.Exists(filepath.Join(w.Path, dir)) {
			return fmt.Errorf("%w: %s has been created", disk.ErrChanged, dir)
		}
	}
	return nil
}

// restoreMtimes prevents the files that git has just written, and their ancestors, from counting as activity.
// It ignores errors, which only make the worktree appear more recently active.
func (c *Change) restoreMtimes() {
	w := c.Worktree
	modifiedDirs := map[string]bool{".": true}
	for _, file := range c.addedFiles {
		if _, existed := w.Tree.FileAtPath(file.Path); !existed {
			_ = disk.SetMtime(filepath.Join(w.Path, file.Path), w.LastActive.UnixNano())
		}
		for dir := path.Dir(file.Path); !modifiedDirs[dir]; dir = path.Dir(dir) {
			modifiedDirs[dir] = true
		}
	}
	for relativePath := range modifiedDirs {
		mtime := w.LastActive.UnixNano()
		if dir := w.Tree.DirAtPath(relativePath); dir != nil {
			mtime = dir.Mtime
		}
		_ = disk.SetMtime(filepath.Join(w.Path, relativePath), mtime)
	}
}
