package cli

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"wtjanitor/internal/units"
	"wtjanitor/internal/view"
	"wtjanitor/scan/usage"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func addDryRunFlag(command *cobra.Command, isDryRun *bool) {
	command.Flags().BoolVarP(isDryRun, "dry-run", "n", false, "show the plan and change nothing")
}

// addOptionalFlag defines a flag that leaves *target nil unless it is given.
func addOptionalFlag[T any](flags *pflag.FlagSet, target **T, name, help string, parse func(string) (T, error)) {
	flags.Func(name, help, func(text string) error {
		value, err := parse(text)
		*target = &value
		return err
	})
}

func addDurationFlag(flags *pflag.FlagSet, target **time.Duration, name, help string) {
	addOptionalFlag(flags, target, name, help, units.ParseDuration)
}

// addChoiceFlag defines a flag whose value is one of choices, and its completion.
func addChoiceFlag[T ~string](command *cobra.Command, target *T, name, help string, choices ...T) {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = string(choice)
	}
	alternatives := view.FormatAlternatives(values)
	command.Flags().Func(name, help+": "+alternatives, func(text string) error {
		if !slices.Contains(values, text) {
			return errors.New("expected " + alternatives)
		}
		*target = T(text)
		return nil
	})
	registerFlagCompletion(command, name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// addExactFlag defines --exact. Without it, *effort is usage.Sampled.
func addExactFlag(command *cobra.Command, effort *usage.Effort) {
	*effort = usage.Sampled
	command.Flags().BoolFunc("exact", "measure every file instead of a sample", func(text string) error {
		isExact, err := strconv.ParseBool(text)
		*effort = usage.Sampled
		if isExact {
			*effort = usage.Exact
		}
		return err
	})
}

// validateArgsUnlessHook applies validate, except that --hook reads standard input and accepts no argument.
func validateArgsUnlessHook(isHook *bool, validate cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if !*isHook {
			return validate(command, args)
		}
		if len(args) > 0 {
			return errors.New("--hook reads standard input, and takes no argument")
		}
		return nil
	}
}
