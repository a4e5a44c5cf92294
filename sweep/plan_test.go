package sweep

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"wtjanitor/internal/auditlog"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/removal"
	"wtjanitor/internal/repolock"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
	"wtjanitor/scan/usage"
	"wtjanitor/sweep/retention"

	"github.com/google/go-cmp/cmp"
)

// figures maps a label to a count or a number of bytes.
type figures map[string]int64

func (f figures) addEvaluation(evaluation *Evaluation) {
	label := evaluation.Worktree.GetLabel()
	f[label+" changed"] = int64(len(evaluation.Snapshot.ChangedPaths))
	f[label+" untracked"] = int64(len(evaluation.Snapshot.UntrackedPaths))
	f[label+" backup"] = evaluation.LimitedBytes + evaluation.CommitBytes
	for _, check := range evaluation.Checks {
		f[label+" check "+string(check.Code)] = int64(check.Status)
	}
}

func (f figures) addSuggestions(suggestions []Suggestion) {
	for _, suggestion := range suggestions {
		f[fmt.Sprint("suggestion ", suggestion.Flags)] = suggestion.FreedBytes
	}
}

// figureReader reads the figures of a report or plan that was built earlier.
type figureReader func() figures

func buildReport(t *testing.T, snapshot *scan.Snapshot) figureReader {
	t.Helper()
	repository := Evaluate(t.Context(), snapshot, inuse.Observe(t.Context(), inuse.Unattended), Options{})
	measured, err := usage.Measure(t.Context(), snapshot.ListParts(), usage.Exact, progress.Discard)
	fixture.RequireNoError(t, err)
	return func() figures {
		estimate := EstimateSweep(t.Context(), measured, []*RepositoryEvaluation{repository}, nil)
		result := figures{"sweepable": estimate.FreedBytes}
		for _, evaluation := range repository.Worktrees {
			label := evaluation.Worktree.GetLabel()
			parts := evaluation.Snapshot.ListParts()
			result.addEvaluation(evaluation)
			result[label+" allocated"] = measured.GetAllocatedBytes(parts...)
			result[label+" on disk"] = measured.GetOnDiskBytes(parts...)
			result[label+" exclusive"] = measured.GetExclusiveBytes(parts...)
			result[label+" duplicate"] = measured.GetDuplicateBytes(parts...)
		}
		return result
	}
}

func buildPlan(t *testing.T, snapshot *scan.Snapshot, options Options) figureReader {
	t.Helper()
	plan, err := NewPlan(t.Context(), []*scan.Snapshot{snapshot}, options, progress.Discard)
	fixture.RequireNoError(t, err)
	return func() figures { return getPlanFigures(plan) }
}

func getPlanFigures(plan *Plan) figures {
	result := figures{"predicted": plan.PredictedBytes, "steps": int64(len(plan.Steps))}
	result.addSuggestions(plan.Suggestions)
	for _, step := range plan.Steps {
		result[string(step.Kind)+" "+step.Worktree.GetLabel()] = step.PredictedBytes
	}
	for _, evaluation := range plan.Repositories[0].Worktrees {
		result.addEvaluation(evaluation)
	}
	return result
}

func TestReportAndPlansFromOneSnapshotAreOrderIndependent(t *testing.T) {
	t.Parallel()
	names := []string{"idle", "dirty", "recent"}
	repoPath := fixture.CreateRepository(t, names...)
	fixture.RunShell(t, repoPath, `install_dependencies; cd .claude/worktrees
		for name in *; do (cd $name; install_dependencies; write_file .env); done
		(cd idle; write_file a; commit_all; git reset -q --hard HEAD~)
		write_file dirty/draft; write_file dirty/README.md`)
	for _, name := range names[:2] {
		fixture.RequireNoError(t, fixture.ShiftMtimes(fixture.GetWorktreePath(repoPath, name), fixture.CommitAge))
	}
	disk.SyncFilesystem(repoPath)
	builders := []func(*scan.Snapshot) figureReader{
		func(snapshot *scan.Snapshot) figureReader { return buildReport(t, snapshot) },
		func(snapshot *scan.Snapshot) figureReader { return buildPlan(t, snapshot, Options{}) },
		func(snapshot *scan.Snapshot) figureReader {
			flags := retention.Flags{"older-than": "0", "strip-after": "1d", "dedupe": "true"}
			return buildPlan(t, snapshot, Options{Flags: flags})
		},
	}
	// Each expected value comes from a snapshot that nothing else has used.
	var expected []figures
	for _, build := range builders {
		expected = append(expected, build(fixture.InspectRepository(t, repoPath))())
	}
	report := expected[0]
	if report["idle duplicate"] == 0 || report["sweepable"] == 0 || report["dirty untracked"] != 1 {
		t.Fatalf("the report lacks duplicates, sweepable bytes or the untracked file: %v", report)
	}
	if expected[1]["steps"] != 1 || expected[2]["steps"] != 3 {
		t.Fatalf("expected plans of 1 and 3 steps: %v", expected[1:])
	}

	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		snapshot := fixture.InspectRepository(t, repoPath)
		readers := make([]figureReader, len(builders))
		for _, index := range order {
			readers[index] = builders[index](snapshot)
		}
		// Reading last also detects a later build that modifies an earlier result.
		for index, read := range readers {
			if diff := cmp.Diff(expected[index], read()); diff != "" {
				t.Errorf("order %v, builder %d (-expected +actual):\n%s", order, index, diff)
			}
		}
	}
}

func TestApplyRequiresRepositoryLock(t *testing.T) {
	t.Parallel()
	repoPath := fixture.CreateRepository(t, "w")
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	otherLock := fixture.AcquireLock(t, fixture.OpenRepository(t, fixture.CreateRepository(t)))
	attempts := plan.Apply(t.Context(), repolock.NewSet(otherLock), progress.Discard).Attempts
	if len(attempts) != 1 || attempts[0].Committed || !errors.Is(attempts[0].Err, removal.ErrNotLocked) {
		t.Errorf("attempts are %+v, expected one that fails with ErrNotLocked", attempts)
	}
	if !disk.Exists(fixture.GetWorktreePath(repoPath, "w")) {
		t.Error("the worktree was removed without its repository's lock")
	}
}

func TestApplyLogsStepsAndLeavesPlanUnchanged(t *testing.T) {
	fixture.IsolateHome(t)
	repoPath := fixture.CreateRepository(t, "w")
	plan := newTestPlan(t, repoPath, retention.SelectAll())
	before := getPlanFigures(plan)
	attempts := applyPlan(t, plan)
	if diff := cmp.Diff(before, getPlanFigures(plan)); diff != "" {
		t.Errorf("plan (-before +after):\n%s", diff)
	}
	log, err := os.ReadFile(auditlog.GetLogPath())
	fixture.RequireNoError(t, err)
	for _, expected := range []string{`"action":"remove"`, fixture.GetWorktreePath(repoPath, "w"), `"detail":"` + attempts[0].RecordID + `"`} {
		if strings.Count(string(log), expected) != 1 {
			t.Errorf("the audit log is %s, expected one occurrence of %s", log, expected)
		}
	}
}
