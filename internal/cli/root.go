package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"
)

// NewCommandTree returns the commands for generating documentation. They discard their output.
func NewCommandTree() *cobra.Command { return newRootCommand(newSession(nil, io.Discard, io.Discard)) }

func newRootCommand(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:   "wtjanitor",
		Short: "Reduce the disk usage of git worktrees",
		Long: `wtjanitor reports the disk usage of git worktrees, deduplicates their files, and
removes the stale ones. It never removes a worktree with changes, untracked
files or unpushed commits, and a removed worktree can be restored.`,
		Example: `  wtjanitor report
  wtjanitor dedupe --dry-run
  wtjanitor sweep --dry-run`,
		Version:       s.version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			s.state.isParsed = true
			if s.globals.workingDir == "" {
				return nil
			}
			return os.Chdir(s.globals.workingDir)
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&s.globals.workingDir, "directory", "C", "", "run as if started in `DIR`")
	flags.BoolVar(&s.globals.isJSON, "json", false, "print one JSON document")
	flags.BoolVarP(&s.globals.isQuiet, "quiet", "q", false, "print only what changed or failed")
	flags.BoolVarP(&s.globals.isConfirmed, "yes", "y", false, "apply the plan without a prompt")
	root.AddCommand(
		newReportCommand(s),
		newListCommand(s),
		newUICommand(s),
		newExplainCommand(s),
		newDedupeCommand(s),
		newUnshareCommand(s),
		newSweepCommand(s),
		newRemoveCommand(s),
		newStripCommand(s),
		newPackCommand(s),
		newUnpackCommand(s),
		newRestoreCommand(s),
		newSparseCommand(s),
		newNewCommand(s),
		newSeedCommand(s),
		newScheduleCommand(s),
		newDoctorCommand(s),
		newShellInitCommand(s),
	)
	setPlainBoolUsage(root)
	return root
}

// newGroupCommand makes command a parent of subcommands. It prints its help when run
// alone, and rejects an unknown subcommand.
func newGroupCommand(command *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(subcommands...)
	return command
}
