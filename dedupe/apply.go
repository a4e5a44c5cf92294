package dedupe

import (
	"context"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/units"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// step is a unit of a plan that succeeds or fails independently of the others.
type step interface {
	// listPaths returns the worktrees or the filesystem that the step changes.
	listPaths() []string
	// listRepositories returns the repositories that the step changes, which are at least one.
	listRepositories() []*scan.Repository
	// apply runs the step. locks has the lock of each repository in listRepositories.
	apply(ctx context.Context, locks lockMap, recorder *recorder)
}

// lockMap has the locks that one step requires.
type lockMap map[*scan.Repository]*repolock.Lock

func (p *Plan) listSteps() []step {
	var steps []step
	steps = appendSteps(steps, p.reflinkSteps)
	steps = appendSteps(steps, p.hardlinkSteps)
	steps = appendSteps(steps, p.symlinkSteps)
	return appendSteps(steps, p.unshareSteps)
}

func appendSteps[S step](steps []step, additions []S) []step {
	for _, addition := range additions {
		steps = append(steps, addition)
	}
	return steps
}

// Apply executes the plan and appends one entry to the audit log if a file changed.
// It skips a step for which locks lacks a repository. One failure never stops the other steps.
func (p *Plan) Apply(ctx context.Context, locks *repolock.Set, reporter progress.Reporter) Result {
	steps := p.listSteps()
	if len(steps) == 0 {
		return Result{}
	}
	var paths []string
	for _, step := range steps {
		paths = append(paths, step.listPaths()...)
	}
	meter := disk.NewFreeSpaceMeter(paths...)
	recorder := newRecorder(reporter)
	var auditLock *repolock.Lock
	for _, step := range steps {
		if ctx.Err() != nil {
			break
		}
		repos := step.listRepositories()
		stepLocks, err := getLocks(locks, repos)
		if err != nil {
			recorder.recordStepFailure(step, err)
			continue
		}
		auditLock = stepLocks[repos[0]]
		step.apply(ctx, stepLocks, recorder)
	}
	result := recorder.getResult()
	if result.FileCount > 0 {
		result.FreedBytes = meter.MeasureGain()
		auditLock.Log(p.newAuditEntry(result))
	}
	return result
}

func getLocks(locks *repolock.Set, repos []*scan.Repository) (lockMap, error) {
	found := lockMap{}
	for _, repo := range repos {
		lock, err := locks.Get(repo.Git.GitDir)
		if err != nil {
			return nil, err
		}
		found[repo] = lock
	}
	return found, nil
}

func (p *Plan) newAuditEntry(result Result) auditlog.Entry {
	var paths []string
	for _, volume := range p.Volumes {
		paths = append(paths, volume.Path)
	}
	for _, link := range p.Links {
		paths = append(paths, link.Path)
	}
	fileCount := humanize.Comma(int64(result.FileCount)) + " " + english.PluralWord(result.FileCount, "file", "")
	return auditlog.Entry{
		Action: string(p.Mode),
		Path:   paths[0],
		Bytes:  result.FreedBytes,
		Detail: fileCount + " in " + units.FormatList(paths, ", "),
	}
}

// openStagingDir creates a staging directory on the filesystem of w. It records a failure
// and returns nil if w has come into use or the directory cannot be created.
func openStagingDir(ctx context.Context, locks lockMap, activity *inuse.Snapshot, w *scan.WorktreeSnapshot, recorder *recorder) *removal.StagingDir {
	if err := checkIdle(activity, w); err != nil {
		recorder.recordFailure(w.Path, err)
		return nil
	}
	staging, err := locks[w.Repo].NewStagingDir(ctx, w.Path)
	recorder.recordFailure(w.Path, err)
	return staging
}

func closeStagingDir(ctx context.Context, staging *removal.StagingDir, recorder *recorder) {
	err := staging.Close(ctx)
	recorder.recordFailure(staging.Path(), err)
}

// preserveLastActivity must run before the files of part are deleted or hard linked,
// because their mtimes then stop counting as activity.
func preserveLastActivity(locks lockMap, part *scan.Part) error {
	if !part.HoldsLastActivity() {
		return nil
	}
	w := part.Worktree
	return locks[w.Repo].RecordLastActivity(w.AdminDir, w.LastActive)
}
