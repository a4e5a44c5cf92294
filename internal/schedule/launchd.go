package schedule

import (
	"context"
	"errors"
	"html"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"wtjanitor/internal/paths"
)

// launchd is a user agent, which fires on waking if it was missed in sleep. A
// run missed while the machine was off is lost, so it too fires hourly.
type launchd struct{}

const launchdLabel = "local.wtjanitor.sweep"

func getPlistPath() string {
	return filepath.Join(paths.GetHome(), "Library", "LaunchAgents", launchdLabel+".plist")
}

func getLaunchdDomain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func (launchd) GetName() string { return "launchd" }

func (launchd) FormatEntry(command []string) (string, error) {
	var arguments strings.Builder
	for _, arg := range command {
		arguments.WriteString("    <string>" + html.EscapeString(arg) + "</string>\n")
	}
	return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>` + launchdLabel + `</string>
  <key>ProgramArguments</key>
  <array>
` + arguments.String() + `    <string>--when-due</string>
  </array>
  <key>StartCalendarInterval</key><dict><key>Minute</key><integer>17</integer></dict>
  <key>ProcessType</key><string>Background</string>
  <key>Nice</key><integer>19</integer>
  <key>LowPriorityIO</key><true/>
</dict>
</plist>
`, nil
}

func unloadAgent(ctx context.Context) {
	_, _ = runProgram(ctx, "", "launchctl", "bootout", getLaunchdDomain()+"/"+launchdLabel) // fails if it is not loaded
}

func loadAgent(ctx context.Context, entry string) error {
	if err := writeFile(getPlistPath(), entry); err != nil {
		return err
	}
	unloadAgent(ctx)
	_, err := runProgram(ctx, "", "launchctl", "bootstrap", getLaunchdDomain(), getPlistPath())
	return err
}

func (launchd) Install(ctx context.Context, entry string) error {
	previous, err := readEntryFile(getPlistPath())
	if err != nil {
		return err
	}
	err = loadAgent(ctx, entry)
	switch {
	case err == nil:
		return nil
	case previous != "":
		return errors.Join(err, loadAgent(ctx, previous))
	default:
		return errors.Join(err, removeFiles(getPlistPath()))
	}
}

func (launchd) ReadEntry(context.Context) (string, error) { return readEntryFile(getPlistPath()) }

func (launchd) Remove(ctx context.Context) error {
	unloadAgent(ctx)
	return removeFiles(getPlistPath())
}

func (launchd) CheckReadiness(context.Context) Warning {
	return NeedsFullDiskAccess
}
