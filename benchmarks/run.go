package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"wtjanitor/benchmarks/corpus"
	"wtjanitor/internal/disk"
)

const (
	// fillCache reads the corpus twice, because what was read twice is the last to be evicted.
	fillCache  = "benchmarks bare read; sync; benchmarks bare read"
	emptyCache = "sync; sync; echo 3 >/proc/sys/vm/drop_caches"
)

// row holds the results of one tool on one job.
type row struct {
	Corpus     string `json:"corpus"`
	Filesystem string `json:"filesystem"`
	Job        string `json:"job"`
	IsCold     bool   `json:"cold"`
	Tool       string `json:"tool"`
	IsMissing  bool   `json:"missing"`
	// Seconds holds each run, sorted.
	Seconds         []float64 `json:"seconds"`
	PeakMemoryBytes int64     `json:"peak_memory_bytes"`
	// ReadBytes is the maximum number of bytes that a run read from disk.
	ReadBytes int64 `json:"read_bytes"`
	// Bytes is what the tool found or, for a destructive job, what the filesystem gained.
	Bytes          *int64 `json:"bytes"`
	PredictedBytes *int64 `json:"predicted_bytes"`

	storesCopy bool
}

func (o *options) runJob(ctx context.Context, env *environment, j job) (rows []row, err error) {
	if !j.appliesTo(ctx, env) {
		return nil, nil
	}
	rows, err = o.runInterleaved(ctx, env, j)
	if err == nil {
		err = j.verifyByteCounts(env, rows)
	}
	if err != nil {
		err = fmt.Errorf("%s on %s, %s: %w", env.corpus, env.filesystem, j.name, err)
	}
	return rows, err
}

func (j job) appliesTo(ctx context.Context, env *environment) bool {
	precondition := env.buildCommand(ctx, j.preconditionScript)
	precondition.Dir = corpus.GetMainCheckout(env.builtCorpusDir)
	// The other jobs require the worktrees task-1 and so on.
	if (env.corpus == "fleet") != (j.preconditionScript == isFleet) {
		return false
	}
	return (env.supportsReflinks || !j.requiresReflinks) && precondition.Run() == nil
}

func (o *options) selectTools(env *environment, j job) []tool {
	tools := slices.DeleteFunc(slices.Clone(j.tools), func(t tool) bool {
		isUnselectedPeer := !isWtjanitor(t.name) && !isSelected(o.peers, strings.Fields(t.name)[0])
		isRestricted := t.restriction != "" && t.restriction != env.filesystem && t.restriction != env.corpus
		return isUnselectedPeer || isRestricted || t.runsOnce && o.cold
	})
	if o.baseline != "" {
		tools = append(tools, j.tools[0].toBaseline())
	}
	return tools
}

// needsAnotherRun gives a fast, non-destructive job up to three times runCount runs.
func (o *options) needsAnotherRun(j job, completedRuns int, elapsed time.Duration) bool {
	allowsExtraRuns := !o.quick && !o.cold && !j.isDestructive && elapsed < 25*time.Second
	return completedRuns < o.runCount || allowsExtraRuns && completedRuns < 3*o.runCount
}

func (o *options) runInterleaved(ctx context.Context, env *environment, j job) ([]row, error) {
	const maxAttempts = 3
	tools := o.selectTools(env, j)
	rows := make([]row, len(tools))
	for i, t := range tools {
		_, err := exec.LookPath(t.requiredProgram)
		rows[i] = row{
			Corpus:     env.corpus,
			Filesystem: env.filesystem,
			Job:        j.name,
			IsCold:     o.cold,
			Tool:       t.name,
			IsMissing:  t.requiredProgram != "" && err != nil,
			storesCopy: t.storesCopy,
		}
	}
	isWarm := false
	start := time.Now()
	for run := 0; o.needsAnotherRun(j, run, time.Since(start)); run++ {
		for i, t := range tools {
			if rows[i].IsMissing || t.runsOnce && run > 0 {
				continue
			}
			// A warm run that had to read from disk is repeated, twice at most, unless one run was requested.
			for attempt := 1; ; attempt++ {
				if err := env.prepareRun(ctx, j, t, o.cold, isWarm); err != nil {
					return rows, err
				}
				measured := rows[i]
				readBytes, err := measured.measureRun(ctx, env, j, t)
				if err != nil {
					return rows, err
				}
				if t.undoScript != "" {
					if err := env.undoRun(ctx, t); err != nil {
						return rows, err
					}
				}
				isWarm = !env.isDirty
				if o.cold || o.runCount == 1 || t.runsOnce || attempt == maxAttempts || readBytes < max(env.corpusBytes/10, 64<<20) {
					rows[i] = measured
					break
				}
				isWarm = false
			}
		}
	}
	return rows, nil
}

