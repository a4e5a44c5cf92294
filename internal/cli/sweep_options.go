package cli

import (
	"slices"

	"github.com/spf13/pflag"

	"wtjanitor/internal/disk"
	"wtjanitor/scan"
	"wtjanitor/sweep/retention"
)

type sweepOptions struct {
	scope            searchScope
	policy           retention.Flags
	excludedNames    []string
	discardArtifacts bool
	isVerbose        bool
	isDryRun         bool
}

// addFlags defines the flags that a scheduled sweep accepts too.
func (o *sweepOptions) addFlags(flags *pflag.FlagSet) {
	o.policy = addPolicyFlags(flags)
	flags.StringArrayVar(&o.excludedNames, "exclude", nil, "leave `WORKTREE` unchanged; may be repeated")
	addDiscardArtifactsFlag(flags, &o.discardArtifacts)
	flags.BoolVarP(&o.isVerbose, "verbose", "v", false, "list each kept worktree with its reasons and their fixes")
}

func addDiscardArtifactsFlag(flags *pflag.FlagSet, value *bool) {
	flags.BoolVar(value, "discard-artifacts", false, "delete artifacts without storing them, except known secrets and detected edits")
}

func (o *sweepOptions) validate() error {
	if o.discardArtifacts && o.policy[retention.FlagRecommended] == "true" {
		return newUsageError("--recommended loses nothing, so it cannot be combined with --discard-artifacts")
	}
	return nil
}

// formatArgs returns the arguments other than policy flags that decide what the sweep changes.
func (o *sweepOptions) formatArgs() []string {
	var args []string
	for _, name := range o.excludedNames {
		args = append(args, "--exclude", name)
	}
	if o.discardArtifacts {
		args = append(args, "--discard-artifacts")
	}
	return append(args, o.scope.formatArgs()...)
}

// resolveExcludedPaths fails for a name that matches nothing, since the sweep might
// otherwise change the worktree that the user meant.
func resolveExcludedPaths(repos []*scan.Repository, names []string) ([]string, error) {
	var paths []string
	for _, name := range names {
		var matches []*scan.Worktree
		for _, repo := range repos {
			matches = append(matches, repo.FindByName(name)...)
			matches = append(matches, slices.DeleteFunc(repo.ListOrphans(), func(orphan *scan.Worktree) bool {
				return orphan.Path != disk.ResolvePath(name) && orphan.GetLabel() != name
			})...)
		}
		if len(matches) == 0 {
			return nil, newUsageError("--exclude %q %w, so nothing was changed; wtjanitor report lists them", name, errNoSuchWorktree)
		}
		for _, match := range matches {
			paths = append(paths, match.Path)
		}
	}
	return paths, nil
}
