package cli

import (
	"context"
	"errors"
	"fmt"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"

	"github.com/spf13/cobra"
)

// searchScope holds the PATH arguments and --all.
type searchScope struct {
	paths []string
	isAll bool
	// searchesWorkingDir makes an empty scope search below the working directory.
	// Otherwise an empty scope is valid only inside a repository.
	searchesWorkingDir bool
}

func (s *searchScope) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&s.isAll, "all", false, "search the wtjanitor.root directories and the agents' own directories")
	command.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
}

// formatArgs returns the arguments that give a suggested command the same scope.
func (s *searchScope) formatArgs() []string {
	if s.isAll {
		return append([]string{"--all"}, s.paths...)
	}
	return s.paths
}

// findRepositories fails if the scope contains no repository, except with --all.
func (s *searchScope) findRepositories(ctx context.Context) (scan.SearchResult, error) {
	found, err := runWithGitVersionCheck(ctx, func() (scan.SearchResult, error) { return s.search(ctx) })
	switch {
	case err != nil || len(found.Locations) > 0 || s.isAll:
		return found, err
	case len(found.Errors) > 0:
		return found, errors.Join(found.Errors...)
	}
	firstPath := "."
	if len(s.paths) > 0 {
		firstPath = s.paths[0]
	}
	return found, fmt.Errorf("%s: not a git repository, and none is below it", disk.ResolvePath(firstPath))
}

func (s *searchScope) search(ctx context.Context) (scan.SearchResult, error) {
	switch {
	case s.isAll:
		return scan.FindEverywhere(ctx).Merge(scan.Find(ctx, s.paths)), ctx.Err()
	case len(s.paths) > 0:
		return scan.Find(ctx, s.paths), ctx.Err()
	case s.searchesWorkingDir:
		return scan.Find(ctx, []string{"."}), ctx.Err()
	}
	location, err := scan.Locate(ctx, ".")
	if errors.Is(err, git.ErrNotRepository) {
		return scan.SearchResult{}, newUsageError("%s is in no repository; name a PATH, or use --all", disk.ResolvePath("."))
	}
	return scan.SearchResult{Locations: []scan.Location{location}}, err
}