// prepareRun prepares the corpus and the page cache. isWarm means that the cache
// already holds the corpus.
func (env *environment) prepareRun(ctx context.Context, j job, t tool, cold, isWarm bool) error {
	if err := env.prepareCorpus(ctx, j); err != nil {
		return err
	}
	var scripts []string
	if !cold && !isWarm {
		scripts = append(scripts, fillCache)
		if !j.isDestructive {
			// Whichever tool comes first after the cache is filled is slowed, so that run is not counted.
			scripts = append(scripts, t.prepareScript, t.script)
		}
	}
	if t.prepareScript != "" {
		scripts = append(scripts, t.prepareScript+"; sync")
	}
	if cold {
		scripts = append(scripts, emptyCache)
	}
	for _, script := range scripts {
		if _, err := env.runScript(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

// measureRun adds one run, and returns how many bytes it read from disk.
func (r *row) measureRun(ctx context.Context, env *environment, j job, t tool) (readBytes int64, err error) {
	var meter *disk.FreeSpaceMeter
	if j.isDestructive && env.filesystem != hostFilesystem {
		meter = disk.NewFreeSpaceMeter(env.getMountPoint())
	}
	command := env.buildCommand(ctx, t.script)
	start := time.Now()
	output, err := command.Output()
	seconds := time.Since(start).Seconds()
	if err != nil {
		return 0, describeFailure(t.script, err)
	}
	usage := command.ProcessState.SysUsage().(*syscall.Rusage)
	peakMemoryBytes := usage.Maxrss
	readBytes = usage.Inblock * 512
	logProgress("  %s, %s: %.3f s, %d MiB read", j.name, t.name, seconds, readBytes>>20)
	r.Seconds = slices.Sorted(slices.Values(append(r.Seconds, seconds)))
	if runtime.GOOS == "linux" {
		peakMemoryBytes <<= 10 // Linux reports KiB
	}
	r.PeakMemoryBytes = max(r.PeakMemoryBytes, peakMemoryBytes)
	r.ReadBytes = max(r.ReadBytes, readBytes)
	if meter != nil {
		r.Bytes = new(meter.MeasureGain())
		var plan struct {
			PredictedBytes *int64 `json:"predicted_bytes"`
		}
		_ = json.Unmarshal(output, &plan) // peers predict nothing
		r.PredictedBytes = plan.PredictedBytes
	}
	if t.parseBytes != nil && r.Bytes == nil {
		bytes, err := t.parseBytes(ctx, env, string(output))
		if err != nil {
			return 0, fmt.Errorf("%s: %w", t.name, err)
		}
		r.Bytes = &bytes
	}
	if t.expectedOutput != "" && !strings.Contains(string(output), t.expectedOutput) {
		return 0, fmt.Errorf("%s did not print %s", t.name, t.expectedOutput)
	}
	_, err = env.runScript(ctx, j.verifyScript+"\n"+t.verifyScript)
	return readBytes, err
}

// verifyByteCounts compares wtjanitor's byte counts with the first peer's, and with its own prediction.
func (j job) verifyByteCounts(env *environment, rows []row) (err error) {
	toleranceBytes := max(int64(j.tolerance*float64(env.corpusBytes)), 64<<10)
	peerIndex := slices.IndexFunc(rows, func(r row) bool { return !isWtjanitor(r.Tool) && r.Bytes != nil })
	for _, r := range rows {
		if !isWtjanitor(r.Tool) || r.Bytes == nil || j.tolerance == 0 {
			continue
		}
		compareBytes := func(name string, other *int64, toleranceBytes int64) {
			if other != nil && max(*other-*r.Bytes, *r.Bytes-*other) > toleranceBytes {
				err = errors.Join(err, fmt.Errorf("%s has %d bytes, but %s has %d", r.Tool, *r.Bytes, name, *other))
			}
		}
		compareBytes("its prediction", r.PredictedBytes, toleranceBytes)
		if peerIndex >= 0 && !r.storesCopy {
			recordBytes := j.recordBytesPerWorktree * int64(len(corpus.ListCheckouts(env.builtCorpusDir)))
			compareBytes(rows[peerIndex].Tool, rows[peerIndex].Bytes, toleranceBytes+recordBytes)
		}
	}
	return err
}
