package scan

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wtjanitor/internal/disk"
)

var (
	reflogLinePattern = regexp.MustCompile(`^[0-9a-f]{40,64} [0-9a-f]{40,64} [^\t]*> (\d{1,18}) [+-]\d{4}`)
	objectIDPattern   = regexp.MustCompile(`\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b`)
)

// readLastReflogTime returns the timestamp of the newest entry in HEAD's reflog, or
// the zero time. The file's mtime is unsuitable because git gc rewrites the file.
func readLastReflogTime(ctx context.Context, w *WorktreeSnapshot) (time.Time, error) {
	reflog, found := w.Admin.FileAtPath("logs/HEAD")
	if found {
		// Parsing saves one git process per worktree. Git is the fallback.
		if timestamp, ok := parseReflogTime(readTail(reflog)); ok || reflog.Size == 0 {
			return timestamp, nil
		}
	}
	if w.Head == "" || !found && !usesReftable(w) {
		return time.Time{}, nil
	}
	entries, err := w.Git().ReadHeadReflog(ctx, 1)
	if len(entries) == 0 {
		return time.Time{}, err
	}
	return entries[0].Time, nil
}

// readTail returns the last 4 KiB of file, or nil if it cannot be read.
func readTail(file disk.File) []byte {
	handle, err := file.Open()
	if err != nil {
		return nil
	}
	defer handle.Close()
	tail := make([]byte, min(file.Size, 4096))
	if _, err := handle.ReadAt(tail, file.Size-int64(len(tail))); err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	return tail
}

// parseReflogTime returns the timestamp in the last line of tail.
func parseReflogTime(tail []byte) (time.Time, bool) {
	tail = bytes.TrimSuffix(tail, []byte("\n"))
	match := reflogLinePattern.FindSubmatch(tail[bytes.LastIndexByte(tail, '\n')+1:])
	if match == nil {
		return time.Time{}, false
	}
	seconds, err := strconv.ParseInt(string(match[1]), 10, 64)
	return time.Unix(seconds, 0), err == nil
}

// ListReflogCommits returns the commits, other than HEAD, that the admin directory
// names: own from the reflog and pseudo-refs, and fetched from FETCH_HEAD.
func (w *WorktreeSnapshot) ListReflogCommits(ctx context.Context) (own, fetched []string, err error) {
	var ownIDs, fetchedIDs []string
	if usesReftable(w) {
		entries, err := w.Git().ReadHeadReflog(ctx, -1)
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			ownIDs = append(ownIDs, entry.ID)
		}
	}
	for _, ref := range w.privateRefs {
		ownIDs = append(ownIDs, ref.ID)
	}
	for file := range w.Admin.AllFiles() {
		if !strings.HasSuffix(file.Name(), "HEAD") || !file.IsRegular() {
			continue
		}
		content, err := os.ReadFile(file.Path())
		if err != nil {
			return nil, nil, err
		}
		ids := objectIDPattern.FindAllString(string(content), -1)
		if file.Name() == "FETCH_HEAD" {
			fetchedIDs = ids
		} else {
			ownIDs = append(ownIDs, ids...)
		}
	}
	own, err = resolveCommitsExceptHead(ctx, w.Worktree, ownIDs)
	if err != nil {
		return nil, nil, err
	}
	fetched, err = resolveCommitsExceptHead(ctx, w.Worktree, fetchedIDs)
	return own, fetched, err
}

// resolveCommitsExceptHead returns the existing commits that ids name, without w.Head.
func resolveCommitsExceptHead(ctx context.Context, w *Worktree, ids []string) ([]string, error) {
	var revisions []string
	for _, id := range sortUnique(ids) {
		if id != w.Head && strings.Trim(id, "0") != "" {
			revisions = append(revisions, id+"^{commit}")
		}
	}
	if len(revisions) == 0 {
		return nil, nil
	}
	commits, err := w.Repo.Git.ResolveRevisions(ctx, revisions...)
	return slices.DeleteFunc(commits, func(id string) bool { return id == "" }), err
}

// sortUnique returns a sorted copy of values without duplicates.
func sortUnique(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
