package schedule

import (
	"errors"
	"fmt"
)

// Warning is a reason that an installed entry may not run.
type Warning uint8

// The values of Warning.
const (
	NoWarning Warning = iota
	NoCronDaemon
	TimerInactive
	NeedsFullDiskAccess
)

// ErrCronNotInstalled means that crontab is not on the PATH.
var ErrCronNotInstalled = errors.New("cron is not installed")

// CommandTooLongError means that the entry exceeds cron's limit on the length of a command.
type CommandTooLongError struct {
	Bytes    int
	MaxBytes int
}

func (e *CommandTooLongError) Error() string {
	return fmt.Sprintf("the command would take %d bytes, and cron allows %d", e.Bytes, e.MaxBytes)
}

// TemporaryBinaryError means that go run built the executable, and will delete it.
type TemporaryBinaryError struct{ Path string }

func (e *TemporaryBinaryError) Error() string { return e.Path + " is a temporary build" }

// PathNotScheduledError means that the job does not contain Path.
type PathNotScheduledError struct{ Path string }

func (e *PathNotScheduledError) Error() string { return e.Path + " is not among the scheduled paths" }
