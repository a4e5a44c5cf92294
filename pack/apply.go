package pack

import (
	"context"
	"os"
	"slices"

	"wtjanitor/backup"
	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// Result describes what Apply did.
type Result struct {
	// Outcomes is parallel to Plan.Steps.
	Outcomes []Outcome
}

// Outcome is the result of one step. Err can be set even if IsPacked is.
type Outcome struct {
	Step
	IsPacked bool
	RecordID string
	Err      error
}

// NewFreeSpaceMeter starts measuring the filesystems that the plan changes.
func (p *Plan) NewFreeSpaceMeter() *disk.FreeSpaceMeter {
	var dirs []string
	for _, step := range p.Steps {
		dirs = append(dirs, step.Worktree.Path, step.Worktree.Repo.Git.GitDir)
	}
	return disk.NewFreeSpaceMeter(dirs...)
}

// Apply runs the steps of each repository as one batch. A step that fails leaves its
// artifacts in place, and does not stop the others.
func (p *Plan) Apply(ctx context.Context, locks *repolock.Set, reporter progress.Reporter) Result {
	result := Result{Outcomes: make([]Outcome, len(p.Steps))}
	var gitDirs []string
	outcomesByGitDir := map[string][]*Outcome{}
	for i, step := range p.Steps {
		result.Outcomes[i].Step = step
		gitDir := step.Worktree.Repo.Git.GitDir
		if !slices.Contains(gitDirs, gitDir) {
			gitDirs = append(gitDirs, gitDir)
		}
		outcomesByGitDir[gitDir] = append(outcomesByGitDir[gitDir], &result.Outcomes[i])
		reporter.AddTotalBytes(step.backup.GetRawBytes())
	}
	for _, gitDir := range gitDirs {
		lock, err := locks.Get(gitDir)
		if err == nil {
			p.applyBatch(ctx, lock, outcomesByGitDir[gitDir], reporter)
			continue
		}
		for _, outcome := range outcomesByGitDir[gitDir] {
			outcome.Err = err
		}
	}
	return result
}

// applyBatch fills in outcomes, whose steps belong to the repository of lock.
func (p *Plan) applyBatch(ctx context.Context, lock *repolock.Lock, outcomes []*Outcome, reporter progress.Reporter) {
	var jobs []backup.Job
	var started []*Outcome
	for _, outcome := range outcomes {
		job, err := outcome.prepareJob(ctx, lock)
		if err != nil {
			outcome.Err = err
			continue
		}
		jobs = append(jobs, job)
		started = append(started, outcome)
	}
	checkBatch := func(ctx context.Context, quarantined []removal.QuarantinedJob) []error {
		processes := inuse.Observe(ctx, p.caller)
		errs := make([]error, len(quarantined))
		for i, job := range quarantined {
			errs[i] = checkUnused(started[job.Index].Worktree, processes, job.Paths)
		}
		return errs
	}
	for i, result := range backup.Discard(ctx, lock, jobs, removal.Options{CheckBatch: checkBatch, Reporter: reporter}) {
		outcome := started[i]
		outcome.IsPacked = result.Committed
		outcome.RecordID = result.RecordID
		outcome.Err = result.Err
		if result.Committed {
			lock.Log(auditlog.Entry{Action: "pack", Path: outcome.Worktree.Path, Bytes: outcome.PredictedBytes, Detail: result.RecordID})
		}
	}
}

// prepareJob also records the worktree's last activity, if an artifact holds it.
func (s Step) prepareJob(ctx context.Context, lock *repolock.Lock) (backup.Job, error) {
	executablePath, _ := os.Executable() // Without it, a stub uses the one on PATH.
	contents, err := s.backup.NewRecordContents(ctx)
	if err != nil {
		return backup.Job{}, err
	}
	contents.Operation = record.Pack
	job := removal.Job{
		Save:  contents,
		Check: func([]string) error { return s.Worktree.VerifyUntracked(ctx, s.Artifacts) },
	}
	for _, artifact := range s.Artifacts {
		item := removal.Item{Dir: artifact.Root}
		if needsStub(artifact) {
			layout := pkgmgr.NewStubLayout(artifact.Root)
			item.BuildReplacement = func(path string) error { return layout.Write(path, executablePath) }
		}
		job.Items = append(job.Items, item)
	}
	if !s.Worktree.IsOrphan && slices.ContainsFunc(s.Artifacts, (*scan.Artifact).HoldsLastActivity) {
		err = lock.RecordLastActivity(s.Worktree.AdminDir, s.Worktree.LastActive)
	}
	return backup.Job{Job: job, Plan: s.backup}, err
}

func needsStub(artifact *scan.Artifact) bool { return artifact.Root.Name == pkgmgr.NodeModules }
