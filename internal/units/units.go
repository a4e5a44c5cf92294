// Package units parses and formats durations, byte sizes and free-space targets.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Day is the unit of cleanupPeriodDays.
const Day = 24 * time.Hour

var durationUnits = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": Day, "w": 7 * Day}

// ParseDuration reads 30d, 2w, 12h, 90m or 0. It rejects a bare number, and a
// capital M, which might mean months.
func ParseDuration(text string) (time.Duration, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "0" {
		return 0, nil
	}
	digits := strings.TrimRight(trimmed, "mhdwHDW")
	unit, isKnownUnit := durationUnits[strings.ToLower(trimmed[len(digits):])]
	count, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
	if !isKnownUnit || err != nil {
		return 0, fmt.Errorf("%q is not a duration; write 30d, 2w, 12h, 90m (minutes) or 0", text)
	}
	return MultiplyDuration(int64(count), unit), nil
}

// MultiplyDuration returns count times unit, saturating instead of overflowing.
func MultiplyDuration(count int64, unit time.Duration) time.Duration {
	return time.Duration(min(count, math.MaxInt64/int64(unit))) * unit
}

// FormatDuration formats d in the syntax that ParseDuration accepts.
func FormatDuration(d time.Duration) string {
	for _, name := range []string{"d", "h", "m"} {
		if d > 0 && d%durationUnits[name] == 0 {
			return strconv.FormatInt(int64(d/durationUnits[name]), 10) + name
		}
	}
	return "0"
}

// sizePattern allows at most two decimals: before three digits, the point might be a thousands separator.
var sizePattern = regexp.MustCompile(`^\d+(\.\d{1,2})? ?[A-Za-z]+$`)

// ParseSize reads a size with a unit, such as 500MB or 1.5GiB, or 0.
func ParseSize(text string) (int64, error) {
	trimmed := strings.TrimSpace(text)
	size, err := humanize.ParseBytes(trimmed)
	if trimmed != "0" && (err != nil || size > math.MaxInt64 || !sizePattern.MatchString(trimmed)) {
		return 0, fmt.Errorf("%q is not a size; write 500MB, 20GB or 1.5GiB", text)
	}
	return int64(size), nil
}

// FormatSize formats bytes in IEC units, with three significant digits.
func FormatSize(bytes int64) string {
	if bytes < 0 {
		return "-" + FormatSize(-bytes)
	}
	return humanize.IBytesN(uint64(bytes), 3)
}

// FormatList joins the first few items, and counts the rest.
func FormatList(items []string, separator string) string {
	const maxItems = 4
	if len(items) <= maxItems+1 {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:maxItems], separator), len(items)-maxItems)
}

// FreeSpaceTarget is an amount of free space: bytes, or a percentage of the filesystem.
type FreeSpaceTarget struct {
	Bytes   int64
	Percent float64
}

// ParseFreeSpaceTarget reads a size or a percentage, such as 15%.
func ParseFreeSpaceTarget(text string) (FreeSpaceTarget, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if !isPercent {
		size, err := ParseSize(text)
		if err != nil {
			err = fmt.Errorf("%w, or a percentage such as 15%%", err)
		}
		return FreeSpaceTarget{Bytes: size}, err
	}
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	isInRange := percent >= 0 && percent <= 100 // false for NaN
	if err != nil || !isInRange {
		return FreeSpaceTarget{}, fmt.Errorf("%q is not a percentage; write one from 0%% to 100%%, such as 15%% or 7.5%%", text)
	}
	return FreeSpaceTarget{Percent: percent}, nil
}

// ToBytes returns the target in bytes for a filesystem of totalBytes.
func (t FreeSpaceTarget) ToBytes(totalBytes int64) int64 {
	return t.Bytes + int64(t.Percent/100*float64(totalBytes))
}
