package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Scheduler is one of the systems that can run the job. Each holds at most one entry.
type Scheduler interface {
	GetName() string
	// FormatEntry returns the configuration that runs command daily, at low priority.
	FormatEntry(command []string) (string, error)
	// Install adds the entry, or replaces the installed one.
	Install(ctx context.Context, entry string) error
	// ReadEntry returns the installed entry, or "".
	ReadEntry(ctx context.Context) (string, error)
	Remove(ctx context.Context) error
	// CheckReadiness returns the reason that the entry may not run on this machine, if any.
	CheckReadiness(ctx context.Context) Warning
}

// ListSchedulers returns every scheduler, this platform's default first.
func ListSchedulers() []Scheduler {
	if runtime.GOOS == "darwin" {
		return []Scheduler{launchd{}, cron{}, systemd{}}
	}
	return []Scheduler{cron{}, systemd{}, launchd{}}
}

// SelectSchedulers returns the scheduler with the given name, or all of them if name is empty.
func SelectSchedulers(name string) []Scheduler {
	return slices.DeleteFunc(ListSchedulers(), func(scheduler Scheduler) bool { return name != "" && scheduler.GetName() != name })
}

// BuildEntry returns the scheduler's entry for running this program on the job.
func BuildEntry(scheduler Scheduler) (string, error) {
	binary, err := findStableBinary()
	if err != nil {
		return "", err
	}
	command := []string{binary, "schedule", "run", GetJobPath()}
	for _, arg := range command {
		if !utf8.ValidString(arg) || strings.ContainsFunc(arg, unicode.IsControl) {
			return "", fmt.Errorf("invalid path %q for a scheduler entry: expected UTF-8 without control characters", arg)
		}
	}
	return scheduler.FormatEntry(command)
}

// FindInstalled returns the first of the schedulers that holds an entry, or nil.
func FindInstalled(ctx context.Context, schedulers []Scheduler) (Scheduler, string, error) {
	var errs error
	for _, scheduler := range schedulers {
		entry, err := scheduler.ReadEntry(ctx)
		if entry != "" {
			return scheduler, entry, nil
		}
		errs = errors.Join(errs, err)
	}
	return nil, "", errs
}

// Install makes job the daily sweep, and leaves the entry in no other scheduler.
// The job is saved last, so a failure leaves an earlier sweep as it was.
func Install(ctx context.Context, scheduler Scheduler, entry string, job Job) error {
	if err := scheduler.Install(ctx, entry); err != nil {
		return err
	}
	if err := job.Save(); err != nil {
		return err
	}
	others := slices.DeleteFunc(ListSchedulers(), func(other Scheduler) bool { return other == scheduler })
	if previous, _, _ := FindInstalled(ctx, others); previous != nil { // a scheduler that cannot be queried was not used
		return previous.Remove(ctx)
	}
	return nil
}

// Remove deletes the scheduler's entry, and the job.
func Remove(ctx context.Context, scheduler Scheduler) error {
	if err := scheduler.Remove(ctx); err != nil {
		return err
	}
	return removeFiles(GetJobPath())
}

// runProgram returns the standard output of program. Its error includes the standard error.
func runProgram(ctx context.Context, input string, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "LC_ALL=C")
	command.Stdin = strings.NewReader(input)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}
