package cli

import (
	"strconv"

	"wtjanitor/sweep/retention"

	"github.com/spf13/pflag"
)

// policyFlagHelp has an entry for each of retention.Rules.
var policyFlagHelp = map[string]string{
	"recommended":     "the lossless preset: --merged-after 1d --pack-after 3d --dedupe, and orphans' artifacts",
	"older-than":      "remove worktrees idle for `D`, such as 30d, 2w, 12h or 0",
	"merged-after":    "remove merged worktrees idle for `D`",
	"pack-after":      "pack the artifacts of kept worktrees idle for `D`",
	"strip-after":     "strip the artifacts of kept worktrees idle for `D`",
	"keep":            "remove worktrees beyond each repository's newest `N`, once idle for a day",
	"max-size":        "dedupe, pack and remove until a repository's linked worktrees fit in `SIZE`",
	"min-free":        "stop once `SIZE` is free, such as 20GB or 15%",
	"expire-after":    "forget the records of worktrees removed `D` ago",
	"include-manual":  "include worktrees that no known agent created",
	"dedupe":          "also share identical files by reflink",
	"delete-branches": "delete the branch of a removed worktree if it is merged",
}

// addPolicyFlags defines a flag for each retention rule, and returns the map that receives the given ones.
func addPolicyFlags(flags *pflag.FlagSet) retention.Flags {
	values := retention.Flags{}
	for _, rule := range retention.Rules {
		if rule.IsSwitch {
			flags.BoolFunc(rule.Flag, policyFlagHelp[rule.Flag], func(text string) error {
				isEnabled, err := strconv.ParseBool(text)
				values[rule.Flag] = strconv.FormatBool(isEnabled)
				return err
			})
			continue
		}
		flags.Func(rule.Flag, policyFlagHelp[rule.Flag], func(text string) error {
			values[rule.Flag] = text
			return rule.Validate(text)
		})
	}
	return values
}
