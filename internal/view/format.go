package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/term"
	"wtjanitor/internal/units"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

func formatSize(bytes int64) string { return units.FormatSize(bytes) }

// formatEstimate prefixes "~" to a size that was extrapolated from a sample.
func formatEstimate(bytes int64, isEstimated bool) string {
	if isEstimated && bytes != 0 {
		return "~" + formatSize(bytes)
	}
	return formatSize(bytes)
}

// FormatCount returns count followed by noun, in the plural unless count is 1.
func FormatCount(count int, noun string) string {
	return humanize.Comma(int64(count)) + " " + english.PluralWord(count, noun, "")
}

// FormatAlternatives returns "a, b or c".
func FormatAlternatives(items []string) string { return english.WordSeries(items, "or") }

// FormatList joins the first few items with commas, and counts the rest.
func FormatList(items []string) string { return units.FormatList(items, ", ") }

// formatAge returns the time elapsed since start, in its largest whole unit.
func formatAge(start time.Time) string {
	age := max(0, time.Since(start))
	switch {
	case age >= units.Day:
		return fmt.Sprintf("%dd", age/units.Day)
	case age >= time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dm", age/time.Minute)
	}
}

// formatTimeAndAge returns the local date and time, followed by the age.
func formatTimeAndAge(timestamp time.Time) string {
	return timestamp.Local().Format(time.DateTime) + ", " + formatAge(timestamp) + " ago"
}

// toTimestamp converts a time for JSON: UTC in whole seconds, or nil for the zero time.
func toTimestamp(value time.Time) *time.Time {
	if value.IsZero() {
		return nil
	}
	return new(value.UTC().Truncate(time.Second))
}

// formatPath abbreviates the home directory to "~".
func formatPath(path string) string {
	if home := paths.GetHome(); home != "/" && disk.IsWithin(path, home) {
		return "~" + strings.TrimPrefix(path, home)
	}
	return path
}

// formatRelativePath returns path relative to dir if dir contains it, and otherwise formatPath(path).
func formatRelativePath(dir, path string) string {
	if relativePath, ok := strings.CutPrefix(path, dir+"/"); ok {
		return relativePath
	}
	return formatPath(path)
}

// formatShellCommand quotes args so that the command can be pasted into a shell.
func formatShellCommand(args ...string) string { return shellescape.QuoteCommand(args) }

// FormatCommand returns a wtjanitor command. It splits fixedArgs at spaces, and quotes each of args.
func FormatCommand(fixedArgs string, args ...string) string {
	return formatShellCommand(slices.Concat([]string{"wtjanitor"}, strings.Fields(fixedArgs), args)...)
}

// formatCommandIn returns a shell line that runs command in dir.
func formatCommandIn(dir, command string) string {
	return shortenCommand(formatShellCommand("cd", dir)) + " && " + command
}

// shortenCommand makes the paths below the working directory relative. It leaves a command
// with quoted arguments unchanged.
func shortenCommand(command string) string {
	workingDir := disk.ResolvePath(".")
	if strings.Contains(command, "'") || workingDir == "/" {
		return command
	}
	return strings.ReplaceAll(command, " "+workingDir+"/", " ./")
}

func newPlainRow(cells ...string) []term.Styled { return mapSlice(cells, term.Plain.Apply) }
