// Package auditlog records what wtjanitor changed, and the result of the last scheduled run.
package auditlog

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/textfile"
)

// maxLogBytes is the size at which the log is rotated. One older file is kept.
const maxLogBytes = 1 << 20

func getStateDir() string {
	return filepath.Join(paths.GetEnvDirectory("XDG_STATE_HOME", ".local/state"), "wtjanitor")
}

// GetLogPath returns the path of the log, which has one JSON object per line.
func GetLogPath() string { return filepath.Join(getStateDir(), "log.jsonl") }

func getLastRunPath() string { return filepath.Join(getStateDir(), "last-run.json") }

// Entry is one line of the log.
type Entry struct {
	Time   time.Time `json:"time"`
	Action string    `json:"action"`
	Path   string    `json:"path,omitempty"`
	Bytes  int64     `json:"bytes,omitempty"`
	Detail string    `json:"detail,omitempty"`
}

// GetTimestamp returns the current time as the log stores it: UTC, in whole seconds.
func GetTimestamp() time.Time { return time.Now().UTC().Truncate(time.Second) }

// Append writes entry with the current time.
func Append(entry Entry) error {
	entry.Time = GetTimestamp()
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	logPath := GetLogPath()
	if err := os.MkdirAll(filepath.Dir(logPath), 0o700); err != nil {
		return err
	}
	if info, err := disk.Lstat(logPath); err == nil && info.Size+int64(len(line)) >= maxLogBytes {
		if err := os.Rename(logPath, logPath+".1"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// Run is a scheduled run. It has no Finished time while it runs, or if it was killed.
type Run struct {
	Started    time.Time  `json:"started"`
	Finished   *time.Time `json:"finished"`
	ExitCode   int        `json:"exit_code"`
	FreedBytes int64      `json:"freed_bytes"`
	Failures   []string   `json:"failures"`
}

// SaveRun replaces the record of the last run.
func SaveRun(run Run) error {
	text, err := json.Marshal(run)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(getStateDir(), 0o700); err != nil {
		return err
	}
	return disk.WriteDurably(getLastRunPath(), text)
}

// ReadLastRun returns nil if no run is recorded.
func ReadLastRun() (*Run, error) {
	var run *Run
	err := textfile.ReadPlainJSON(getLastRunPath(), &run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return run, err
}
