package schedule

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// systemd is a user timer, which catches up after downtime by itself.
type systemd struct{}

const (
	// SystemdTimer is the name of the timer unit.
	SystemdTimer = "wtjanitor.timer"
	timerUnit    = `[Unit]
Description=Daily sweep of stale git worktrees

[Timer]
OnCalendar=daily
RandomizedDelaySec=1h
Persistent=true

[Install]
WantedBy=timers.target
`
	serviceUnitPrefix = `[Unit]
Description=Sweep stale git worktrees

[Service]
Type=oneshot
IOSchedulingClass=idle
ExecStart=`
)

func getUnitPath(name string) string { return filepath.Join(getConfigHome(), "systemd", "user", name) }

func getServicePath() string { return getUnitPath("wtjanitor.service") }

func (systemd) GetName() string { return "systemd" }

var systemdEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`, `$`, `$$`)

// FormatEntry returns the service. With nice as the program, wtjanitor is an argument: systemd
// refuses a program whose own path holds quotes, and expands no $$ in it.
func (systemd) FormatEntry(command []string) (string, error) {
	args := []string{"/usr/bin/nice -n 19"}
	for _, arg := range command {
		args = append(args, `"`+systemdEscaper.Replace(arg)+`"`)
	}
	return serviceUnitPrefix + strings.Join(args, " ") + "\n", nil
}

func runSystemctl(ctx context.Context, args ...string) error {
	_, err := runProgram(ctx, "", "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (systemd) Install(ctx context.Context, entry string) error {
	previous, err := readEntryFile(getServicePath())
	if err != nil {
		return err
	}
	err = errors.Join(writeFile(getServicePath(), entry), writeFile(getUnitPath(SystemdTimer), timerUnit))
	if err == nil {
		err = runSystemctl(ctx, "daemon-reload")
	}
	if err == nil {
		err = runSystemctl(ctx, "enable", "--now", SystemdTimer)
	}
	switch {
	case err == nil:
		return nil
	case previous != "":
		return errors.Join(err, writeFile(getServicePath(), previous))
	}
	return errors.Join(err, removeFiles(getServicePath(), getUnitPath(SystemdTimer)))
}

func (systemd) ReadEntry(context.Context) (string, error) { return readEntryFile(getServicePath()) }

func (systemd) Remove(ctx context.Context) error {
	disableErr := runSystemctl(ctx, "disable", "--now", SystemdTimer)
	removeErr := removeFiles(getServicePath(), getUnitPath(SystemdTimer))
	reloadErr := runSystemctl(ctx, "daemon-reload")
	return errors.Join(disableErr, removeErr, reloadErr)
}

func (systemd) CheckReadiness(ctx context.Context) Warning {
	if runSystemctl(ctx, "is-active", "--quiet", SystemdTimer) != nil {
		return TimerInactive
	}
	return NoWarning
}

func readEntryFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}
