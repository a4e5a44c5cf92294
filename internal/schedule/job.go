// Package schedule installs the daily sweep in cron, systemd or launchd.
//
// The scheduler's entry only names a job file. Paths, flags and environment are
// in that file, where no scheduler's quoting or length limit can reach them.
package schedule

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/textfile"
)

// Job is the sweep to run.
type Job struct {
	Paths []textfile.RawString `json:"paths"`
	// Flags are the sweep's, as on the command line.
	Flags []string `json:"flags"`
	// Env holds NAME=value for what a scheduler's bare environment lacks.
	Env []textfile.RawString `json:"env"`
}

// pathVariables locate the settings and the agents' state.
var pathVariables = []string{
	"HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
}

// NewJob captures the current environment, with relative paths made absolute.
func NewJob(scanPaths, flags []string) Job {
	job := Job{Paths: []textfile.RawString{}, Flags: append([]string{}, flags...)}
	for _, path := range scanPaths {
		job.Paths = append(job.Paths, textfile.RawString(path))
	}
	// The whole search path, since git in turn needs its filters, such as git-lfs.
	searchDirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	job.Env = append(job.Env, textfile.RawString("PATH="+strings.Join(searchDirs, ":")))
	for _, name := range pathVariables {
		if value := os.Getenv(name); value != "" {
			job.Env = append(job.Env, textfile.RawString(name+"="+paths.Expand(value, ".")))
		}
	}
	return job
}

// GetArgs returns the arguments of wtjanitor that run the job.
func (j Job) GetArgs() []string {
	arguments := slices.Concat([]string{"sweep", "--yes", "--quiet"}, j.Flags)
	for _, path := range j.Paths {
		arguments = append(arguments, string(path))
	}
	return arguments
}

// RemovePaths returns a copy of the job without scanPaths, each of which must be in it.
func (j Job) RemovePaths(scanPaths []string) (Job, error) {
	remaining := slices.Clone(j.Paths)
	for _, path := range scanPaths {
		index := slices.Index(remaining, textfile.RawString(path))
		if index < 0 {
			return Job{}, &PathNotScheduledError{Path: path}
		}
		remaining = slices.Delete(remaining, index, index+1)
	}
	return Job{Paths: remaining, Flags: j.Flags, Env: j.Env}, nil
}

// HasTargets reports whether the job has a path or searches everywhere.
func (j Job) HasTargets() bool { return len(j.Paths) > 0 || slices.Contains(j.Flags, "--all") }

// ApplyEnvironment sets the job's variables in this process.
func (j Job) ApplyEnvironment() error {
	var err error
	for _, entry := range j.Env {
		name, value, _ := strings.Cut(string(entry), "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

func getConfigHome() string { return paths.GetEnvDirectory("XDG_CONFIG_HOME", ".config") }

// GetJobPath returns the path of the job file.
func GetJobPath() string { return filepath.Join(getConfigHome(), "wtjanitor", "schedule.json") }

// ReadJob reads a job file.
func ReadJob(path string) (Job, error) {
	var job Job
	err := textfile.ReadJSON(path, &job)
	return job, err
}

// Save writes the job to GetJobPath.
func (j Job) Save() error {
	text, err := json.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(GetJobPath(), string(text)+"\n")
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return disk.WriteDurably(path, []byte(content))
}

func removeFiles(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// goBuildPath matches where go run keeps a program: a temporary directory or the build cache.
var goBuildPath = regexp.MustCompile(`/go-build\d*/|/[0-9a-f]{64}-d/`)

// findStableBinary returns a persistent path of this executable. A name on
// the PATH is preferred, since a package manager keeps it across upgrades.
func findStableBinary() (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	if goBuildPath.MatchString(executable) {
		return "", &TemporaryBinaryError{Path: executable}
	}
	if onPath, err := exec.LookPath("wtjanitor"); err == nil && disk.ResolvePath(onPath) == disk.ResolvePath(executable) {
		return onPath, nil
	}
	return executable, nil
}
