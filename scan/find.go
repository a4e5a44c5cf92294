package scan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/artifact"
	"wtjanitor/internal/config"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/paths"
)

// SearchResult is the result of a search for repositories.
type SearchResult struct {
	// Locations lists each repository once, sorted by GitDir.
	Locations []Location
	// Errors has an entry for each path that could not be searched or resolved.
	Errors []error
}

// Location identifies a repository.
type Location struct {
	GitDir string
	// SearchPath is the directory through which the repository was found.
	SearchPath string
	// IsNamed is true if the user gave a path in the repository, and false if a
	// search of an ancestor directory found it.
	IsNamed bool
}

// Locate returns the repository that contains path, or git.ErrNotRepository, or an *OrphanError.
func Locate(ctx context.Context, path string) (Location, error) {
	dir := disk.ResolvePath(path)
	info, err := os.Stat(dir)
	if err != nil {
		return Location{}, fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	gitDir, err := git.FindCommonDir(ctx, dir)
	if err != nil {
		if orphan := findOrphanError(dir); orphan != nil {
			return Location{}, orphan
		}
		return Location{}, fmt.Errorf("%s: %w", dir, err)
	}
	return Location{GitDir: gitDir, SearchPath: dir, IsNamed: true}, nil
}

// Locator is LocateOwner with a cache, so that git runs once for all linked worktrees of
// a repository. The zero value is ready to use.
type Locator struct {
	locationsByKey map[string]Location
}

// LocateOwner returns the result of the function LocateOwner for path.
func (l *Locator) LocateOwner(ctx context.Context, path string) (Location, error) {
	dir := disk.ResolvePath(path)
	key, isOrphan := identifyRepository(dir)
	if isOrphan {
		return LocateOwner(ctx, path)
	}
	if location, isCached := l.locationsByKey[key]; isCached {
		location.SearchPath = dir
		return location, nil
	}
	location, err := LocateOwner(ctx, path)
	if err == nil && location.SearchPath == dir {
		if l.locationsByKey == nil {
			l.locationsByKey = map[string]Location{}
		}
		l.locationsByKey[key] = location
	}
	return location, err
}

// Find returns the repository that contains each of searchPaths or, for a path
// outside any repository, the repositories below it.
func Find(ctx context.Context, searchPaths []string) SearchResult {
	var result SearchResult
	for _, path := range searchPaths {
		location, err := LocateOwner(ctx, path)
		switch {
		case err == nil:
			result.Locations = append(result.Locations, location)
		case errors.Is(err, git.ErrNotRepository):
			result.searchBelow(ctx, disk.ResolvePath(path))
		default:
			result.Errors = append(result.Errors, err)
		}
	}
	result.Locations = deduplicateLocations(result.Locations)
	return result
}

// FindEverywhere returns the repositories below the wtjanitor.root directories,
// and those that have a worktree in an agent root.
func FindEverywhere(ctx context.Context) SearchResult {
	userConfig, err := git.ReadUserConfig(ctx)
	if err != nil {
		return SearchResult{Errors: []error{err}}
	}
	settings, _ := config.Load(userConfig, paths.GetHome()) // each repository reports invalid settings
	var result SearchResult
	for _, root := range settings.Roots {
		if _, err := os.Stat(root); err != nil {
			result.Errors = append(result.Errors, fmt.Errorf("wtjanitor.root: %w", err))
		}
		result.searchBelow(ctx, root)
	}
	for _, root := range settings.AgentRoots {
		result.searchBelow(ctx, root)
	}
	for _, root := range agent.ListUserRoots() {
		result.searchBelow(ctx, root.Path)
	}
	result.Locations = deduplicateLocations(result.Locations)
	return result
}

// Merge returns the union of r and other.
func (r SearchResult) Merge(other SearchResult) SearchResult {
	return SearchResult{
		Locations: deduplicateLocations(slices.Concat(r.Locations, other.Locations)),
		Errors:    slices.Concat(r.Errors, other.Errors),
	}
}

// deduplicateLocations sorts locations in place and keeps one per GitDir,
// preferring one that has IsNamed set.
func deduplicateLocations(locations []Location) []Location {
	slices.SortStableFunc(locations, func(a, b Location) int {
		switch {
		case a.GitDir != b.GitDir || a.IsNamed == b.IsNamed:
			return strings.Compare(a.GitDir, b.GitDir)
		case a.IsNamed:
			return -1
		default:
			return 1
		}
	})
	return slices.CompactFunc(locations, func(a, b Location) bool { return a.GitDir == b.GitDir })
}

// searchBelow appends the repositories below root.
func (r *SearchResult) searchBelow(ctx context.Context, root string) {
	dirs := findCandidateDirs(ctx, root)
	errs := make([]error, len(dirs))
	locations := make([]Location, len(dirs))
	iter.ForEachIdx(dirs, func(i int, dir *string) {
		locations[i], errs[i] = Locate(ctx, *dir)
	})
	for i, location := range locations {
		location.IsNamed = false
		if errs[i] == nil {
			r.Locations = append(r.Locations, location)
		} else if !errors.Is(errs[i], git.ErrNotRepository) {
			r.Errors = append(r.Errors, errs[i])
		}
	}
}

// findCandidateDirs returns one directory for each repository below root, so that
// git runs once per repository and not once per worktree.
func findCandidateDirs(ctx context.Context, root string) []string {
	var mutex sync.Mutex
	dirsByRepository := map[string]string{}
	home := paths.Expand("~", "/")
	// On macOS, opening these asks the user for permission, and a repository in the trash is deleted.
	skippedDirs := []string{filepath.Join(home, "Library"), filepath.Join(home, ".Trash")}
	disk.Search(ctx, root, skippedDirs, func(dir string, names []string) bool {
		isCheckout := slices.Contains(names, ".git")
		isBare := slices.Contains(names, "HEAD") && slices.Contains(names, "objects")
		if !isCheckout && !isBare {
			return filepath.Base(dir) != artifact.NodeModules.Name
		}
		key, isOrphan := identifyRepository(dir)
		if isOrphan {
			return false
		}
		mutex.Lock()
		defer mutex.Unlock()
		previous, isKnown := dirsByRepository[key]
		hasWorktrees := isCheckout || slices.Contains(names, "worktrees")
		if hasWorktrees && (!isKnown || dir < previous) {
			dirsByRepository[key] = dir
		}
		// A dotfiles repository in the home directory must not hide the projects below it.
		return dir == root && root == home
	})
	return slices.Sorted(maps.Values(dirsByRepository))
}

// identifyRepository returns a key that all linked worktrees of a repository share.
// isOrphan is true if the .git file in dir names an admin directory that does not exist.
func identifyRepository(dir string) (key string, isOrphan bool) {
	adminDir, err := git.ReadGitFile(filepath.Join(dir, ".git"))
	switch {
	case err != nil:
		return dir, false
	case !disk.Exists(adminDir):
		return "", true
	case filepath.Base(filepath.Dir(adminDir)) == "worktrees":
		return filepath.Dir(adminDir), false
	default:
		return adminDir, false
	}
}
