package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// plainBoolValue hides IsBoolFlag, for which pflag appends "[=true|false]" to a flag's usage.
type plainBoolValue struct{ pflag.Value }

// setPlainBoolUsage makes root and its subcommands list each boolean flag by its name alone.
func setPlainBoolUsage(root *cobra.Command) {
	printUsage := root.UsageFunc()
	root.SetUsageFunc(func(command *cobra.Command) error {
		for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
			flags.VisitAll(func(flag *pflag.Flag) {
				if flag.Value.Type() == "bool" {
					flag.Value = plainBoolValue{Value: flag.Value}
				}
			})
		}
		return printUsage(command)
	})
}
