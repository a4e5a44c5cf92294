package removal

import (
	"context"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
)

// verifyQuarantined checks for processes first and for changes second: a writer
// that has exited by the first check has left a change for the second.
func (j *Journal) verifyQuarantined(ctx context.Context, job Job, quarantinePaths []string) error {
	if err := job.runCheck(quarantinePaths); err != nil {
		return err
	}
	if err := j.verifyItems(ctx, job, quarantinePaths); err != nil {
		return err
	}
	return verifyAdmin(ctx, job.Admin, func(file disk.File) bool {
		isTopLevel := file.Dir == job.Admin || file.Dir.Parent == nil
		isOwnLock := file.Name() == indexLockFile ||
			file.Name() == worktreeLockFile && !job.Admin.Contains(worktreeLockFile)
		return isTopLevel && isOwnLock || disk.IsSharedIndex(file.Name()) && record.IsGitDir(file.Dir, job.Admin)
	})
}

func (job Job) runCheck(quarantinePaths []string) error {
	if job.Check == nil {
		return nil
	}
	if err := job.Check(quarantinePaths); err != nil {
		return &PreconditionError{Err: err}
	}
	return nil
}

// verifyItems compares each item with what is now at the same index of currentPaths.
func (j *Journal) verifyItems(ctx context.Context, job Job, currentPaths []string) error {
	comparison := disk.Comparison{SkipFile: j.WasDeleted}
	if job.Save == nil {
		comparison.IgnoreCtime = job.IsArtifact
	}
	for i, item := range job.Items {
		if item.Dir != nil {
			if err := comparison.VerifyUnchanged(ctx, item.Dir, currentPaths[i]); err != nil {
				return err
			}
			continue
		}
		if current, err := disk.Lstat(currentPaths[i]); err != nil || !item.File.IsUnchanged(&current.Entry) {
			return &disk.ChangedError{Path: item.File.Path()}
		}
	}
	return j.verifyStillDeleted(job, currentPaths)
}

// verifyAdmin compares admin, which may be nil, with the directory at its walked path.
func verifyAdmin(ctx context.Context, admin *disk.Dir, skipFile func(disk.File) bool) error {
	if admin == nil {
		return nil
	}
	return disk.Comparison{SkipFile: skipFile}.VerifyUnchanged(ctx, admin, admin.Path())
}

// verifyFileUnchanged compares file with what is at its walked path.
func verifyFileUnchanged(file disk.File) error {
	current, err := disk.Lstat(file.Path())
	if err != nil || !file.IsUnchanged(&current.Entry) || file.HasUnexplainedCtime(&current.Entry) {
		return &disk.ChangedError{Path: file.Path()}
	}
	return nil
}
