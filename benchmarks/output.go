package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"wtjanitor/internal/disk"
)

// outputParser extracts the byte count that a tool reported in its output.
type outputParser func(ctx context.Context, env *environment, output string) (int64, error)

// newTotalParser returns a parser for field in the totals of wtjanitor's report.
func newTotalParser(field string) outputParser {
	return func(_ context.Context, _ *environment, output string) (int64, error) {
		var report struct {
			Repositories []struct{ Totals map[string]int64 }
		}
		err := json.Unmarshal([]byte(output), &report)
		if err != nil || len(report.Repositories) != 1 {
			return 0, errors.Join(errors.New("expected a report on one repository"), err)
		}
		return report.Repositories[0].Totals[field], nil
	}
}

func parseKibibytes(output string, err error) (int64, error) {
	count, parseErr := strconv.ParseInt(numberPattern.FindString(output), 10, 64)
	return count << 10, errors.Join(err, parseErr)
}

func parseDuOutput(_ context.Context, _ *environment, output string) (int64, error) {
	return parseKibibytes(output, nil)
}

var (
	numberPattern      = regexp.MustCompile(`\d+`)
	colorEscapePattern = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

func parseLastLine(_ context.Context, _ *environment, output string) (int64, error) {
	output = strings.TrimSpace(colorEscapePattern.ReplaceAllString(output, ""))
	return strconv.ParseInt(numberPattern.FindString(output[strings.LastIndexByte(output, '\n')+1:]), 10, 64)
}

// sumJdupesDuplicates lists the duplicates, untimed, and adds up their blocks, since
// jdupes's own summary counts apparent sizes. Btrfs cannot share its inline files.
func sumJdupesDuplicates(ctx context.Context, env *environment, _ string) (bytes int64, err error) {
	const maxBtrfsInlineSize = 2048
	filesystem, err := disk.StatFilesystem(env.getMainCheckout())
	if err != nil {
		return 0, err
	}
	command := env.buildCommand(ctx, "jdupes -rq .")
	stdout, err := command.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := command.Start(); err != nil {
		return 0, err
	}
	isFirstInSet := true
	seenInodes := map[uint64]bool{}
	for lines := bufio.NewScanner(stdout); lines.Scan(); isFirstInSet = lines.Text() == "" {
		info, err := disk.Lstat(filepath.Join(env.getMainCheckout(), lines.Text()))
		if err != nil || !info.IsRegular() || seenInodes[info.Ino] {
			continue
		}
		if info.LinkCount > 1 {
			seenInodes[info.Ino] = true
		}
		if !isFirstInSet && (filesystem.Type != "btrfs" || info.Size > maxBtrfsInlineSize) {
			bytes += info.GetAllocatedBytes()
		}
	}
	if err := command.Wait(); err != nil {
		return 0, fmt.Errorf("jdupes: %w", err)
	}
	return bytes, nil
}
