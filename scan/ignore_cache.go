package scan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/textfile"
)

// ignoreCache shares check-ignore results between worktrees that would send git an
// identical query. With many small worktrees, starting git for each dominates a scan.
type ignoreCache struct {
	results sync.Map // ignoreCacheKey to *ignoreResult
}

type ignoreResult struct {
	mutex     sync.Mutex
	isIgnored []bool
}

// ignoreCacheKey is a digest of the queried paths, which of them are directories,
// and every .gitignore above them. It is zero if these do not determine the result.
type ignoreCacheKey [sha256.Size]byte

// checkEntries reports for each of entries whether git ignores it in w.
func (c *ignoreCache) checkEntries(w *WorktreeSnapshot, checker *git.IgnoreChecker, entries []unindexedEntry) ([]bool, error) {
	paths := make([]string, len(entries))
	// Git precomposes the names that it reads from a directory, but not those on its standard input.
	folding := git.Folding{NormalizesUnicode: w.Repo.Config.GetFolding().NormalizesUnicode}
	for i, entry := range entries {
		paths[i] = folding.Fold(entry.relativePath)
	}
	key := computeIgnoreCacheKey(w, entries)
	if key == (ignoreCacheKey{}) {
		return checker.CheckPaths(paths)
	}
	cached, _ := c.results.LoadOrStore(key, new(ignoreResult))
	result := cached.(*ignoreResult)
	result.mutex.Lock()
	defer result.mutex.Unlock()
	if result.isIgnored != nil {
		return result.isIgnored, nil
	}
	isIgnored, err := checker.CheckPaths(paths)
	// If a rule changed while git was reading, the result is invalid for other worktrees.
	if err == nil && computeIgnoreCacheKey(w, entries) == key {
		result.isIgnored = isIgnored
	}
	return isIgnored, err
}

func computeIgnoreCacheKey(w *WorktreeSnapshot, entries []unindexedEntry) ignoreCacheKey {
	if mayHaveOwnIgnoreRules(w) {
		return ignoreCacheKey{}
	}
	digest := sha256.New()
	visited := map[*disk.Dir]bool{}
	for _, entry := range entries {
		_, _ = fmt.Fprintf(digest, "%s\x00%t\x00", entry.relativePath, entry.dir != nil)
		for dir := entry.getParent(); dir != nil && !visited[dir]; dir = dir.Parent {
			visited[dir] = true
			// Open it by path, as git does, because the filesystem may be case-insensitive.
			rules, err := readIgnoreFile(filepath.Join(dir.Path(), ".gitignore"))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return ignoreCacheKey{}
			}
			_, _ = fmt.Fprintf(digest, "%d\x00%s", len(rules), rules)
		}
	}
	return ignoreCacheKey(digest.Sum(nil))
}

// mayHaveOwnIgnoreRules reports whether the configured ignore rules of w can differ
// from those of other worktrees.
func mayHaveOwnIgnoreRules(w *WorktreeSnapshot) bool {
	for key := range w.Repo.Config {
		if strings.HasPrefix(key, "includeif.") {
			return true
		}
	}
	excludesFile, isSet := w.Repo.Config.Get("core.excludesFile")
	isRelative := isSet && !filepath.IsAbs(excludesFile) && !strings.HasPrefix(excludesFile, "~")
	return isRelative || w.Admin.Contains("config.worktree")
}

// readIgnoreFile returns the raw bytes at path. Like git, it does not follow a symlink.
func readIgnoreFile(path string) ([]byte, error) {
	handle, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	rules, err := io.ReadAll(io.LimitReader(handle, textfile.MaxBytes))
	if len(rules) == textfile.MaxBytes {
		return nil, fmt.Errorf("%s reaches the limit of %d bytes", path, textfile.MaxBytes)
	}
	return rules, err
}
