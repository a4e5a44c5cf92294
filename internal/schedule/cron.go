package schedule

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"wtjanitor/internal/procs"

	"al.essio.dev/pkg/shellescape"
)

// cron skips triggers while the machine sleeps, so its entry fires hourly with --when-due.
type cron struct{}

const (
	cronMarker          = " # wtjanitor: daily sweep"
	maxCronCommandBytes = 990
)

func (cron) GetName() string { return "cron" }

// cronEscaper hides % from cron, which reads it as a line break even in quotes.
// Cron gives a backslash meaning before % and before another backslash, so empty
// quotes follow each one; shell quoting has put all of them inside quotes.
var cronEscaper = strings.NewReplacer(`\`, `\''`, `%`, `\%`)

func (cron) FormatEntry(command []string) (string, error) {
	line := "nice -n 19 " + cronEscaper.Replace(shellescape.QuoteCommand(command)) + " --when-due" + cronMarker
	if len(line) > maxCronCommandBytes {
		return "", &CommandTooLongError{Bytes: len(line), MaxBytes: maxCronCommandBytes}
	}
	return "17 * * * * " + line + "\n", nil
}

// readCrontab returns the user's lines. An unreadable crontab is an error, never an
// empty one, which Install would overwrite. Only crontab's message tells the two apart.
func readCrontab(ctx context.Context) ([]string, error) {
	table, err := runProgram(ctx, "", "crontab", "-l")
	if err != nil && strings.Contains(err.Error(), "no crontab for") {
		return nil, nil
	}
	return slices.Collect(strings.Lines(table)), err
}

func isWtjanitorEntry(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, "\n"), cronMarker) && !strings.HasPrefix(strings.TrimSpace(line), "#")
}

func (cron) Install(ctx context.Context, entry string) error {
	lines, err := readCrontab(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return ErrCronNotInstalled
	}
	if err != nil {
		return err
	}
	otherLines := strings.Join(slices.DeleteFunc(lines, isWtjanitorEntry), "")
	if otherLines != "" && !strings.HasSuffix(otherLines, "\n") {
		otherLines += "\n"
	}
	_, err = runProgram(ctx, otherLines+entry, "crontab", "-")
	return err
}

func (cron) ReadEntry(ctx context.Context) (string, error) {
	lines, err := readCrontab(ctx)
	if index := slices.IndexFunc(lines, isWtjanitorEntry); index >= 0 {
		return lines[index], nil
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", nil
	}
	return "", err
}

func (c cron) Remove(ctx context.Context) error { return c.Install(ctx, "") }

func (cron) CheckReadiness(ctx context.Context) Warning {
	table, err := procs.List(ctx)
	isDaemon := func(p procs.Process) bool {
		return slices.Contains([]string{"cron", "crond", "fcron", "launchd"}, p.Program) || len(p.Args) > 0 && p.Args[0] == "/sbin/launchd"
	}
	if err != nil || slices.ContainsFunc(table.Processes, isDaemon) {
		return NoWarning
	}
	return NoCronDaemon
}
