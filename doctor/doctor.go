// Package doctor gathers the facts about an installation and its repositories that
// decide whether a sweep can do its job. It changes nothing.
package doctor

import (
	"context"
	"path/filepath"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/schedule"
	"wtjanitor/scan"
	"wtjanitor/sweep"
	"wtjanitor/sweep/retention"
)

// Diagnosis is the state of the installation.
type Diagnosis struct {
	GitVersion string
	// GitErr is set if git is absent or too old.
	GitErr       error
	Schedule     Schedule
	Repositories []Repository
}

// Schedule is the state of the daily sweep.
type Schedule struct {
	// Scheduler is nil if no sweep is installed.
	Scheduler schedule.Scheduler
	Job       schedule.Job
	Warning   schedule.Warning
	// RunsOtherBinary is true if installing again would write another entry.
	RunsOtherBinary bool
	LastRun         *auditlog.Run
	Err             error
}

// Repository is the state of one repository.
type Repository struct {
	Repo       *scan.Repository
	Filesystem disk.Filesystem
	Sharing    disk.Sharing
	Resolution retention.Resolution
	// Threshold.Err is set if a setting is invalid.
	Threshold    sweep.IdleThreshold
	Hooks        []Hook
	PendingCount int
	Store        Store
}

// Store is the state of a repository's store and records.
type Store struct {
	AllocatedBytes int64
	RecordCount    int
	PackedCount    int
	// DamagedPacks and Errors are empty if every blob and record is intact.
	DamagedPacks []string
	Errors       []error
}

// DiagnoseSchedule reads the installed entry, its job and the result of its last run.
func DiagnoseSchedule(ctx context.Context) Schedule {
	scheduler, entry, err := schedule.FindInstalled(ctx, schedule.ListSchedulers())
	if err != nil || scheduler == nil {
		return Schedule{Err: err}
	}
	state := Schedule{Scheduler: scheduler, Warning: scheduler.CheckReadiness(ctx)}
	expectedEntry, err := schedule.BuildEntry(scheduler)
	state.RunsOtherBinary = err == nil && expectedEntry != entry
	if state.Job, state.Err = schedule.ReadJob(schedule.GetJobPath()); state.Err == nil {
		state.LastRun, state.Err = auditlog.ReadLastRun()
	}
	return state
}

// DiagnoseRepository walks no worktree, but reads the whole store.
func DiagnoseRepository(ctx context.Context, repo *scan.Repository, reporter progress.Reporter) Repository {
	gitDir := repo.Git.GitDir
	filesystem, _ := disk.StatFilesystem(gitDir) // git has just read this directory
	state := Repository{
		Repo:         repo,
		Filesystem:   filesystem,
		Sharing:      disk.ProbeSharing(filepath.Join(gitDir, "HEAD")),
		Hooks:        listHooks(repo),
		PendingCount: repolock.CountPending(gitDir),
		Store:        diagnoseStore(ctx, gitDir, reporter),
	}
	state.Resolution, state.Threshold = sweep.ResolvePolicy(repo)
	return state
}

func diagnoseStore(ctx context.Context, gitDir string, reporter progress.Reporter) Store {
	blobs := record.OpenStore(gitDir)
	defer blobs.Close()
	records, recordErrs := record.List(gitDir)
	packs, packErrs := record.ListPacks(gitDir)
	state := Store{
		AllocatedBytes: blobs.GetAllocatedBytes(),
		RecordCount:    len(records),
		PackedCount:    len(packs.ListActive()),
		Errors:         append(recordErrs, packErrs...),
	}
	verification, err := blobs.Verify(ctx, reporter)
	if err != nil {
		state.Errors = append(state.Errors, err)
		return state
	}
	state.DamagedPacks = verification.DamagedPacks
	for _, stored := range append(records, packs.ListActive()...) {
		if err := stored.Verify(verification); err != nil {
			state.Errors = append(state.Errors, &record.ReadError{ID: stored.ID, Err: err})
		}
	}
	return state
}
